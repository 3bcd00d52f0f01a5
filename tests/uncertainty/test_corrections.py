"""Each correction in the intervals and the test is there for a case that goes wrong without it."""

import numpy as np
import pytest
from scipy import stats

import caliblab as cl
from caliblab.data.arrays import sigmoid
from caliblab.data.table import PooledTable, score_table
from caliblab.metrics.smooth import smooth_curve
from caliblab.uncertainty.ambiguity import aa_pr_influence
from caliblab.uncertainty.band import bin_band, consistency_band
from caliblab.uncertainty.bins import bin_intervals, design_effects
from caliblab.uncertainty.costs import cost_delta_interval
from caliblab.uncertainty.interval import score_margins
from caliblab.uncertainty.line import intercept_interval
from caliblab.uncertainty.omnibus import cauchy_combination, wild_bootstrap_variance
from caliblab.variance.clusters import cluster_factors
from caliblab.variance.weights import heavy_units, null_variance
from support import sample

ONE_BIN = np.array([0.0, 1.0])


def pooled(y, p, weight=None, cluster=None):
    return score_table(y, p, weight, importance=True, cluster=cluster).pooled()


def test_a_poisson_count_is_covered_whatever_its_mean():
    counts, one = np.arange(80.0), np.ones(1)
    down, up = np.transpose([score_margins(k * one, one, one) for k in counts])
    means = np.linspace(0.01, 30, 3000)[:, None]
    covered = (counts - down <= means) & (means <= counts + up)
    assert (stats.poisson.pmf(counts, means) * covered).sum(axis=1).min() > 0.93
    assert 1 - down[1] > 0  # one event rules out a mean of 0


def test_a_sharp_models_auc_is_covered_though_most_samples_lack_its_mistakes():
    def draw(rows, seed):
        rng = np.random.default_rng(seed)
        p = sigmoid(rng.normal(-1, 8, rows))
        return rng.random(rows) < p, p

    truth = cl.auc(*draw(400_000, 999))
    found = [cl.intervals(*draw(60, seed)).auc for seed in range(200)]
    assert np.mean([one.low <= truth <= one.high for one in found]) >= 0.93


def test_the_added_rows_cost_about_the_rule_of_three():
    """With no mistake in n rows, the rate of mistakes is bounded by a little over 3 / n."""
    y = np.arange(200) % 2
    assert 3 / 200 < cl.intervals(y, y).brier.high < 5 / 200


def test_the_wild_bootstraps_tail_is_that_of_all_sign_flips():
    sums = np.array([3.0, 2.5, 2.2, 1.9, 1.7, 1.4, 1.3, 1.1, 0.9, 0.8, 0.6, -1.2])
    flips = (np.arange(2**12)[:, None] >> np.arange(12) & 1) * 2 - 1
    exact = np.mean(np.abs(flips @ sums) >= sums.sum() - 1e-9)
    found = 2 * stats.norm.sf(sums.sum() / np.sqrt(wild_bootstrap_variance(sums[None])[0]))
    assert exact <= found < 3 * exact


def test_the_wild_bootstrap_finds_sooner_a_fault_that_twelve_clusters_all_show(monkeypatch):
    y, cluster = np.arange(1200) % 2, np.arange(1200) // 100
    p = np.where(np.arange(1200) % 4 < 2, 0.2, 0.3)
    found = cl.calibration_test(y, p, cluster=cluster).p_value
    monkeypatch.setattr("caliblab.uncertainty.omnibus._FEW_CLUSTERS", 0)
    assert found < 0.8 * cl.calibration_test(y, p, cluster=cluster).p_value


def test_the_corp_band_allows_for_clusters_that_move_all_scores_at_once():
    rng, inside = np.random.default_rng(0), []
    for seed in range(40):
        p, cluster = rng.uniform(0.3, 0.7, 6000), np.arange(6000) % 30
        y = rng.random(6000) < p + rng.uniform(-0.25, 0.25, 30)[cluster]
        band = consistency_band(pooled(y, p, cluster=cluster), seed)
        curve = cl.Isotonic().fit(p, y).predict(band.score)
        inside.append(np.mean((band.low <= curve) & (curve <= band.high)))
    assert np.mean(inside) >= 0.93


def test_the_cauchy_margin_keeps_correlated_tests_near_their_level():
    """Fifty tests that all correlate by 0.6 are a hard case for the rule."""
    rng = np.random.default_rng(0)
    z = 0.6**0.5 * rng.standard_normal((20_000, 1)) + 0.4**0.5 * rng.standard_normal((20_000, 50))
    found = [cauchy_combination(row, np.full(50, 1 / 50)) for row in 2 * stats.norm.sf(np.abs(z))]
    assert 0.04 < np.mean(np.array(found) <= 0.05) < 0.06


def test_a_p_value_of_one_does_not_cancel_a_small_one():
    assert cauchy_combination(np.array([1e-4, 1.0]), np.full(2, 0.5)) < 1e-3


def test_one_heavy_row_is_not_evidence():
    y, p = sample(0, 300, temperature=1)
    y[0], p[0] = 1, 0.05
    weight = np.append(40.0, np.ones(299))
    assert cl.calibration_test(y, p, sample_weight=weight).p_value > 0.01


