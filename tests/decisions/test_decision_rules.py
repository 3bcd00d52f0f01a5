"""Costs, net benefit, the Murphy diagram and fixed capacity."""

import math
from dataclasses import astuple

import numpy as np
import pytest

import caliblab as cl
from caliblab.data.table import score_table
from caliblab.decisions.benefit import treat_all
from caliblab.decisions.capacity import capacity_threshold
from caliblab.decisions.cost import decision_of
from caliblab.decisions.diagram import murphy_diagram
from support import sample

pytestmark = pytest.mark.wasm


@pytest.mark.parametrize(("cost_fp", "cost_fn"), [(1, 5), (1, 1), (3, 7), (0, 1), (2, 0)])
def test_a_decision_counts_its_errors(cost_fp, cost_fn):
    y, p = sample(0, decimals=1)
    threshold = cost_fp / (cost_fp + cost_fn)
    flagged = p > threshold
    false_alarms, misses = (flagged & (y == 0)).sum(), (~flagged & (y == 1)).sum()
    believed = 100 * np.where(flagged, (1 - p) * cost_fp, p * cost_fn).mean()
    observed = 100 * (false_alarms * cost_fp + misses * cost_fn) / len(y)
    expected = pytest.approx((threshold, flagged.sum(), false_alarms, misses, believed, observed))
    assert astuple(cl.decide(y, p, cost_fp=cost_fp, cost_fn=cost_fn)) == expected
    assert astuple(decision_of(score_table(y, p).pooled(), cost_fp, cost_fn)) == expected


def test_flagging_every_row_misses_exactly_nothing():
    y, p = sample(1)
    weight = np.random.default_rng(0).random(len(y))
    assert cl.decide(y, p, cost_fp=0, cost_fn=1, sample_weight=weight).false_negatives == 0


def test_net_benefit_flags_ties_and_is_undefined_at_one():
    y, p = [0, 1, 0, 1, 0], [0.1, 0.25, 0.25, 0.6, 1]
    benefit = cl.net_benefit(y, p, [0.25, 1, 0])
    assert benefit == pytest.approx([4 / 15, math.nan, 2 / 5], nan_ok=True)
    assert cl.net_benefit(y, p, 0.25) == pytest.approx([4 / 15])


def test_treating_all_is_a_model_that_always_says_one():
    y, _ = sample(2)
    thresholds = np.linspace(0, 1, 11)
    always = cl.net_benefit(y, np.ones(len(y)), thresholds)
    np.testing.assert_allclose(treat_all(y.mean(), thresholds), always)


def test_the_murphy_diagram_is_the_cost_at_each_ratio():
    y, p = sample(3, decimals=2)
    costs = [cl.decide(y, p, cost_fp=t, cost_fn=1 - t).observed_cost for t in (0, 0.25, 0.5, 1)]
    assert murphy_diagram(y, p, [0, 0.25, 0.5, 1]) == pytest.approx(costs)
    area = murphy_diagram(y, p, (np.arange(100) + 0.5) / 100).mean()
    assert area == pytest.approx(50 * cl.brier_score(y, p))


@pytest.mark.parametrize("share", [0.15, 0.5, 1])
def test_capacity_takes_every_tie_that_fits(share):
    y, p = sample(4, decimals=1)
    threshold = min(score for score in p if (p >= score).mean() <= share)
    flagged = p >= threshold
    hits = y[flagged].sum()
    expected = threshold, flagged.sum(), flagged.mean(), hits, y[flagged].mean(), hits / y.sum()
    assert astuple(capacity_threshold(y, p, share)) == pytest.approx(expected)


def test_a_decimal_share_of_100_rows_is_that_many():
    y, p = sample(5, 100)
    assert [capacity_threshold(y, p, k / 100).flagged for k in range(101)] == list(range(101))


def test_capacity_too_small_for_the_top_tie_flags_nothing():
    found = astuple(capacity_threshold([0, 1, 1], [0.1, 0.9, 0.9], 0.5))
    assert found == pytest.approx((math.nan, 0, 0, 0, math.nan, 0), nan_ok=True)


def test_capacity_ranks_logits_that_a_sigmoid_would_tie():
    found = capacity_threshold([0, 0, 1, 1], [40, 41, 42, 43], 0.5, logits=True)
    assert (found.threshold, found.precision) == (42, 1)


@pytest.mark.parametrize("name", ["cost_fp", "cost_fn"])
@pytest.mark.parametrize(("known", "placeholder", "strays"), [(1, 0, 0), (0, 0, 0), (1, 7, 5)])
def test_a_cost_that_reveals_the_outcome_is_refused(name, known, placeholder, strays):
    y, p = sample(0, 2000)
    cost = np.where(y == known, np.random.default_rng(1).lognormal(5, 1, 2000), placeholder)
    cost[np.flatnonzero(y != known)[:strays]] = 99
    with pytest.raises(ValueError, match=f"{name} reveals the outcome"):
        cl.decide(y, p, **{name: cost})


def test_a_cost_that_follows_the_risk_is_not_refused():
    y, p = sample(0, 20_000, temperature=1)
    for cost in (np.where(p > 0.03, 500, 0), np.where(p > 0.9, 500, 0), p, np.ones(len(p))):
        assert cl.decide(y, p, cost_fn=cost).observed_cost > 0
