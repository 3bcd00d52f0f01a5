"""Intervals for the observed cost per 100 rows, and for what another set of scores changes in it."""

from collections.abc import Sequence

import numpy as np

from caliblab.arrays import Floats
from caliblab.decisions.cost import cost_threshold
from caliblab.table import PooledTable, ScoreTable
from caliblab.uncertainty.interval import Interval, Z, effective_events, too_few
from caliblab.uncertainty.weights import class_sums, class_units

# A fold's raw table, its repaired scores row by row, and whether those never fall.
Pair = tuple[PooledTable, Floats, bool]


def _cells_interval(tables: Sequence[ScoreTable], cells: Floats, costs: Floats) -> Interval:
    """The mean cost of rows that fall in cells, given as `class_sums` with a cost for each.

    Each cell's weight gets a Poisson score interval, which stays open when the cell is empty,
    and the cells' reaches add in squares (Zou and Donner's MOVER).
    """
    weight, squares = cells
    total = float(weight.sum())
    mean = float((weight * costs).sum()) / total
    if too_few(*np.sum([effective_events(table) for table in tables], axis=0)):
        return Interval(100 * mean)
    typical = np.max([class_units(table) for table in tables], axis=0)[:, None]
    shift = Z * Z / 2 * (squares + typical**2) / (weight + typical)
    reach = np.sqrt(Z * Z * np.maximum(squares, 0) + shift**2)
    pull = costs - mean
    down, up = (np.abs(pull) * reach + side * pull * shift for side in (-1, 1))
    low, high = mean - np.sqrt((down**2).sum()) / total, mean + np.sqrt((up**2).sum()) / total
    return Interval(100 * mean, 100 * float(low), 100 * float(high))


def cost_interval(table: PooledTable, cost_fp: float, cost_fn: float) -> Interval:
    cut = table.cut(cost_threshold(cost_fp, cost_fn))
    cells = class_sums(table, np.array([0, cut]), np.array([cut, len(table)]))
    costs = np.array([[cost_fn, 0.0], [0.0, cost_fp]])
    return _cells_interval([table], cells, costs).clipped(0, 100 * max(cost_fp, cost_fn))


def _changes(pair: Pair, threshold: float) -> Floats:
    """Sums over the rows that are newly flagged, no longer flagged, and treated alike."""
    raw, repaired, monotone = pair
    if not monotone:
        return Rivals(raw, repaired).changes(threshold)
    before, after = int(raw.cut(threshold)), int(repaired.searchsorted(threshold, "right"))
    both = max(before, after)
    return _with_rest(raw, class_sums(raw, np.array([after, before]), np.array([both, both])))


def _with_rest(table: PooledTable, changed: Floats) -> Floats:
    return np.dstack([changed, class_sums(table, 0, len(table)) - changed.sum(axis=2)])


def _delta_interval(
    tables: Sequence[ScoreTable], changes: Floats, cost_fp: float, cost_fn: float
) -> Interval:
    costs = np.array([[-cost_fn, cost_fn, 0.0], [cost_fp, -cost_fp, 0.0]])
    # Where rows change in one direction only, the other direction adds no doubt.
    seen = changes[0].sum(axis=0) > 0
    kept = seen if seen[:2].any() else slice(None)
    return _cells_interval(tables, changes[:, :, kept], costs[:, kept])


def cost_delta_interval(pairs: Sequence[Pair], cost_fp: float, cost_fn: float) -> Interval:
    """Repaired cost minus raw cost, per 100 rows, over the rows of every fold."""
    threshold = cost_threshold(cost_fp, cost_fn)
    changes = np.sum([_changes(pair, threshold) for pair in pairs], axis=0)
    return _delta_interval([raw for raw, _, _ in pairs], changes, cost_fp, cost_fn)


class Rivals:
    """A table and other scores for the same rows, sorted once so that any costs are cheap."""

    def __init__(self, table: ScoreTable, other: Floats) -> None:
        # Both flag a row where the lower of its two scores is flagged.
        scores = other, table.score, np.minimum(table.score, other)
        self._tables = [table.rescored(score).pooled() for score in scores]

    def changes(self, threshold: float) -> Floats:
        other, own, both = (class_sums(t, t.cut(threshold), len(t)) for t in self._tables)
        return _with_rest(self._tables[0], np.dstack([other - both, own - both]))

    def cost_delta(self, cost_fp: float, cost_fn: float) -> Interval:
        """The other scores' cost minus the table's own, per 100 rows."""
        changes = self.changes(cost_threshold(cost_fp, cost_fn))
        return _delta_interval(self._tables[:1], changes, cost_fp, cost_fn)
