import math

import numpy as np
import pytest

from caliblab.data.table import ScoreTable, score_table
from caliblab.measures.catalogue import BUILT_IN
from caliblab.measures.registry import get_measure
from caliblab.measures.thresholds import Cuts, bayes_rule, best_threshold, optimum_of
from support import sample

pytestmark = pytest.mark.wasm


def value_at(measure, y, p, threshold):
    flagged = p > threshold
    return measure(*(np.sum((flagged == f) & (y == t)) for f in (1, 0) for t in (1, 0)))


@pytest.mark.parametrize("name", [*BUILT_IN, "fp + 5*fn", "f1 - abs(tp + fp - 30)"])
def test_the_search_matches_brute_force(name):
    y, p = sample(1, rows=120, decimals=1)
    measure, found = get_measure(name), best_threshold(y, p, name)
    values = [value_at(measure, y, p, threshold) for threshold in [-1, *set(p)]]
    best = np.nanmax(values) if measure.greater_is_better else np.nanmin(values)
    assert found.value == pytest.approx(best)
    assert value_at(measure, y, p, found.boundary) == pytest.approx(best)


@pytest.mark.parametrize(
    ("formula", "threshold", "costs"),
    [
        ("accuracy", 0.5, (1, 1)),
        ("error_rate", 0.5, (1, 1)),
        ("fp + 5*fn", 1 / 6, (1, 5)),
        ("1e-9*(3*fp + fn)/n", 0.75, (3, 1)),
        ("9*tp - fp - 500", 0.1, (1, 9)),
        ("recall", 0, (0, 1)),
        ("fpr", 1, (1, 0)),
    ],
)
def test_bayes_rules_that_need_no_data(formula, threshold, costs):
    rule = bayes_rule(get_measure(formula))
    assert (rule.threshold, rule.cost_fp, rule.cost_fn) == pytest.approx((threshold, *costs))


@pytest.mark.parametrize("formula", ["mcc", "f1", "tp/(tp-fp)", "(tp+fn)/n"])
def test_there_may_be_no_bayes_rule_without_data(formula):
    assert bayes_rule(get_measure(formula)) is None


def test_known_closed_forms():
    y, p = sample(2)
    f1, jaccard = best_threshold(y, p, "f1"), best_threshold(y, p, "jaccard")
    assert f1.bayes.threshold == pytest.approx(f1.value / 2)
    assert jaccard.bayes.threshold == pytest.approx(jaccard.value / (1 + jaccard.value))


@pytest.mark.parametrize("formula", ["f1", "f2", "f0.5", "1-jaccard", "(tp+tn)/(tp+3*fp+fn+tn)"])
def test_on_calibrated_scores_the_search_finds_the_bayes_threshold(formula):
    p = np.linspace(0, 1, 50_001)
    total = (1 - p) ** 2 + 0.01
    found = optimum_of(Cuts(ScoreTable(p, p * total, total).pooled()), get_measure(formula))
    assert found.threshold == pytest.approx(found.bayes.threshold, abs=1e-4)


@pytest.mark.parametrize(
    ("formula", "degenerate"),
    [
        ("recall", "everything"),
        ("fnr", "everything"),
        ("specificity", "nothing"),
        ("precision", "almost nothing"),
        ("recall/fpr", "almost nothing"),
        ("for", "almost everything"),
        ("n", "anything"),
        ("f1", ""),
        ("mcc", ""),
    ],
)
def test_degenerate_optima(formula, degenerate):
    y, p = sample(3)
    for weight in (None, np.random.default_rng(0).random(len(y))):
        assert best_threshold(y, p, formula, sample_weight=weight).degenerate == degenerate


def test_flagging_everything_includes_scores_of_zero():
    found = best_threshold([1, 0], [0.0, 0.5], "recall")
    assert (found.boundary, found.threshold, found.value) == (-math.inf, 0, 1)


def test_a_measure_that_is_undefined_on_these_rows_has_no_threshold():
    assert math.isnan(best_threshold([0, 0], [0.2, 0.5], "recall").threshold)


def test_neighbouring_floats_and_saturated_logits_are_told_apart():
    for given, logits in [([0.3, np.nextafter(0.3, 1)], False), ([41.0, 42.0], True)]:
        cuts = Cuts(score_table([0, 1], given, logits=logits).pooled())
        found = optimum_of(cuts, get_measure("f1"))
        assert cuts.above(found.boundary)[:, 0].tolist() == [1, 0, 0, 1]
