import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax
from sklearn import metrics
from sklearn.isotonic import IsotonicRegression

from caliblab.calibrators.matrix import OneVsRestIsotonic, SoftmaxTemperature
from caliblab.multiclass.scores import multiclass_scores
from multiclass_support import logit_sample, matrix_sample
from support import shared_file


@pytest.mark.parametrize("classes", [3, 70])
def test_scores_match_scikit_learn(classes):
    labels, matrix = matrix_sample(0, rows=2000, classes=classes)
    weight = np.random.default_rng(0).random(2000)
    ours = multiclass_scores(labels, matrix, sample_weight=weight)
    options = {"sample_weight": weight, "labels": range(classes)}
    assert ours.brier == pytest.approx(metrics.brier_score_loss(labels, matrix, **options))
    assert ours.log_loss == pytest.approx(metrics.log_loss(labels, matrix, **options))
    assert ours.accuracy == pytest.approx(np.average(matrix.argmax(1) == labels, weights=weight))


@pytest.mark.parametrize(
    ("rows", "classes", "temperature"), [(30, 3, 0.2), (500, 5, 7), (2200, 500, 1.5)]
)
def test_temperature_matches_scipy(rows, classes, temperature):
    labels, logits = logit_sample(1, rows, classes, temperature)

    def loss(t):
        return -log_softmax(logits / t, axis=1)[np.arange(rows), labels].mean()

    best = minimize_scalar(loss, bounds=(0.05, 20), options={"xatol": 1e-7}).x
    fitted = SoftmaxTemperature().fit(logits, labels, logits=True)
    assert fitted.temperature_ == pytest.approx(best, abs=1e-5)


def test_isotonic_matches_scikit_learn_on_its_fitting_rows():
    labels, matrix = matrix_sample(2, classes=6)
    matrix = matrix.round(3)
    fits = np.transpose(
        [IsotonicRegression().fit_transform(matrix[:, k], labels == k) for k in range(6)]
    )
    ours = OneVsRestIsotonic().fit(matrix, labels).predict(matrix)
    np.testing.assert_allclose(ours, fits / fits.sum(axis=1, keepdims=True))


@pytest.mark.parametrize("library", [pd, pl])
def test_hpc_cv_gives_its_published_values_from_a_frame(library):
    frame = library.read_csv(shared_file("forecasts/hpc_cv.csv"))
    for scores in (
        multiclass_scores(frame["obs"], frame[["VF", "F", "M", "L"]]),
        multiclass_scores(frame["obs"], frame, classes=["L", "F", "VF", "M"]),
    ):
        assert (scores.log_loss, scores.brier) == pytest.approx((0.802137, 0.421679), abs=1e-6)


@pytest.mark.parametrize("library", [pd, pl])
def test_predict_matches_a_frame_to_the_fitted_classes_by_name(library):
    labels, matrix = matrix_sample(3, classes=3)
    frame = library.DataFrame(dict(zip(["low", "mid", "high"], matrix.T, strict=True)))
    fitted = OneVsRestIsotonic().fit(frame, np.array(frame.columns)[labels])
    shuffled = frame[["high", "low", "mid"]]
    np.testing.assert_array_equal(fitted.predict(shuffled), fitted.predict(matrix))
    with pytest.raises(ValueError, match="none for 'mid'"):
        fitted.predict(frame[["high", "low"]])
    renamed = library.DataFrame(dict(zip("abc", matrix.T, strict=True)))
    with pytest.raises(ValueError, match="none for 'low'"):
        fitted.predict(renamed)
