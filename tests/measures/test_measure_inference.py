import math

import numpy as np
import pytest

import caliblab as cl
from caliblab.measures.catalogue import BUILT_IN, MEASURES
from caliblab.measures.registry import get_measure

pytestmark = pytest.mark.wasm

PRECISION = ((1, 0, 0, 0), (1, 1, 0, 0))


@pytest.fixture
def registry():
    before = dict(MEASURES)
    yield
    MEASURES.clear()
    MEASURES.update(before)


def answers(found):
    return found.decomposable, found.skew_invariant, found.tn_dependent_at_zero, found.flaw


def holding(test):
    return " ".join(name for name, measure in BUILT_IN.items() if test(measure))


def test_the_annotations_are_the_published_table():
    assert len(BUILT_IN) == 21
    assert holding(lambda m: m.decomposable).split() == list(BUILT_IN)[:14]
    assert holding(lambda m: m.skew_invariant) == (
        "recall specificity fnr fpr balanced_accuracy gmean informedness"
    )
    assert holding(lambda m: m.tn_dependent_at_zero) == (
        "specificity fpr npv for label_accuracy error_rate balanced_accuracy informedness "
        "markedness mcc kappa"
    )
    assert holding(lambda m: not m.greater_is_better) == "fnr fpr fdr for error_rate"


@pytest.mark.parametrize("seed", range(12))
def test_inference_agrees_with_every_annotation(seed):
    results = cl.verify_inference(seed=seed)
    assert [name for name in BUILT_IN if not results[name]["agrees"]] == []


def test_verification_notices_a_wrong_annotation(registry):
    cl.register_measure("wrong", "recall", skew_invariant=False, linear=PRECISION)
    checks = cl.verify_inference(["wrong"])["wrong"]
    assert {key for key, ok in checks.items() if not ok} == {"skew_invariant", "linear", "agrees"}


@pytest.mark.parametrize("scale", [1e-300, 1e-9, 1e9, 1e300, -3])
def test_scale_changes_no_answer(scale):
    for measure in BUILT_IN.values():
        found = cl.infer_properties(lambda *v, m=measure: scale * m.fn(*v))
        assert answers(found) == answers(measure), measure.name
        assert found.greater_is_better == (measure.greater_is_better == (scale > 0))
        if measure.linear:
            assert np.divide(found.linear[0], scale) == pytest.approx(measure.linear[0])


@pytest.mark.parametrize("offset", [-1e3, 1e9])
def test_an_offset_changes_no_answer(offset):
    for measure in BUILT_IN.values():
        found = cl.infer_properties(lambda *v, m=measure: offset + m.fn(*v))
        assert answers(found) == answers(measure), measure.name


@pytest.mark.parametrize(
    "formula",
    [
        "1e-9*tp/(tp+fp)",
        "tp/(tp-fp)",
        "tp/(3*tp+fp+7*fn)",
        "tp/(tp+fp+1e-8)",
        "tp/(tp+fp+1e-7)",
        "1e6+recall",
        "min(precision, 0.999)",
        "max(0, precision-0.9999)",
        "tp+fp",
    ],
)
def test_the_seed_changes_no_answer_even_near_the_tolerance(formula):
    results = [cl.infer_properties(formula, seed=seed) for seed in range(15)]
    assert len({(*answers(r), r.linear, r.total, r.greater_is_better) for r in results}) == 1


def test_random_ratios_are_recovered():
    rng = np.random.default_rng(0)
    for _ in range(40):
        a, b = rng.normal(size=4) * (rng.random(4) < 0.8), 10 ** rng.uniform(-3, 3, 4)
        found = cl.infer_properties(lambda *v, a=a, b=b: np.dot(a, v) / np.dot(b, v))
        assert np.array(found.linear) == pytest.approx(np.array([a, b]) / b.max(), abs=1e-9)


def test_the_tolerance_decides_what_is_near_enough():
    assert not cl.infer_properties("precision + 1e-6*mcc").decomposable
    assert cl.infer_properties("precision + 1e-6*mcc", tol=1e-3).decomposable
    assert not cl.infer_properties("min(precision, 0.99)").decomposable


def catches_zero_division(tp, fp, fn, tn):
    try:
        return tp / (tp + fp)
    except ZeroDivisionError:
        return 0.0


def changes_its_arguments(tp, fp, fn, tn):
    fp += tp
    return tp / fp


