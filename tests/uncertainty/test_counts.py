import math

import numpy as np
import pytest
from scipy import stats

from caliblab.data.table import ScoreTable, score_table
from caliblab.uncertainty.beta import beta_quantile, beta_tails, student_quantile
from caliblab.uncertainty.counts import count_test, effective_count, rate_interval


def counted(rows, events, probability):
    return ScoreTable(*np.array([[probability], [events], [rows]], float))


@pytest.mark.parametrize("a", [0.5, 1, 9.5, 300, 2e6])
@pytest.mark.parametrize("b", [0.5, 2, 1991.5, 3e8])
def test_the_beta_distribution_is_scipys(a, b):
    for share in (1e-8, 0.025, 0.5, 0.975, 1 - 1e-6):
        x = stats.beta.ppf(share, a, b)
        expected = stats.beta.cdf(x, a, b), stats.beta.sf(x, a, b)
        assert beta_tails(a, b, x) == pytest.approx(expected, rel=1e-5, abs=0)
    for share in (0.025, 0.975):
        assert beta_quantile(a, b, share) == pytest.approx(stats.beta.ppf(share, a, b), rel=1e-5)


@pytest.mark.parametrize("freedom", [1, 2, 5, 40, 5000])
def test_students_quantile(freedom):
    assert student_quantile(freedom) == pytest.approx(stats.t.ppf(0.975, freedom))


@pytest.mark.parametrize(
    ("rows", "events", "probability"),
    [(2000, 9, 0.001), (800, 0, 0.0003), (5, 5, 0.4), (10**6, 50_300, 0.05), (9, 1, 0), (9, 8, 1)],
)
def test_a_count_has_the_binomial_tails_and_jeffreys_p_value(rows, events, probability):
    table, posterior = counted(rows, events, probability), (events + 0.5, rows - events + 0.5)
    assert count_test(table) == pytest.approx(
        (
            stats.binom.sf(events - 1, rows, probability),
            stats.binom.cdf(events, rows, probability),
            stats.beta.cdf(probability, *posterior),
        )
    )
    low, high = stats.beta.ppf([0.025, 0.975], *posterior)
    found = rate_interval(table)
    assert found.low == pytest.approx(low if events else 0)
    assert found.high == pytest.approx(high if events < rows else 1)


def test_the_scale_of_importance_weights_changes_nothing():
    y, p = [1] * 4 + [0] * 96, [0.01] * 100
    weighted = score_table(y, p, [250.0] * 100, importance=True)
    assert count_test(weighted) == pytest.approx(count_test(score_table(y, p)))


def test_repeated_rows_count_once_in_their_cluster():
    y, p = np.array([1] * 4 + [0] * 96), np.full(100, 0.01)
    repeated = score_table(y.repeat(5), p.repeat(5), cluster=np.arange(100).repeat(5))
    assert count_test(repeated) == pytest.approx(count_test(score_table(y, p)))


def test_too_few_clusters_give_no_test_unless_each_is_one_row():
    y, p = [1, 0, 0, 0, 1, 0], [0.1] * 6
    few = score_table(y, p, cluster=[0, 0, 0, 1, 1, 1])
    assert math.isnan(count_test(few).p_value)
    assert math.isnan(rate_interval(few).low)
    assert effective_count(score_table(y, p, cluster=range(6))) == pytest.approx(6)


@pytest.mark.parametrize("weighted", [False, True])
def test_false_alarms_stay_under_the_level(weighted):
    rng, alarms = np.random.default_rng(0), 0
    for _ in range(600):
        p = rng.uniform(0, 0.04, 150)
        weight = rng.lognormal(0, 1, 150) if weighted else None
        table = score_table(rng.random(150) < p, p, weight, importance=True)
        alarms += count_test(table).p_value < 0.05
    assert alarms <= 30
