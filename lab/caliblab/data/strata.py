"""Strata: narrow ranges of scores, few enough that work on them does not grow with the rows."""

from dataclasses import replace

import numpy as np

from caliblab.data.arrays import Floats, Indices, run_starts, sigmoid
from caliblab.data.memo import memo
from caliblab.data.table import PooledTable

# Past this many distinct scores, folds and sandwich variances work on narrow runs of them. What
# that changes is far below the noise, and the work stops growing with the rows.
MOST_DISTINCT = 100_000
_RUNS_BY_RANK = 16_384
_RUNS_PER_LOGIT = 1024


def strata_cuts(table: PooledTable, parts: int) -> Indices:
    """Cuts into `parts` by weight, and again by score, more finely towards 0 and 1."""
    shares = np.arange(1, parts) / parts
    by_score = table.cut(np.sin(shares * np.pi / 2) ** 2)
    by_weight = table.total_below.searchsorted(shares * table.weight)
    cuts = np.sort(np.concatenate([[0, len(table)], by_score, by_weight]))
    cuts = cuts[run_starts(table.total_below[cuts])]
    cuts[-1] = len(table)  # the last rows may be too light to show in the running sum
    return cuts


def coarsened(table: PooledTable) -> tuple[PooledTable, Floats]:
    """The table in narrow runs of neighbouring scores, and the lowest score of each of its rows."""
    return (table, table.given) if len(table) <= MOST_DISTINCT else _runs(table)


@memo
def _runs(table: PooledTable) -> tuple[PooledTable, Floats]:
    is_start = np.zeros(len(table) + 1, dtype=bool)
    is_start[:: len(table) // _RUNS_BY_RANK] = True
    is_start[[1, len(table) - 1]] = True  # exact 0 and 1 stay exact
    edges = np.arange(-36 * _RUNS_PER_LOGIT, 36 * _RUNS_PER_LOGIT) / _RUNS_PER_LOGIT
    is_start[table.given.searchsorted(sigmoid(edges) if table.logit is None else edges)] = True
    starts = np.flatnonzero(is_start[:-1])
    runs = table.merged(starts)
    lowest, highest = runs.given, table.given[np.append(starts[1:], len(table)) - 1]
    mean = (np.add.reduceat(table.given * table.total, starts) / runs.total).clip(lowest, highest)
    score, logit = (mean, None) if table.logit is None else (runs.score, mean)
    return replace(runs, score=score, logit=logit), lowest


def stratum_sums(values: Floats, cuts: Indices) -> Floats:
    return np.add.reduceat(values, cuts[:-1])
