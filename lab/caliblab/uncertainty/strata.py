"""Strata: narrow ranges of scores, few enough that work on them does not grow with the rows."""

import numpy as np

from caliblab.arrays import Floats, Indices, run_starts
from caliblab.table import PooledTable


def strata_cuts(table: PooledTable, parts: int) -> Indices:
    """Cuts into `parts` by weight, and again by score, more finely towards 0 and 1."""
    shares = np.arange(1, parts) / parts
    by_score = table.cut(np.sin(shares * np.pi / 2) ** 2)
    by_weight = table.total_below.searchsorted(shares * table.weight)
    cuts = np.sort(np.concatenate([[0, len(table)], by_score, by_weight]))
    cuts = cuts[run_starts(table.total_below[cuts])]
    cuts[-1] = len(table)  # the last rows may be too light to show in the running sum
    return cuts


def stratum_sums(values: Floats, cuts: Indices) -> Floats:
    return np.add.reduceat(values, cuts[:-1])
