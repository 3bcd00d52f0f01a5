"""Intervals for the observed cost per 100 rows, and for the change that other scores make in it."""

from collections.abc import Sequence

import numpy as np

from caliblab.data.table import PooledTable
from caliblab.decisions.cost import cost_threshold
from caliblab.uncertainty.interval import Interval
from caliblab.uncertainty.kinds import Pair, gains, kind_of_moves, kinds_interval, moves
from caliblab.variance.weights import class_sums


def cost_interval(table: PooledTable, cost_fp: float, cost_fn: float) -> Interval:
    cut = table.cut(cost_threshold(cost_fp, cost_fn))
    kinds = class_sums(table, np.array([0, cut]), np.array([cut, len(table)]))
    costs = 100.0 * np.diag([float(cost_fn), float(cost_fp)])
    found = kinds_interval(
        [table], kinds, costs, lambda: np.where(np.arange(len(table)) < cut, 0, 1)
    )
    return found.clipped(0, float(costs.max()))


def cost_delta_interval(pairs: Sequence[Pair], cost_fp: float, cost_fn: float) -> Interval:
    """Repaired cost minus raw cost, over the rows of every fold."""
    threshold = cost_threshold(cost_fp, cost_fn)
    kinds = np.sum([moves(pair, threshold, 1) for pair in pairs], axis=0)
    values = 100 * gains(-cost_fn, cost_fp)
    moved = kinds[0, :, :2].any(axis=0)
    if moved.any() and all(monotone for _, _, monotone in pairs):
        # A rising map moves rows one way only, so the other way adds no doubt.
        values[:, :2] *= moved
    tables = [raw for raw, _, _ in pairs]
    return kinds_interval(tables, kinds, values, lambda: kind_of_moves(pairs, threshold, 1))
