import math
from dataclasses import astuple

import numpy as np
import pytest

from caliblab.data.table import PooledTable, ScoreTable, score_table
from caliblab.decisions.cost import decide
from caliblab.metrics.ambiguity import aa_f_of, aa_pr_of, compute_AAF1, compute_AAMass, compute_AAPR
from caliblab.metrics.scores import auc, auc_of, brier_score, log_loss, squared_errors
from caliblab.uncertainty.ambiguity import aa_f_influence, aa_pr_influence, mass_delta_interval
from caliblab.uncertainty.costs import cost_delta_interval, cost_interval
from caliblab.uncertainty.interval import Z
from caliblab.uncertainty.means import auc_influence, mean_interval
from caliblab.uncertainty.summary import compare, intervals
from support import sample

pytestmark = pytest.mark.wasm

POINT_VALUES = {
    "brier": brier_score,
    "log_loss": log_loss,
    "auc": auc,
    "cost": lambda y, p, **weights: decide(y, p, **weights).observed_cost,
    "aa_mass": compute_AAMass,
    "aa_pr": compute_AAPR,
    "aa_f1": compute_AAF1,
}


def numbers(found):
    return np.array(astuple(found)[:-1])


def rival_of(p, seed=5):
    return (p + np.random.default_rng(seed).normal(0, 0.1, len(p))).clip(0.01, 0.99).round(2)


@pytest.mark.parametrize("name", POINT_VALUES)
@pytest.mark.parametrize("weighted", [False, True])
def test_estimates_are_the_point_values_and_their_differences(name, weighted):
    y, p = sample(1, decimals=2)
    rival, metric = rival_of(p), POINT_VALUES[name]
    options = {"sample_weight": 1 + np.arange(len(y)) % 3 if weighted else None}
    alone, paired = (
        getattr(found, name)
        for found in (intervals(y, p, **options), compare(y, p, rival, **options))
    )
    assert alone.estimate == pytest.approx(metric(y, p, **options))
    assert paired.estimate == pytest.approx(metric(y, rival, **options) - alone.estimate)
    assert alone.low < alone.estimate < alone.high
    assert paired.low < paired.estimate < paired.high


def test_a_large_sample_gets_the_textbook_interval():
    y, p = sample(2, rows=50_000)
    losses = (y - p) ** 2
    brier = intervals(y, p).brier
    assert brier.standard_error == pytest.approx(losses.std() / math.sqrt(len(y)), rel=0.002)
    assert brier.high == pytest.approx(losses.mean() + Z * brier.standard_error, abs=5e-5)


@pytest.mark.parametrize(
    ("statistic", "influence"),
    [
        (auc_of, auc_influence),
        (aa_pr_of, aa_pr_influence),
        (lambda t: aa_pr_of(t, "trapezoid"), lambda t: aa_pr_influence(t, "trapezoid")),
        (lambda t: aa_f_of(t, 2.0), lambda t: aa_f_influence(t, 2.0)),
    ],
)
def test_influences_are_the_effect_of_one_more_row(statistic, influence):
    table = score_table(*sample(3, decimals=1)).pooled()
    # So many rows that the small-sample widening has faded.
    table = PooledTable(table.score, table.positive * 1e6, table.total * 1e6)
    value, step = statistic(table), table.weight * 1e-6
    for outcome, values in zip((1, 0), influence(table), strict=True):
        for row, added in enumerate(np.eye(len(table)) * step):
            nudged = PooledTable(table.score, table.positive + outcome * added, table.total + added)
            assert values[row] - value == pytest.approx(
                (statistic(nudged) - value) / 1e-6, abs=1e-3
            )


def test_counts_stand_for_repeated_rows_and_importance_has_no_scale():
    y, p = sample(4, decimals=2)
    counts = np.random.default_rng(0).integers(0, 4, len(y))
    counted = intervals(y, p, sample_weight=counts, weights_are_counts=True)
    assert numbers(counted) == pytest.approx(numbers(intervals(y.repeat(counts), p.repeat(counts))))
    important = intervals(y, p, sample_weight=counts)
    for scale in (1e-30, 1e30):
        scaled = intervals(y, p, sample_weight=counts * scale)
        assert numbers(scaled) == pytest.approx(numbers(important))
    assert important.brier.standard_error > counted.brier.standard_error
    equal = intervals(y, p, sample_weight=np.full(len(y), 7.0))
    assert numbers(equal) == pytest.approx(numbers(intervals(y, p)))


