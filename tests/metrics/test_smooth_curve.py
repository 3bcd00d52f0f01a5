"""The flexible calibration curve."""

from dataclasses import astuple

import numpy as np
import pytest

import caliblab as cl
from caliblab.metrics.smooth import smooth_curve
from support import sample

pytestmark = pytest.mark.wasm


def test_it_finds_a_risk_of_twice_the_prediction():
    rng = np.random.default_rng(0)
    p = rng.uniform(0.005, 0.45, 50_000)
    curve = smooth_curve(rng.random(len(p)) < 2 * p, p)
    at = np.array([0.01, 0.1, 0.25, 0.4])
    assert np.interp(at, curve.score, curve.rate) == pytest.approx(2 * at, abs=0.015)
    assert np.mean((curve.low < 2 * curve.score) & (2 * curve.score < curve.high)) > 0.85
    assert (curve.score[0], curve.score[-1]) == (p.min(), p.max())


def test_it_stops_where_there_are_no_rows():
    y, p = sample(1, 3000)
    kept = np.abs(p - 0.5) > 0.2
    curve = smooth_curve(y[kept], p[kept])
    assert np.isnan(curve.rate[np.abs(curve.score - 0.5) < 0.14]).all()
    assert np.isfinite(curve.high[np.abs(curve.score - 0.5) > 0.2]).all()


def test_a_few_scores_get_their_own_rates_and_errors():
    p, events = np.repeat([0.1, 0.5, 0.9], 1000), np.array([300, 200, 700])
    curve = smooth_curve((np.arange(1000) < events[:, None]).ravel(), p)
    rate, low, high = (np.interp([0.1, 0.5, 0.9], curve.score, v) for v in astuple(curve)[1:])
    assert rate == pytest.approx(events / 1000, abs=0.001)
    assert np.array([low, high]) == pytest.approx(np.array(cl.wilson(events, 1000)), abs=0.001)


def test_importance_weights_have_no_scale():
    y, p = sample(2, 1000)
    plain, heavy = smooth_curve(y, p), smooth_curve(y, p, sample_weight=np.full(1000, 1e6))
    assert heavy.rate == pytest.approx(plain.rate, abs=1e-4)
    assert heavy.high == pytest.approx(plain.high, abs=0.02)


@pytest.mark.parametrize("weight", [None, [1, 2, 3, 4] * 10])
@pytest.mark.parametrize(
    "p", [[0, 1], [0, 0], [5e-324, 1], [1e-200, 1e-100], [0.3, 0.3], [0.2, 0.8]]
)
@pytest.mark.parametrize("y", [[0, 1], [0, 0], [1, 0]])
def test_degenerate_rows_give_a_curve(y, p, weight):
    curve = smooth_curve(y * 20, p * 20, sample_weight=weight)
    assert curve.rate[[0, -1]] == pytest.approx(
        np.full(2, np.mean(y)) if p[1] - p[0] < 0.1 else y, abs=0.15
    )
