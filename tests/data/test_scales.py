"""What each scale accepts, and what it stands for."""

import math

import numpy as np
import pytest

import caliblab as cl
from caliblab.data.scales import SCALES, Scale


@pytest.mark.parametrize(
    ("name", "valid", "invalid"),
    [
        ("probability", [0, 1, 1 + 1e-7], [-0.01, 1.01]),
        ("percent", [0, 100, 100.00001], [-1, 101]),
        ("logit", [-1e300, 1e300], [-math.inf]),
        ("log", [-math.inf, 0, 1e-8], [0.1]),
        ("odds", [1, 1000], [0.5, 0]),
        ("score", [-5, 850], [-math.inf]),
    ],
)
def test_ranges(name, valid, invalid):
    scale = Scale.of(name, valid)
    assert not scale.invalid([*valid, math.nan]).any()
    assert scale.invalid([*invalid, math.inf]).all()
    converted = scale.convert([*valid, math.nan])
    assert np.isnan(converted).tolist() == [False] * len(valid) + [True]
    assert scale.logits or 0 <= converted[:-1].min() <= converted[:-1].max() <= 1


def test_a_row_of_odds_loses_the_margin_and_a_column_cannot():
    assert Scale("odds").convert([[1.9, 1.9]]).tolist() == [[0.5, 0.5]]
    assert Scale("odds").convert([[1.25], [4]]).tolist() == [[0.8], [0.25]]


@pytest.mark.parametrize("values", [[3, 3], [math.nan], []])
def test_a_score_that_does_not_vary_still_has_a_scale(values):
    assert Scale.of("score", values).spread == 1


@pytest.mark.parametrize(
    "written",
    [lambda z: 600 + 29 * z, lambda z: np.exp(2 * z), lambda z: z.round().clip(-2, 2) + 3],
    ids=["points", "skewed amounts", "ratings"],
)
def test_the_blend_repairs_a_rising_score_almost_as_well_as_can_be(written):
    rng = np.random.default_rng(0)
    z = rng.normal(-1, 1.3, 24_000)
    y, x = rng.random(len(z)) < 1 / (1 + np.exp(-z)), written(z)
    scale = Scale.of("score", x[:4000])
    fitted = cl.Blend().fit(scale.convert(x[:4000]), y[:4000], logits=True).reading(scale=scale)
    codes = np.unique(x, return_inverse=True)[1]
    best = (np.bincount(codes, 1 / (1 + np.exp(-z))) / np.bincount(codes))[codes]
    loss = cl.brier_score(y[4000:], fitted.predict(x[4000:]))
    assert loss < 1.02 * cl.brier_score(y[4000:], best[4000:])


@pytest.mark.parametrize("name", SCALES)
def test_a_raw_threshold_is_on_the_calibrators_scale(name):
    scale = Scale(name, 600, 50) if name == "score" else Scale(name)
    fitted = cl.PriorShift(0.5, 0.1).fit([0.2, 0.8], [0, 1], logits=scale.logits)
    logit = math.log(9)
    expected = {"probability": 0.9, "percent": 90, "logit": logit, "log": math.log(0.9)}
    expected |= {"odds": math.nan, "score": 600 + 50 * logit}
    found = fitted.reading(scale=scale).raw_threshold(0.5)
    assert found == pytest.approx(expected[name], nan_ok=True)


def test_a_scale_must_suit_the_fit():
    with pytest.raises(ValueError, match="fitted on probabilities cannot take logits"):
        cl.PriorShift(0.5, 0.1).reading(scale="logit")
    with pytest.raises(ValueError, match="centre and spread"):
        cl.Platt().fit([-1, 1], [0, 1], logits=True).reading(scale="score")
