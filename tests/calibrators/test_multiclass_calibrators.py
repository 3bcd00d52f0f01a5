import numpy as np
import pytest

from caliblab.calibrators.matrix import OneVsRestIsotonic, SoftmaxTemperature
from caliblab.calibrators.temperature import Temperature
from multiclass_support import logit_sample, matrix_sample, softmax

pytestmark = pytest.mark.wasm

both = pytest.mark.parametrize("kind", [SoftmaxTemperature, OneVsRestIsotonic])


def at_temperature(temperature, logits=False):
    fitted = SoftmaxTemperature().fit(np.full((3, 3), 1 / 3), [0, 1, 2], logits=logits)
    fitted.temperature_ = temperature
    return fitted


def test_rounded_rows_are_not_read_as_logits():
    repaired = at_temperature(1).predict([[0.8, 0.1, 0.1], [0.333, 0.333, 0.333]])
    np.testing.assert_allclose(repaired, [[0.8, 0.1, 0.1], [1 / 3] * 3])


@pytest.mark.parametrize("scale", [1e-3, 0.04, 0.3, 1, 9, 100, 1e200])
def test_temperature_scales_with_the_logits_up_to_its_bounds(scale):
    labels, logits = logit_sample(0)
    wanted = scale * SoftmaxTemperature().fit(logits, labels, logits=True).temperature_
    fitted = SoftmaxTemperature().fit(logits * scale, labels, logits=True)
    assert fitted.temperature_ == pytest.approx(np.clip(wanted, 0.05, 20), rel=1e-7)
    assert fitted.at_bound_ == bool(fitted.caveat()) == (not 0.05 < wanted < 20)


def test_temperature_with_no_finite_optimum_or_no_information():
    rows = np.eye(3) * 0.7 + 0.1
    assert SoftmaxTemperature().fit(rows, [0, 1, 2]).temperature_ == 0.05
    assert SoftmaxTemperature().fit(rows, [1, 2, 0]).temperature_ == 20
    assert SoftmaxTemperature().fit(np.full((3, 3), 1 / 3), [1, 2, 0]).temperature_ == 1


def test_a_huge_matrix_gets_its_temperature_to_three_digits(monkeypatch):
    labels, logits = logit_sample(0, rows=11_000, classes=100)
    exact = SoftmaxTemperature().fit(logits, labels, logits=True).temperature_
    monkeypatch.setattr("caliblab.calibrators.matrix.temperature.HUGE_ENTRIES", 1_000_000)
    rough = SoftmaxTemperature().fit(logits, labels, logits=True).temperature_
    assert rough == pytest.approx(exact, rel=1e-3)


def test_two_classes_give_the_binary_temperature():
    labels, matrix = matrix_sample(1, classes=2)
    binary = Temperature().fit(matrix[:, 1], labels).temperature_
    assert SoftmaxTemperature().fit(matrix, labels).temperature_ == pytest.approx(binary, abs=1e-5)


def test_exact_zeros_do_not_dominate_the_temperature():
    labels, matrix = matrix_sample(2, rows=4000, temperature=1)
    rounded = matrix.round(2)
    assert (rounded[np.arange(4000), labels] == 0).any()
    fitted = SoftmaxTemperature().fit(rounded, labels)
    assert fitted.floor_ == 0.00005
    assert fitted.temperature_ == pytest.approx(1, abs=0.08)
    assert fitted.predict(rounded).min() > 0


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_temperature_keeps_a_predicted_class_that_leads_by_one_ulp(dtype):
    close = dtype(0.4)
    rows = np.array([[close, np.nextafter(close, dtype(1)), 0.2]], dtype)
    repaired = at_temperature(20).predict(rows)
    assert (repaired.argmax(), repaired.dtype) == (1, dtype)


def test_isotonic_rows_that_every_class_rules_out_become_uniform():
    fitted = OneVsRestIsotonic().fit(np.eye(3) * 0.7 + 0.1, [0, 1, 2])
    np.testing.assert_allclose(fitted.predict([[0.5, 0.3, 0.2]]), 1 / 3)


def test_isotonic_names_a_class_that_it_never_saw():
    fitted = OneVsRestIsotonic().fit(np.eye(3), list("aba"), classes=list("abc"))
    assert "'c'" in fitted.caveat()


@both
def test_logits_and_their_softmax_give_one_repair_row_by_row_or_together(kind):
    labels, logits = logit_sample(3, classes=12)
    fitted = kind().fit(logits, labels, logits=True)
    together = fitted.predict(logits)
    np.testing.assert_allclose(
        together, kind().fit(softmax(logits), labels).predict(softmax(logits))
    )
    alone = np.vstack([fitted.predict(logits[[row]]) for row in range(40)])
    np.testing.assert_allclose(alone, together[:40])


@both
def test_weights_repeat_rows_and_order_is_irrelevant(kind):
    labels, matrix = matrix_sample(4)
    weight = np.arange(600) % 3
    matrix[0] = [1, 0, 0, 0]  # absent, so it sets no floor
    weighted = kind().fit(matrix, labels, weight)
    repeated = kind().fit(matrix.repeat(weight, axis=0)[::-1], labels.repeat(weight)[::-1])
    np.testing.assert_allclose(weighted.predict(matrix), repeated.predict(matrix), atol=1e-9)


@both
def test_predict_needs_a_fit_and_the_fitted_classes(kind):
    with pytest.raises(ValueError, match="must be fitted"):
        kind().predict(np.eye(3))
    with pytest.raises(ValueError, match="each of 3 classes, got 4"):
        kind().fit(np.eye(3), [0, 1, 2]).predict(np.eye(4))
