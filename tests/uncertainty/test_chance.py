"""What a calibrated model shows by chance: bins, bands, the test, and the size of the fault."""

import itertools
import math

import numpy as np
import pytest

from caliblab.calibrators.isotonic import Isotonic
from caliblab.data.table import PooledTable, score_table
from caliblab.metrics.binned import ece
from caliblab.uncertainty.band import bin_band, consistency_band
from caliblab.uncertainty.bins import bin_intervals, expected_ece, wilson
from caliblab.uncertainty.omnibus import calibration_test_of
from caliblab.uncertainty.size import miscalibration_size
from support import sample

pytestmark = pytest.mark.wasm

EDGES = np.arange(11) / 10


def pooled(y, p, weight=None):
    return score_table(y, p, weight, importance=True).pooled()


def test_an_error_bar_does_not_collapse():
    assert wilson(0, 3) == pytest.approx((0, 0.561497), abs=1e-6)
    low, high = bin_intervals(pooled([0, 0, 0], [0.25] * 3), EDGES)
    assert (low[2], high[2]) == pytest.approx((0, 0.561497), abs=1e-6)
    assert np.isnan(np.delete([low, high], 2, axis=1)).all()
    with pytest.raises(ValueError, match="from 0 to the count"):
        wilson(4, 3)


def test_a_lone_event_does_not_rule_out_a_low_rate():
    low, high = bin_intervals(pooled([1, 0], [0.05, 0.95]), EDGES)
    assert (low[0], high[9]) == pytest.approx((0.05, 0.95), abs=0.002)


def test_noise_is_not_read_as_a_fault():
    assert expected_ece(pooled([0, 1] * 5, [0.5] * 10), EDGES) == pytest.approx(0.123047, abs=1e-6)


def test_expected_ece_agrees_with_every_possible_outcome():
    p = np.array([0, 0.02, 0.08, 0.41, 0.45, 0.5, 0.91, 0.99, 1])
    outcomes = np.array(list(itertools.product((0, 1), repeat=len(p))))
    exact = sum(np.where(y, p, 1 - p).prod() * ece(y, p) for y in outcomes)
    assert expected_ece(pooled(outcomes[0], p), EDGES) == pytest.approx(exact, rel=0.005)


@pytest.mark.parametrize("rows", [1e4, 1e9, 1e15])
def test_huge_counts_reach_the_normal_limit(rows):
    table = PooledTable(np.array([0.5]), np.array([rows / 2]), np.array([rows]))
    assert expected_ece(table, EDGES) == pytest.approx(math.sqrt(0.5 / math.pi / rows), rel=1e-3)
    assert consistency_band(table).high[0] - 0.5 == pytest.approx(1 / math.sqrt(rows), rel=0.25)
    assert calibration_test_of(table).p_value == 1


@pytest.mark.parametrize("weight", [None, [1, 2, 3, 4] * 10])
@pytest.mark.parametrize("p", [[0, 1], [0, 0], [5e-324, 1], [1e-200, 1e-200], [0.3, 0.3]])
@pytest.mark.parametrize("y", [[0, 1], [0, 0], [1, 1]])
def test_degenerate_tables_give_numbers_without_warnings(y, p, weight):
    table = pooled(y * 20, p * 20, weight)
    assert 0 <= calibration_test_of(table).p_value <= 1
    assert 0 <= expected_ece(table, EDGES) < 0.2
    assert 0 <= miscalibration_size(table).estimate <= 1
    for band in (consistency_band(table), bin_band(table, EDGES)):
        filled = ~np.isnan(band.score)
        assert ((band.low >= 0) & (band.low <= band.high) & (band.high <= 1))[filled].all()


def test_the_band_is_that_of_resampling_every_row():
    _, p = sample(1, rows=1500, temperature=1)
    rng = np.random.default_rng(2)
    band = consistency_band(pooled(p > 0.5, p), seed=3, resamples=399)
    curves = [Isotonic().fit(p, rng.random(len(p)) < p).predict(band.score) for _ in range(399)]
    low, high = np.sort(curves, axis=0)[[9, -10]]
    assert np.abs([band.low - low, band.high - high]).mean() < 0.006
    assert (band.high - band.low).mean() == pytest.approx((high - low).mean(), rel=0.04)


def test_the_band_follows_its_seed():
    table = pooled(*sample(4))
    first, again, other = (consistency_band(table, seed).high.tolist() for seed in (0, 0, 1))
    assert first == again != other
    with pytest.raises(ValueError, match="resamples"):
        consistency_band(table, resamples=10**9)


def test_size_tells_well_calibrated_from_too_little_data():
    few, many = (miscalibration_size(pooled(*sample(7, n, temperature=1))) for n in (200, 50_000))
    assert few.low == many.low == 0
    assert many.high < 0.02 < 0.05 < few.high


def test_size_recovers_a_known_gap():
    y, p = sample(8, rows=50_000)
    truth = np.abs(p - sample(8, rows=50_000, temperature=1)[1]).mean()
    size = miscalibration_size(pooled(y, p))
    assert size.low < truth < size.high
    assert size.estimate == pytest.approx(truth, abs=0.004)


def test_size_is_never_under_a_clear_mean_error():
    for seed in range(20):
        _, p = sample(seed, rows=4000, temperature=1)
        p = p.clip(0.1, 0.9)
        y = np.random.default_rng(seed + 99).random(len(p)) < p + 0.04
        assert miscalibration_size(pooled(y, p)).estimate >= abs(np.mean(y - p)) - 1e-12


@pytest.mark.parametrize("count", [1, 1e240])
def test_extreme_scores_and_counts_give_numbers(count):
    p = np.array([1e-300, 1e-30, 1e-20, 0.35, 1.0])
    table = score_table([0, 0, 0, 1, 1], p, np.full(5, count)).pooled()
    assert 0 <= calibration_test_of(table).p_value <= 1
    assert 0 <= expected_ece(table, EDGES) <= 0.1
    assert 0 <= miscalibration_size(table).estimate <= 0.14
    assert bin_intervals(table, EDGES)[1][3] == pytest.approx(1)
