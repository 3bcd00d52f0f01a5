"""The size of a fault, step by step of its derivation."""

import numpy as np
import pytest
from scipy import stats

from caliblab.data.table import PooledTable, score_table
from caliblab.uncertainty.size import folded_mean, miscalibration_size

SCORES = np.linspace(0.2, 0.8, 240)
FAULTS = {
    "none": 0 * SCORES,
    "spread like the noise": 0.04 * np.sqrt(SCORES * (1 - SCORES)) * np.sign(SCORES - 0.5),
    "in one place": 0.2 * (np.abs(SCORES - 0.5) < 0.03),
    "a shift": 0.015 + 0 * SCORES,
}


def sizes(fault, draws=200, rows=40):
    rng, total = np.random.default_rng(0), np.full(len(SCORES), float(rows))
    events = rng.binomial(rows, SCORES + fault, (draws, len(SCORES))).astype(float)
    return [miscalibration_size(PooledTable(SCORES, each, total)) for each in events]


@pytest.mark.parametrize("gap", [0.0, 0.3, 5.0])
def test_the_folded_mean_is_scipys(gap):
    assert folded_mean(gap, 2.0) == pytest.approx(stats.foldnorm.mean(gap / 2, scale=2.0))


def test_the_mean_ece_lies_between_its_two_bounds():
    for gaps, noises in np.random.default_rng(0).exponential(size=(100, 2, 6)) ** 3:
        expected = sum(map(folded_mean, gaps, noises))
        assert folded_mean(gaps.sum(), noises.sum()) <= expected + 1e-9
        assert expected <= gaps.sum() + folded_mean(0, noises.sum())


@pytest.mark.parametrize("name", FAULTS)
def test_the_least_favourable_faults_are_covered(name):
    truth = np.abs(FAULTS[name]).mean()
    assert np.mean([one.low <= truth <= one.high for one in sizes(FAULTS[name])]) >= 0.95


def test_noise_is_taken_out_of_the_estimate():
    fault = FAULTS["spread like the noise"]
    assert np.median([one.estimate for one in sizes(fault)]) == pytest.approx(
        np.abs(fault).mean(), rel=0.1
    )
    assert np.median([one.estimate for one in sizes(FAULTS["none"])]) < 0.004


def test_a_fault_that_cancels_within_a_bin_shows_in_the_running_sum():
    score, total = np.linspace(0.4, 0.6, 4000), np.full(4000, 1e4)
    fault = np.zeros(4000)
    fault[2010:2030], fault[2030:2050] = 0.3, -0.3
    found = miscalibration_size(PooledTable(score, (score + fault) * total, total))
    assert 0.4 < found.estimate / np.abs(fault).mean() <= 1


def test_a_perfect_sample_still_has_noise():
    y = np.arange(60) % 2
    assert miscalibration_size(score_table(y, y).pooled()).high > 0.03


def test_clusters_that_move_all_bins_at_once_do_not_make_a_fault():
    rng, reaches_zero = np.random.default_rng(0), []
    for _ in range(100):
        p, cluster = rng.uniform(0.3, 0.7, 8000), np.arange(8000) % 40
        y = rng.random(8000) < p + np.sign(p - 0.5) * rng.uniform(-0.25, 0.25, 40)[cluster]
        found = miscalibration_size(score_table(y, p, cluster=cluster).pooled())
        reaches_zero.append(found.low == 0)
    assert np.mean(reaches_zero) >= 0.95
