import numpy as np
import pytest
from scipy import stats

from caliblab.data.table import PooledTable
from caliblab.uncertainty.band import bin_band
from caliblab.uncertainty.bins import wilson
from caliblab.uncertainty.omnibus import calibration_test_of
from caliblab.uncertainty.summary import compare, intervals
from support import sample


def one_score(score, positives, rows):
    return PooledTable(*np.array([[score], [positives], [rows]], dtype=float))


@pytest.mark.parametrize(("positives", "rows"), [(0, 1), (1, 7), (30, 30), (123, 4567)])
def test_wilson_agrees_with_scipy(positives, rows):
    expected = stats.binomtest(positives, rows).proportion_ci(method="wilson")
    assert wilson(positives, rows) == pytest.approx(tuple(expected))


@pytest.mark.parametrize("score", [0.002, 0.1, 0.5, 0.97])
@pytest.mark.parametrize("rows", [10, 300, 20_000])
def test_the_bin_band_holds_the_binomial(score, rows):
    band = bin_band(one_score(score, 0, rows), np.array([0.0, 1.0]))
    ends = np.array([band.low[0], band.high[0]]) * rows
    assert ends == pytest.approx(stats.binom.interval(0.95, rows, score), abs=1.001)


@pytest.mark.parametrize(("score", "rows"), [(1e-4, 100), (0.002, 1000), (0.5, 200), (0.99, 3000)])
def test_small_p_values_are_never_liberal(score, rows):
    counts = np.arange(rows + 1)
    counts = counts[stats.binom.pmf(counts, rows, score) > 1e-15]
    p_values = np.array([calibration_test_of(one_score(score, k, rows)).p_value for k in counts])
    for level in (0.05, 1e-3, 1e-6, 1e-9):
        assert stats.binom.pmf(counts, rows, score)[p_values <= level].sum() <= level


def test_auc_errors_are_delongs():
    y, p = sample(1, rows=3000, decimals=2)
    rival = (p + np.random.default_rng(2).normal(0, 0.1, len(p))).clip(0, 1)

    def wins(score):
        return (np.sign(score[y == 1, None] - score[y == 0]) + 1) / 2

    def error(pairs):
        return np.hypot(stats.sem(pairs.mean(axis=0)), stats.sem(pairs.mean(axis=1)))

    assert intervals(y, p).auc.standard_error == pytest.approx(error(wins(p)), rel=0.02)
    paired = compare(y, p, rival).auc.standard_error
    assert paired == pytest.approx(error(wins(rival) - wins(p)), rel=0.02)
