"""On ordinary input, and where conventions agree, other libraries give the same numbers."""

from dataclasses import astuple

import numpy as np
import pandas as pd
import polars as pl
import probcal
import pytest
import relplot
import venn_abers
from scipy import optimize, special
from sklearn import metrics
from sklearn.base import clone
from sklearn.calibration import calibration_curve
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LogisticRegression

import caliblab as cl
from caliblab.calibrators import CALIBRATORS
from caliblab.uncertainty.spiegelhalter import spiegelhalter
from support import sample


@pytest.fixture(params=[(300, None), (20_000, None), (20_000, 3)], ids=str)
def rows(request):
    y, p = sample(7, *request.param)
    return y, p.clip(1e-4, 1 - 1e-4)


@pytest.fixture(params=["plain", "weighted"])
def weight(request, rows):
    return None if request.param == "plain" else np.random.default_rng(0).random(len(rows[0]))


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (cl.brier_score, metrics.brier_score_loss),
        (cl.log_loss, metrics.log_loss),
        (cl.auc, metrics.roc_auc_score),
    ],
)
def test_scores(ours, theirs, rows, weight):
    expected = theirs(*rows, sample_weight=weight)
    assert ours(*rows, sample_weight=weight) == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize("binning", ["uniform", "quantile"])
def test_reliability_table(binning):
    y, p = sample(8, 1000)
    table = cl.reliability_table(y, p, binning=binning)
    expected = calibration_curve(y, p, n_bins=10, strategy=binning)
    np.testing.assert_allclose([table.observed_rate, table.mean_probability], expected)


def test_isotonic_on_the_fitted_rows(rows, weight):
    y, p = rows
    expected = IsotonicRegression().fit(p, y, weight).predict(p)
    np.testing.assert_allclose(cl.Isotonic().fit(p, y, weight).predict(p), expected, atol=1e-12)


def test_temperature(rows, weight):
    y, logit = rows[0], special.logit(rows[1])
    expected = optimize.brentq(
        lambda t: np.average((special.expit(logit / t) - y) * logit, weights=weight), 0.05, 20
    )
    found = cl.Temperature().fit(rows[1], y, weight).temperature_
    assert found == pytest.approx(expected, abs=1e-5)


def regression(features, y, weight):
    model = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-12)
    model.fit(np.column_stack(features), y, weight)
    return pytest.approx((*model.coef_[0], *model.intercept_), abs=1e-6)


def test_platt_the_line_and_beta(rows, weight):
    y, p = rows
    line = regression([special.logit(p)], y, weight)
    assert tuple(cl.Platt().fit(p, y, weight).parameters().values()) == line
    assert astuple(cl.calibration_line(y, p, sample_weight=weight))[:2] == line
    beta = regression([np.log(p), -np.log1p(-p)], y, weight)
    assert tuple(cl.Beta().fit(p, y, weight).parameters().values()) == beta


def test_beta_at_its_bound_is_the_regression_without_that_term():
    rng = np.random.default_rng(0)
    p = rng.random(2000)
    y = rng.random(2000) < 0.2 + (p - 0.3) ** 2
    a, b, c = cl.Beta().fit(p, y).parameters().values()
    assert a == 0
    assert (b, c) == regression([-np.log1p(-p)], y, None)


def test_venn_abers():
    (y, p), (_, new) = sample(9, 1500), sample(10, 500)
    peer = venn_abers.VennAbers().fit(np.column_stack([1 - p, p]), y)
    merged, interval = peer.predict_proba(np.column_stack([1 - new, new]))
    fitted = cl.VennAbers().fit(p, y)
    np.testing.assert_allclose(fitted.predict_interval(new), interval, atol=1e-12)
    np.testing.assert_allclose(fitted.predict(new), merged[:, 1], atol=1e-12)


def test_smooth_ece():
    y, p = sample(11, 5000, temperature=0.6)
    assert cl.smooth_ece(y, p) == pytest.approx(relplot.smECE(p, y), abs=1e-3)


def test_probcal_diagnostics(rows):
    assert spiegelhalter(*rows).z == pytest.approx(probcal.metrics.spiegelhalter_z(*rows).z)
    in_the_large = probcal.metrics.calibration_intercept(*rows)
    assert cl.calibration_line(*rows).in_the_large == pytest.approx(in_the_large, abs=1e-6)


def test_scikit_learn_clones_calibrators_unfitted():
    y, p = sample(12)
    for kind in CALIBRATORS.values():
        copy = clone(kind().fit(p, y))
        assert type(copy) is kind
        assert not hasattr(copy, "map_")
    assert clone(cl.PriorShift(0.5, 0.1)).predict([0.5]) == pytest.approx([0.1])


SERIES = {
    "pandas": lambda values: pd.Series(values, index=[9, 3, 5]),
    "nullable pandas": lambda values: pd.Series(pd.array(values)),
    "polars": pl.Series,
}


@pytest.mark.parametrize("series", SERIES.values(), ids=SERIES)
def test_series_are_read_by_position_and_nulls_are_refused(series):
    y, p, weight = [True, False, True], [0.9, 0.4, 0.5], [1, 2, 1]
    found = cl.brier_score(series(y), series(p), sample_weight=series(weight))
    assert found == pytest.approx(0.145)
    with pytest.raises(ValueError, match="y_true must hold"):
        cl.brier_score(series([True, None, False]), p)
    with pytest.raises(ValueError, match="y_prob must hold"):
        cl.brier_score(y, series([0.9, None, 0.5]))
    with pytest.raises(ValueError, match="sample_weight must"):
        cl.brier_score(y, p, sample_weight=series([1, None, 1]))
