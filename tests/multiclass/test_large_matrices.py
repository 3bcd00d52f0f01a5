"""The short cuts that large matrices take give the answers of the long way."""

import tracemalloc

import numpy as np
import pytest

import caliblab as cl
from caliblab.calibrators.maps import Spline
from multiclass_support import logit_sample, softmax

SCORES = {
    "logits": (True, lambda logits: logits),
    "logits that underflow": (True, lambda logits: 60 * logits),
    "timid logits far from 0": (True, lambda logits: logits / 20 + 100),
    "masked logits": (True, lambda logits: np.where(np.arange(logits.shape[1]), logits, -3e38)),
    "probabilities": (False, softmax),
    "exact 0 and 1": (False, lambda logits: softmax(20 * logits)),
}


@pytest.mark.parametrize("kind", [cl.MatrixBlend, cl.SoftmaxTemperature])
@pytest.mark.parametrize("classes", [5, 60])
@pytest.mark.parametrize("scores", SCORES)
def test_a_fit_in_float32_is_the_fit_in_float64(kind, classes, scores, monkeypatch):
    labels, given = logit_sample(0, rows=3000, classes=classes)
    logits, made = SCORES[scores]
    matrix = made(given + np.linspace(0, 2, classes)).astype(np.float32)
    exact = kind().fit(matrix, labels, logits=logits).predict(matrix)
    monkeypatch.setattr("caliblab.data.matrix.HUGE_ENTRIES", 0)
    quick = kind().fit(matrix, labels, logits=logits).predict(matrix)
    np.testing.assert_allclose(quick, exact, rtol=0, atol=1e-4)


@pytest.mark.parametrize("binned", [{}, {"bins": 40}, {"binning": "quantile"}])
def test_each_of_very_many_classes_has_its_exact_ece(binned):
    labels, logits = logit_sample(1, rows=2000, classes=101)
    matrix = softmax(logits)
    classes = cl.analyze(labels, matrix, **binned).models["model"].classes
    expected = [cl.ece(labels == k, matrix[:, k], **binned) for k in range(101)]
    assert [one.ece for one in classes.values()] == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("weight", [None, np.ones(600), np.arange(600) % 3 + 1])
def test_float32_ranks_as_its_float64_copy(weight):
    labels, logits = logit_sample(2, rows=600, classes=4)
    matrix = softmax(logits).round(2).astype(np.float32)
    narrow, wide = (
        cl.analyze(labels, one, sample_weight=weight).models["model"].methods["raw"]
        for one in (matrix, softmax(logits).round(2))
    )
    assert (narrow.auc, narrow.dsc) == pytest.approx((wide.auc, wide.dsc), abs=1e-12)


def test_a_curve_too_steep_for_a_float_is_refused():
    labels, logits = logit_sample(3, rows=200, classes=3)
    blend = cl.MatrixBlend().fit(logits, labels, logits=True)
    blend.curve_ = Spline(np.array([-1e-300, 0]), np.array([-1e60, 0]))
    with pytest.raises(ValueError, match="gap between knots"):
        blend.check_loaded()


def test_scoring_a_read_only_matrix_does_not_copy_it():
    labels, logits = logit_sample(4, rows=10_000, classes=100)
    logits.flags.writeable = False  # as that of a mapped file is
    tracemalloc.start()
    cl.multiclass_scores(labels, logits, logits=True)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < logits.nbytes / 2
