"""CORP, smooth ECE, the calibration line and Spiegelhalter's z against their definitions."""

import math
from dataclasses import astuple

import numpy as np
import pytest

import caliblab as cl
from caliblab.data.table import score_table
from caliblab.metrics.corp import corp_curve
from caliblab.metrics.line import calibration_line_of
from caliblab.metrics.smooth import smooth_ece_of
from caliblab.uncertainty.spiegelhalter import spiegelhalter, spiegelhalter_of
from support import sample

pytestmark = pytest.mark.wasm


@pytest.mark.parametrize(("score", "loss"), [("brier", cl.brier_score), ("log_loss", cl.log_loss)])
def test_corp_compares_three_forecasts(score, loss):
    y, p = sample(0, decimals=2)
    best, flat = loss(y, cl.Isotonic().fit(p, y).predict(p)), loss(y, np.full(len(y), y.mean()))
    expected = loss(y, p) - best, flat - best, flat
    assert astuple(cl.corp(y, p, score=score)) == pytest.approx(expected)


def test_corp_curve_lists_blocks():
    curve = corp_curve([0, 1, 0, 0, 1], [0.1, 0.3, 0.5, 0.5, 0.9])
    expected = [[0.1, 0.3, 0.9], [0.1, 0.5, 0.9], [0, 1 / 3, 1], [1, 3, 1]]
    assert np.array(astuple(curve)).tolist() == expected


def reflected_kernel(t, p, bandwidth):
    images = [shift + sign * p for shift in (-2, 0, 2) for sign in (-1, 1)]
    density = sum(np.exp(-0.5 * ((t[:, None] - image) / bandwidth) ** 2) for image in images)
    return density / (bandwidth * math.sqrt(2 * math.pi))


@pytest.mark.parametrize(
    ("temperature", "decimals", "scale"),
    [(1, None, 1), (3, None, 1), (0.4, 1, 1), (8, 0, 1), (1, None, 1e-3)],
)
def test_smooth_ece_equals_the_error_at_its_own_bandwidth(temperature, decimals, scale):
    y, p = sample(1, 300, decimals, temperature, prevalence_shift=0)
    # With a scale, the same pattern of residuals is squeezed into the scores of rare events.
    p, rate = p * scale, y * scale
    bandwidth = cl.smooth_ece([1] * 300 + [0] * 300, [*p, *p], sample_weight=[*rate, *(1 - rate)])
    t = np.linspace(0, min(1, 2 * scale), 2001)
    smoothed = reflected_kernel(t, p, bandwidth) @ (rate - p) / 300
    assert np.trapezoid(np.abs(smoothed), t) == pytest.approx(bandwidth, rel=2e-3)


@pytest.mark.parametrize(
    ("y", "p", "expected"),
    [([0, 1], [0, 1], 0), ([0, 1], [0.5, 0.5], 0), ([0], [1], 1), ([0, 0], [1e-9, 3e-9], 2e-9)],
)
def test_smooth_ece_at_its_extremes(y, p, expected):
    assert cl.smooth_ece(y, p) == pytest.approx(expected, abs=1e-15)


def test_the_two_intercepts_differ():
    line = cl.calibration_line([1, 0, 0, 0, 1, 1, 0, 0], [0.5] * 4 + [0.9] * 4)
    assert astuple(line) == pytest.approx((0.5, -1.098612, -1.772073), abs=5e-7)


@pytest.mark.parametrize("rows", [6, 3000])
def test_the_line_is_undefined_without_a_maximum(rows):
    p = np.linspace(0.1, 0.9, rows)
    assert np.isnan(astuple(cl.calibration_line(np.ones(rows), p))).all()
    tied_at_the_boundary = [*(p > 0.5), 0, 1], [*p, 0.5, 0.5]
    constant = p > 0.5, np.full(rows, 0.5)
    for y, scores in [(p > 0.5, p), (p < 0.5, p), tied_at_the_boundary, constant]:
        line = cl.calibration_line(y, scores)
        assert np.isnan([line.slope, line.intercept]).all()
        assert line.in_the_large == pytest.approx(0, abs=1e-7)


def test_spiegelhalter_follows_its_formula():
    y, p = sample(3)
    z = ((y - p) * (1 - 2 * p)).sum() / math.sqrt(((1 - 2 * p) ** 2 * p * (1 - p)).sum())
    assert spiegelhalter(y, p).z == pytest.approx(z)
    assert astuple(spiegelhalter([1, 0], [0.2, 0.5])) == pytest.approx((2, 0.0455003), abs=1e-7)


def test_spiegelhalter_is_undefined_at_one_half():
    assert np.isnan(astuple(spiegelhalter([1, 1], [0.5, 0.5]))).all()


def test_importance_weights_add_no_evidence():
    y, p = sample(4, decimals=2)
    table = score_table(y, p, np.full(len(y), 100), importance=True).pooled()
    assert spiegelhalter_of(table).z == pytest.approx(spiegelhalter(y, p).z)


def test_pooled_tables_give_what_rows_give():
    rows = score_table(*sample(5, 40_000, decimals=5))
    assert smooth_ece_of(rows.pooled()) == pytest.approx(smooth_ece_of(rows))
    for statistic in (calibration_line_of, spiegelhalter_of):
        assert astuple(statistic(rows.pooled())) == pytest.approx(astuple(statistic(rows)))
