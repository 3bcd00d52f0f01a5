"""O:E over groups, where few events must not bias the average."""

import numpy as np
import pytest

from caliblab.data.table import ScoreTable, score_table
from caliblab.uncertainty.interval import Interval
from caliblab.uncertainty.random_effects import pooled_oe, random_effects

pytestmark = pytest.mark.wasm


def counted(events, rows, p):
    columns = np.broadcast_arrays(p, events, rows)
    return [ScoreTable(*row[:, None]) for row in np.array(columns, float).T]


@pytest.mark.parametrize(
    ("groups", "expected", "ratio", "spread"),
    [(100, 2, 1, 0), (30, 2, 1.5, 0), (100, 0.5, 1, 0), (50, 2, 1, 0.3), (15, 50, 0.8, 0.3)],
)
def test_the_average_covers_the_true_ratio(groups, expected, ratio, spread):
    rng, found = np.random.default_rng(0), []
    for _ in range(300):
        rows = np.ceil(expected / 0.02 * rng.lognormal(0, 0.5, groups)).astype(int)
        true = ratio * rng.lognormal(-(spread**2) / 2, spread, groups)
        found.append(pooled_oe(counted(rng.binomial(rows, 0.02 * true), rows, 0.02)).average)
    assert np.mean([one.low < ratio < one.high for one in found]) >= 0.92
    assert np.mean([one.estimate for one in found]) == pytest.approx(ratio, rel=0.03)


def test_groups_that_agree_give_all_events_over_all_expected():
    found = pooled_oe(counted([0, 3, 2, 5], [1000, 2000, 2000, 3000], 0.001))
    assert (found.groups, found.i_squared) == (4, 0)
    assert found.average.estimate == pytest.approx(10 / 8)
    assert np.log(found.average.high / 1.25) == pytest.approx(3.1824 / np.sqrt(10), rel=2e-3)


def test_repeating_rows_within_clusters_adds_nothing():
    rng = np.random.default_rng(0)
    p = rng.uniform(0.05, 0.3, (8, 200))
    y, ids = rng.random(p.shape) < p, np.arange(p.size).reshape(p.shape)
    once = pooled_oe(list(map(score_table, y, p)))
    repeated = pooled_oe(
        [score_table(y[g].repeat(4), p[g].repeat(4)).clustered(ids[g].repeat(4)) for g in range(8)]
    )
    assert repeated.average.high == pytest.approx(once.average.high)


@pytest.mark.parametrize(
    "groups",
    [
        counted([1, 2], 100, 0.01),
        counted([0, 0, 0], 100, 0.01),
        counted([100, 100, 100], 100, 0.9),
        counted([1, 2, 3], 100, [0, 0.01, 0.01]),
        counted([90, 80, 95], 100, 1),
    ],
)
def test_too_little_to_pool_gives_no_result(groups):
    assert pooled_oe(groups) is None


def test_groups_that_agree_by_luck_do_not_narrow_the_interval():
    found = random_effects([Interval(1.0, 0.5, 1.5)] * 4)
    assert found.average.high > 1 + 0.5 / np.sqrt(4)