def test_weights_that_differ_by_class_by_luck_raise_no_alarm():
    alarms = []
    for seed in range(300):
        y, p = sample(seed, 300, temperature=1, prevalence_shift=-4)
        weight = np.random.default_rng(seed + 1000).lognormal(0, 1.5, 300)
        alarms.append(cl.calibration_test(y, p, sample_weight=weight).p_value < 0.05)
    assert np.mean(alarms) <= 0.05


def test_undersampled_rows_have_the_variance_of_their_sampling():
    rng = np.random.default_rng(0)
    y = rng.random(200_000) < 0.01
    y = y[y | (rng.random(len(y)) < 0.1)]
    table = pooled(y, np.full(len(y), 0.01), np.where(y, 1, 10))
    exact = 200_000 * (0.01 * 0.99**2 + 0.99 * 10 * 0.01**2)
    assert exact <= null_variance(table).sum() < 1.1 * exact


def test_a_class_without_heavy_rows_is_taken_to_have_some():
    y = np.arange(1000) < 12
    weight = np.where(np.arange(1000) % 50 == 49, 10.0, 1.0)
    positive, negative = heavy_units(score_table(y, np.full(1000, 0.01), weight, importance=True))
    assert positive > 2
    assert negative > 5


def test_equal_clusters_give_students_variance_for_a_mean():
    y, cluster = np.arange(1000) % 100 < np.arange(5, 55, 5).repeat(100), np.arange(1000) // 100
    ones, zeros = np.ones(1000), np.zeros(1000)
    factor = cluster_factors(score_table(y, ones / 2, cluster=cluster), ones, zeros, y.mean())
    student = stats.t.ppf(0.975, 9) * stats.sem(y.reshape(10, 100).mean(axis=1))
    assert stats.norm.ppf(0.975) * np.sqrt(factor.variance * y.var() / 1000) == pytest.approx(
        student, rel=1e-3
    )
    table = pooled(y, ones / 2, cluster=cluster)
    assert design_effects(table, np.array([0, 1]))[1] == pytest.approx([factor.variance])


def test_an_unseen_event_is_taken_to_fall_in_a_large_cluster():
    sizes = np.repeat([20.0, 400], [2000, 20])
    cluster = np.arange(len(sizes)).repeat(sizes.astype(int))
    zeros = np.zeros(len(cluster))
    found = cluster_factors(score_table(cluster % 2, zeros, cluster=cluster), zeros, zeros, 0.0)
    assert found.unseen_event == pytest.approx(np.average(sizes, weights=sizes**2), rel=0.02)


def test_no_mistake_in_twenty_clusters_is_worth_twenty_rows():
    y = np.arange(2000) % 2
    assert cl.intervals(y, y, cluster=np.arange(2000) // 100).brier.high > 3 / 20


def test_a_bin_of_two_clusters_is_worth_two_rows():
    table = pooled(np.arange(400) % 2, np.full(400, 0.5), cluster=np.arange(400) // 200)
    low, high = bin_intervals(table, ONE_BIN)
    assert high - low > 0.75


def test_a_bin_with_one_light_positive_allows_for_heavier_ones():
    y, p = np.append(np.arange(100) == 0, np.arange(100) % 2), np.repeat([0.05, 0.55], 100)
    weight = np.where(p > 0.5, 1 + 9 * y, 1)
    assert bin_intervals(pooled(y, p, weight), np.array([0, 0.5, 1]))[1][0] > 0.15


def test_a_bins_band_follows_the_skew_of_a_small_count():
    misses = []
    for p in np.linspace(0.002, 0.02, 40):
        band = bin_band(PooledTable(np.array([p]), np.ones(1), np.array([500.0])), ONE_BIN)
        misses.append(
            np.ravel([band.low, band.high]) * 500 - stats.binom.ppf([0.025, 0.975], 500, p)
        )
    assert np.abs(misses).mean() < 0.15


def test_few_confident_positives_widen_the_ambiguity_areas_as_students_t_does():
    y, p = np.arange(200) < 20, np.where(np.arange(200) % 10 == 0, 0.5, 0.2)
    few, many = (
        aa_pr_influence(score_table(y, p, np.full(200, copies)).pooled()) for copies in (1, 1e6)
    )
    assert np.ptp(few) / np.ptp(many) == pytest.approx(stats.t.ppf(0.975, p[y].sum()) / 1.96, 0.01)


def test_a_rising_repair_is_not_widened_for_moves_that_it_cannot_make():
    table = pooled(*sample(0, 2000))
    rising, unknown = (
        cost_delta_interval([(table, table.score * 0.99, monotone)], 1, 5)
        for monotone in (True, False)
    )
    assert rising.estimate == unknown.estimate != 0
    assert rising.standard_error < 0.8 * unknown.standard_error


def test_a_lucky_sample_does_not_narrow_the_intercepts_interval():
    """The scores part the classes, so the sandwich sees less scatter than the model expects."""
    y = np.arange(200) % 2
    found = intercept_interval(score_table(y, 0.2 + 0.6 * y))
    assert found.standard_error == pytest.approx(1 / np.sqrt(200 * 0.2 * 0.8))


def test_the_curves_band_keeps_its_width_where_all_outcomes_agree():
    rng = np.random.default_rng(0)
    p = sigmoid(rng.normal(-4, 2, 600))
    y = rng.random(600) < p
    plain, weighted = smooth_curve(y, p), smooth_curve(y, p, sample_weight=np.ones(600))
    assert (weighted.high[:20] >= 0.999 * plain.high[:20]).all()
