import math

import numpy as np
import pytest

from caliblab import IndicatorMatrix
from caliblab.measures.aggregation import AVERAGES
from caliblab.measures.catalogue import BUILT_IN
from caliblab.measures.registry import get_measure

pytestmark = pytest.mark.wasm

TRUTH, GUESS = [0, 1, 2, 2, 1, 0], [0, 2, 2, 1, 1, 1]


def everything(matrix):
    values = [matrix.compute(name, average) for name in BUILT_IN for average in AVERAGES]
    return pytest.approx(values, nan_ok=True)


def drawn(seed, task, rows=40):
    shape = (2, rows, 5) if task == "multilabel" else (2, rows)
    return np.random.default_rng(seed).integers(6 if task == "multiclass" else 2, size=shape)


@pytest.mark.parametrize(
    "names",
    [[0, 1, 2], [7, 70, 7000], [-5, 0, 10**15], ["cat", "dog", "eel"], [1.0, 2.0, 3.0]],
)
@pytest.mark.parametrize("wrap", [list, np.array])
def test_labels_of_any_type(names, wrap):
    matrix = IndicatorMatrix(wrap([names[i] for i in TRUTH]), wrap([names[i] for i in GUESS]))
    assert matrix.classes == tuple(names)
    assert matrix.compute("f1", "macro") == pytest.approx(0.522222, abs=1e-6)
    assert matrix.compute("f1", "micro") == 0.5


@pytest.mark.parametrize("f1", ["dice", "2*tp/(2*tp+fp+fn)", get_measure("f1"), BUILT_IN["f1"].fn])
def test_measures_of_any_form(f1):
    assert IndicatorMatrix(TRUTH, GUESS).per_class(f1) == pytest.approx([2 / 3, 0.4, 0.5])


@pytest.mark.parametrize("dtype", [np.int8, np.int16, np.uint8, np.uint64])
def test_integer_labels_of_any_width(dtype):
    names = np.array([np.iinfo(dtype).min, 1, np.iinfo(dtype).max], dtype=dtype)
    matrix = IndicatorMatrix(names[TRUTH], names[GUESS])
    assert (matrix.classes, matrix.compute("f1")) == (tuple(names.tolist()), 0.5)


def test_a_binary_task_is_about_the_positive_class():
    matrix = IndicatorMatrix([0, 1, 1, 0], [0, 1, 0, 0])
    assert (matrix.task, matrix.counts[:, 0].tolist()) == ("binary", [1, 0, 1, 2])
    assert matrix.compute("recall", "macro") == 0.5
    assert matrix.compute("accuracy", "exemplar") == 0.75


@pytest.mark.parametrize(
    ("rule", "expected"), [("exclude", 0.75), ("zero", 0.5), ("one", 5 / 6), ("nan", math.nan)]
)
def test_undefined_entries(rule, expected):
    matrix = IndicatorMatrix(list("aab"), list("abb"), classes=list("cba"))
    assert matrix.per_class("precision") == pytest.approx([math.nan, 0.5, 1], nan_ok=True)
    found = matrix.compute("precision", "macro", undefined=rule)
    assert found == pytest.approx(expected, nan_ok=True)
    assert matrix.compute("precision", "weighted", undefined=rule) == pytest.approx(5 / 6)


def test_nothing_defined_is_nan():
    assert math.isnan(IndicatorMatrix([0, 1], [0, 0]).compute("precision", "macro"))


@pytest.mark.parametrize("task", ["multiclass", "multilabel"])
@pytest.mark.parametrize("seed", range(10))
def test_micro_is_the_mean_over_classes_weighted_by_the_denominator(seed, task):
    weight = np.random.default_rng(seed).random(12)
    matrix = IndicatorMatrix(*drawn(seed, task, rows=12), task, sample_weight=weight)
    for measure in BUILT_IN.values():
        if measure.linear:
            shares = np.array(measure.linear[1]) @ matrix.counts
            mean = np.nansum(shares * matrix.per_class(measure)) / shares.sum()
            assert matrix.compute(measure, "micro") == pytest.approx(mean)


def test_labels_give_what_their_one_hot_matrices_give():
    truth, guess = drawn(0, "multiclass")
    dense = IndicatorMatrix(np.eye(6)[truth], np.eye(6)[guess])
    assert everything(dense).expected == everything(IndicatorMatrix(truth, guess))


@pytest.mark.parametrize("task", ["binary", "multiclass", "multilabel"])
def test_weights_are_repeated_rows(task):
    truth, guess = drawn(1, task)
    weight = np.arange(40) % 3 * (truth != 5 if task == "multiclass" else 1)
    repeated = IndicatorMatrix(truth.repeat(weight, axis=0), guess.repeat(weight, axis=0), task)
    weighted = IndicatorMatrix(truth, guess, task, sample_weight=weight / 7)
    assert everything(weighted).expected == everything(repeated)


def test_weights_leave_no_dust_in_an_empty_cell():
    weight = np.random.default_rng(2).random(50)
    matrix = IndicatorMatrix(np.arange(50) % 7, [0] * 50, sample_weight=weight)
    assert math.isnan(matrix.per_class("npv")[0])


def test_many_classes_need_no_dense_matrix():
    labels = np.arange(200_000)
    matrix = IndicatorMatrix(labels, labels // 2 * 2)
    assert matrix.compute("recall", "macro") == matrix.compute("f1", "exemplar") == 0.5


def test_the_floor_is_what_wrong_rows_score():
    matrix, wrong = (IndicatorMatrix(range(10), np.roll(range(10), shift)) for shift in (0, 1))
    assert (matrix.floor("accuracy"), matrix.floor("f1")) == (0.8, 0)
    for measure in [*BUILT_IN, "fp + 5*fn"]:
        assert matrix.floor(measure) == pytest.approx(wrong.compute(measure))
    with pytest.raises(ValueError, match="multiclass"):
        IndicatorMatrix([0, 1], [0, 1]).floor("f1")


@pytest.mark.parametrize(
    ("truth", "guess", "keywords", "rule"),
    [
        ([], [], {}, "at least one row"),
        ([0, 1], [0], {}, "same length"),
        ([0, 1], [0.2, 0.9], {}, "0 and 1"),
        ([0, 2], [0.2, 0.9], {}, "whole number"),
        ([0, 2], [0, math.nan], {}, "whole number"),
        (["a", math.nan], ["a", "b"], {}, "whole number"),
        (["a", None], ["a", "b"], {}, "whole number"),
        (np.array([1, 2]), np.array(["1", "2"]), {}, "all text or all numbers"),
        ([0, 2], [0, 3], {"classes": [0, 2]}, "one of the classes"),
        ([0, 2], [0, 2], {"classes": [0, 2, 2]}, "distinct"),
        ([0, 2], [0, 1], {"task": "binary"}, "0 and 1"),
        ([0, 1], [0, 1], {"task": "ordinal"}, "task must be"),
        ([0, 1], [0, 1], {"task": "multilabel"}, "matrices"),
        ([[0, 1]], [[0, 1, 1]], {}, "one shape"),
        ([[0, 1]], [[0.2, 0.9]], {}, "0 and 1"),
    ],
)
def test_bad_input(truth, guess, keywords, rule):
    with pytest.raises(ValueError, match=rule):
        IndicatorMatrix(truth, guess, **keywords)
