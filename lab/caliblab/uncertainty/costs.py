"""Intervals for the observed cost per 100 rows, and for the change that other scores make in it."""

from collections.abc import Sequence

import numpy as np

from caliblab.data.table import PooledTable
from caliblab.decisions.cost import cost_threshold
from caliblab.uncertainty.categories import Pair, crossing_interval, range_interval
from caliblab.uncertainty.interval import Interval


def cost_interval(table: PooledTable, cost_fp: float, cost_fn: float) -> Interval:
    unflagged = int(table.cut(cost_threshold(cost_fp, cost_fn)))
    costs = 100.0 * np.diag([float(cost_fn), float(cost_fp)])
    return range_interval(table, 0, unflagged, costs).clipped(0, float(costs.max()))


def cost_delta_interval(pairs: Sequence[Pair], cost_fp: float, cost_fn: float) -> Interval:
    """Repaired cost minus raw cost, over the rows of every fold."""
    flagged = cost_threshold(cost_fp, cost_fn), 1.0
    rising = all(monotone for _, _, monotone in pairs)
    return crossing_interval(pairs, flagged, (-100.0 * cost_fn, 100.0 * cost_fp), one_way=rising)