def test_row_order_is_irrelevant_and_swapping_models_mirrors():
    y, p = sample(5, decimals=2)
    rival = rival_of(p)
    forward = numbers(compare(y, p, rival))
    assert numbers(compare(y[::-1], p[::-1], rival[::-1])) == pytest.approx(forward)
    assert numbers(compare(y, rival, p)) == pytest.approx(-forward[:, [0, 2, 1]])


@pytest.mark.parametrize("positives", [0, 9])
def test_few_events_withhold_the_ends_with_the_reason(positives):
    y, p = np.arange(100) < positives, np.linspace(0, 1, 100)
    for found in (intervals(y, p), compare(y, p, p**2)):
        assert np.isnan(numbers(found)[:, 1:]).all()
        assert math.isfinite(found.brier.estimate)
        assert f"{positives} positive and {100 - positives} negative" in found.withheld
    assert intervals(np.arange(100) < 10, p).withheld == ""


def test_one_heavy_row_leaves_too_few_effective_events():
    y, p = sample(6)
    weight = np.ones(len(y))
    weight[y.argmax()] = 1000
    assert "worth 1 positive" in intervals(y, p, sample_weight=weight).withheld


def test_a_perfect_sample_does_not_collapse_the_intervals():
    y = np.arange(60) % 2
    found = intervals(y, y)
    assert found.auc.low < 0.99 < found.auc.high == 1
    assert found.brier.low == found.cost.low == found.aa_mass.low == 0
    assert min(found.brier.high, found.aa_mass.high, found.cost.high / 500) > 3 / 60


def test_an_infinite_loss_gives_no_ends():
    y = np.arange(60) % 2
    right, wrong = intervals(y, y, eps=0).log_loss, intervals(y, 1 - y, eps=0).log_loss
    assert (right.estimate, wrong.estimate) == (0, math.inf)
    assert math.isnan(right.high)
    assert math.isnan(compare(y, 1 - y, 1 - y, eps=0).log_loss.estimate)


@pytest.mark.parametrize("power", [0.3, 0.9, 1.0, 4.0])
def test_binary_searches_count_the_same_moves_as_a_scan(power):
    y, p = sample(7, decimals=2)
    table = score_table(y, p, 1 + np.arange(len(y)) % 2, importance=True).pooled()
    searched, scanned = ([(table, table.score**power, monotone)] for monotone in (True, False))
    for delta in (0.01, 0.1, 0.5):
        expected = astuple(mass_delta_interval(scanned, delta))
        assert astuple(mass_delta_interval(searched, delta)) == pytest.approx(expected)
    after = cost_interval(table.rescored(table.score**power).pooled(), 1, 3).estimate
    for pairs in (searched, scanned):
        change = cost_delta_interval(pairs, 1, 3).estimate
        assert change == pytest.approx(after - cost_interval(table, 1, 3).estimate)


@pytest.mark.parametrize("mended", [0, 1, 2, 3])
def test_a_few_changed_decisions_are_no_proof_of_a_saving(mended):
    table = PooledTable(
        np.array([0.1, 0.6, 0.9]), np.array([5.0, 0, 95]), np.array([100.0, mended, 100])
    )
    change = cost_delta_interval([(table, np.array([0.1, 0.4, 0.9]), True)], 1, 1)
    assert change.low < change.estimate <= 0 < change.high


def test_intervals_cover_a_loss_that_rare_rows_dominate():
    rng, score, rate = np.random.default_rng(8), np.array([0.001, 0.5]), np.array([0.01, 0.02])
    total = np.array([500.0, 500.0])
    losses = squared_errors(ScoreTable(score, rate * total, total))
    truth = ScoreTable(score, rate * total, total).mean(*losses)
    drawn = rng.binomial(500, rate, (400, 2)).astype(float)
    found = [mean_interval(ScoreTable(score, row, total), *losses) for row in drawn]
    assert np.mean([i.low <= truth <= i.high for i in found if not math.isnan(i.low)]) > 0.93


@pytest.mark.parametrize(
    ("options", "rule"),
    [
        ({"eps": 1}, "eps"),
        ({"cost_fp": -1}, "cost"),
        ({"delta": 0}, "delta"),
        ({"beta": 0}, "beta"),
    ],
)
def test_bad_options_are_refused(options, rule):
    y, p = sample(10)
    with pytest.raises(ValueError, match=rule):
        intervals(y, p, **options)
    with pytest.raises(ValueError, match=rule):
        compare(y, p, p, **options)