@pytest.mark.parametrize(
    "precision",
    [
        lambda tp, fp, fn, tn: math.nan if tp < fp / 4 else tp / (tp + fp),
        lambda tp, fp, fn, tn: np.where(tp < fp / 4, np.nan, tp / (tp + fp)),
        lambda tp, fp, fn, tn: tp / (tp + fp) if 0.99 < fn / tn < 1.01 else None,
        lambda tp, fp, fn, tn: tp / (tp + fp) + 0 * math.sqrt(tp - fn),
        lambda tp, fp, fn, tn: tp / (tp + fp) + 0 * (tp - fn) ** 0.5,
        lambda tp, fp, fn, tn: tp / (tp + fp) + 0 / int(tp > fn),
        lambda tp, fp, fn, tn: tp / max(tp + fp, 1),
        lambda tp, fp, fn, tn: tp / np.sum([tp, fp]),
        lambda tp, fp, fn, tn: np.mean([tp / (tp + fp)]),
        catches_zero_division,
        changes_its_arguments,
    ],
)
def test_precision_is_recognised_however_it_is_written(precision):
    found = cl.infer_properties(precision)
    assert found.linear == PRECISION
    assert (found.skew_invariant, found.greater_is_better) == (False, True)


def test_a_callable_keeps_its_own_answer_to_division_by_zero():
    assert get_measure(catches_zero_division)(np.arange(20), 0, 1, 1)[:2].tolist() == [0, 1]


def test_prevalence_threshold():
    def measure(tp, fp, fn, tn):
        r, s = tp / (tp + fn), tn / (tn + fp)
        return (math.sqrt(r * (1 - s)) + s - 1) / (r + s - 1)

    found = cl.infer_properties(measure)
    assert (found.decomposable, found.skew_invariant) == (False, True)
    assert not found.greater_is_better


@pytest.mark.parametrize(
    ("formula", "flaw"),
    [
        ("3", "constant"),
        ("0*tp", "constant"),
        ("recall + fnr", "constant"),
        ("recall + fnr - 1", "constant"),
        ("mcc^2 - informedness*markedness", "constant"),
        ("tp/0", "nowhere defined"),
        ("1/(1/0)", "nowhere defined"),
        ("9^9^9", "nowhere defined"),
        ("(tp+fn)/n", "blind"),
        ("tp+fp", "mixed"),
    ],
)
def test_a_useless_formula_is_named(formula, flaw):
    found = cl.infer_properties(formula)
    assert found.flaw == found.diagnostics["status"] == flaw


@pytest.mark.parametrize(
    ("formula", "total"),
    [("fp + 5*fn", (0, 1, 5, 0)), ("9*tp - fp - 500", (9, -1, 0, 0)), ("fp^2 + fn", None)],
)
def test_totals(formula, total):
    found = cl.infer_properties(formula)
    assert (found.total, found.decomposable) == (total, False)


@pytest.mark.parametrize("unit", [1, 1e-200, 1e200])
def test_large_counts_do_not_overflow(unit):
    counts = np.array([60_000, 20_000, 20_000, 60_000], dtype=np.int32) * unit
    assert get_measure("mcc")(*counts) == pytest.approx(0.5)
    assert get_measure("kappa")(*counts) == pytest.approx(0.5)


def test_a_registered_measure_serves_formulas_and_aggregation(registry):
    measure = cl.register_measure("Gain", catches_zero_division, aliases=["g"], note="Ours.")
    assert (measure.name, measure.linear, measure.note) == ("gain", PRECISION, "Ours.")
    assert cl.IndicatorMatrix([0, 1, 1], [1, 1, 0]).compute("4 * g") == 2
    with pytest.raises(ValueError, match="overwrite=True"):
        cl.register_measure("other", "recall", aliases=["g"])
    assert "other" not in MEASURES
    assert cl.register_measure("gain", "2 * gain", overwrite=True)(1, 1, 0, 0) == 1
    assert "g" not in MEASURES


@pytest.mark.parametrize(
    ("name", "fn", "keywords", "rule"),
    [
        ("tp", "f1", {}, "count or a function"),
        ("two words", "f1", {}, "letters"),
        ("new", 3, {}, "callable"),
        ("new", lambda *v: "high", {}, "one number"),
        ("new", "f1", {"colour": 1}, "overridden property"),
        ("new", "f1", {"linear": (1, 2)}, "four finite"),
        ("new", "f1", {"seed": -1}, "seed"),
    ],
)
def test_bad_registrations(registry, name, fn, keywords, rule):
    with pytest.raises(ValueError, match=rule):
        cl.register_measure(name, fn, **keywords)
