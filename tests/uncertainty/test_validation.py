import math
from dataclasses import fields

import numpy as np
import pytest

import caliblab as cl
from caliblab.data.arrays import sigmoid
from caliblab.data.serial import plain
from caliblab.data.table import score_table
from caliblab.metrics.spline import spline_fit
from caliblab.uncertainty.interval import Interval
from caliblab.uncertainty.validation import Validation
from support import sample

pytestmark = pytest.mark.wasm
MEASURES = [field.name for field in fields(Validation) if field.type is Interval]


def ends_of(found):
    return np.array([list(plain(getattr(found, name)).values()) for name in MEASURES], float)


@pytest.mark.parametrize("rows", [500, 50_000])
def test_each_measure_follows_its_definition(rows):
    y, p = sample(0, rows)
    found, brier = cl.validate(y, p, threshold=0.2), np.mean((p - y) ** 2)
    rows_as_given = score_table(y, p)
    distance = np.abs(spline_fit(rows_as_given.pooled()).rate(rows_as_given) - p)
    line, treated = cl.calibration_line(y, p), p >= 0.2
    expected = [
        y.sum() / p.sum(),
        line.in_the_large,
        line.slope,
        distance.mean(),
        *np.quantile(distance, [0.5, 0.9], method="inverted_cdf"),
        brier,
        1 - brier / y.var(),
        cl.auc(y, p),
        np.mean(treated * (y - (1 - y) / 4)),
    ]
    estimates, low, high = ends_of(found).T
    assert (found.rows, found.events) == (rows, y.sum())
    assert estimates == pytest.approx(expected, rel=2e-4)
    assert ((low < estimates) & (estimates < high)).all()


def test_the_curves_errors_find_a_known_fault():
    y, p = sample(1, 200_000, temperature=1.6)
    truth = np.abs(sigmoid(np.log(p / (1 - p)) / 1.6) - p)
    found = cl.validate(y, p)
    assert found.ici.low < truth.mean() < found.ici.high < truth.mean() + 0.005
    assert found.e90.low < np.quantile(truth, 0.9) < found.e90.high


def test_a_calibrated_models_ici_reaches_zero():
    found = [cl.validate(*sample(seed, 500, temperature=1)).ici for seed in range(30)]
    assert sum(one.low == 0 for one in found) >= 27


def test_scaled_brier_is_as_uncertain_as_the_bootstrap_says():
    y, p = sample(2, 2000)
    rows = np.random.default_rng(0).integers(0, 2000, (500, 2000))
    draws = 1 - ((p - y) ** 2)[rows].mean(axis=1) / y[rows].var(axis=1)
    assert cl.validate(y, p).scaled_brier.standard_error == pytest.approx(draws.std(), rel=0.1)


def test_counts_are_repeated_rows_and_clusters_undo_repetition():
    y, p = sample(3, 600)
    once, many = (cl.validate(y.repeat(k), p.repeat(k), threshold=0.3) for k in (1, 4))
    counted = cl.validate(y, p, threshold=0.3, sample_weight=[4] * 600, weights_are_counts=True)
    assert counted.rows == 2400
    assert ends_of(counted) == pytest.approx(ends_of(many))
    ids = np.arange(600).repeat(4)
    clustered = cl.validate(y.repeat(4), p.repeat(4), threshold=0.3, cluster=ids)
    widths = [np.ptp(ends_of(each), axis=1) for each in (once, many, clustered)]
    assert (widths[2] > 1.5 * widths[1]).all()
    assert widths[2] == pytest.approx(widths[0], rel=0.3)


def test_importance_weights_are_not_rows():
    y, p = sample(4, 600)
    weighted = cl.validate(y, p, sample_weight=np.full(600, 70.0))
    assert (weighted.rows, weighted.events) == (600, y.sum())
    assert weighted.oe_ratio.high == pytest.approx(cl.validate(y, p).oe_ratio.high)


@pytest.mark.parametrize(
    ("y", "p"),
    [([1], [0.3]), ([0] * 50, [0.2] * 50), ([0, 1] * 4, [0.0, 1.0] * 4), ([0, 1], [0.0, 0.0])],
)
def test_too_few_events_give_a_reason(y, p):
    found = cl.validate(y, p, threshold=0.5)
    assert "at least 10" in found.withheld
    assert np.isnan(ends_of(found)[1:, 1:]).all()


@pytest.mark.parametrize("p", [[0.4, 0.4], [0.0, 1.0], [0.1, 0.9]])
def test_a_constant_or_separating_score_has_no_slope(p):
    found = cl.validate([0, 1] * 50, p * 50)
    assert math.isnan(found.calibration_slope.estimate)
    assert math.isnan(found.net_benefit.estimate)
    assert found.oe_ratio.low <= found.oe_ratio.estimate <= found.oe_ratio.high
