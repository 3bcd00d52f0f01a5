"""Intervals for the observed cost per 100 rows, and for the change that other scores make in it."""

from collections.abc import Sequence

import numpy as np

from caliblab.arrays import Floats
from caliblab.decisions.cost import cost_threshold
from caliblab.table import PooledTable, ScoreTable
from caliblab.uncertainty.cells import Pair, cells_interval, gains, moves, with_rest
from caliblab.uncertainty.interval import Interval
from caliblab.uncertainty.weights import class_sums


def cost_interval(table: PooledTable, cost_fp: float, cost_fn: float) -> Interval:
    cut = table.cut(cost_threshold(cost_fp, cost_fn))
    cells = class_sums(table, np.array([0, cut]), np.array([cut, len(table)]))
    costs = 100.0 * np.diag([float(cost_fn), float(cost_fp)])
    return cells_interval([table], cells, costs).clipped(0, float(costs.max()))


def cost_delta_interval(pairs: Sequence[Pair], cost_fp: float, cost_fn: float) -> Interval:
    """Repaired cost minus raw cost, over the rows of every fold."""
    threshold = cost_threshold(cost_fp, cost_fn)
    cells = np.sum([moves(pair, threshold, 1) for pair in pairs], axis=0)
    values = 100 * gains(-cost_fn, cost_fp)
    moved = cells[0, :, :2].any(axis=0)
    if moved.any() and all(monotone for _, _, monotone in pairs):
        # A rising map moves rows one way only, so the other way adds no doubt.
        values[:, :2] *= moved
    return cells_interval([raw for raw, _, _ in pairs], cells, values)


class Rivals:
    """A table and other scores for the same rows, sorted once so that any costs are cheap."""

    def __init__(self, table: ScoreTable, other: Floats) -> None:
        # Both flag a row where the lower of its two scores is flagged.
        scores = other, table.score, np.minimum(table.score, other)
        self._tables = [table.rescored(score).pooled() for score in scores]

    def cost_delta(self, cost_fp: float, cost_fn: float) -> Interval:
        """The other scores' cost minus the table's own."""
        threshold = cost_threshold(cost_fp, cost_fn)
        other, own, both = (class_sums(t, t.cut(threshold), len(t)) for t in self._tables)
        cells = with_rest(self._tables[0], np.dstack([other - both, own - both]))
        return cells_interval(self._tables[:1], cells, 100 * gains(-cost_fn, cost_fp))
