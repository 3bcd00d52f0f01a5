"""Seeded folds that do not depend on the order of the rows."""

from typing import NamedTuple

import numpy as np

from caliblab.arrays import Floats, Indices
from caliblab.table import PooledTable, ScoreTable

FOLDS = 5

# Past this many distinct scores, folds are dealt from narrow cells of neighbouring scores. What
# that changes is far below what another seed changes, and the work stops growing with the rows.
MOST_DISTINCT = 100_000
_CELLS_BY_RANK = 16_384
_CELLS_PER_LOGIT = 1024
_MOST_SHUFFLED = 200_000


class Fold(NamedTuple):
    """A repair is fitted on `train` and judged on `test`."""

    train: PooledTable
    test: PooledTable


def _cell_starts(table: PooledTable) -> Indices:
    if len(table) <= MOST_DISTINCT:
        return np.arange(len(table))
    starts = np.zeros(len(table) + 1, dtype=bool)
    starts[:: len(table) // _CELLS_BY_RANK] = True
    starts[[1, len(table) - 1]] = True  # exact 0 and 1 stay exact
    grid = np.arange(-36 * _CELLS_PER_LOGIT, 36 * _CELLS_PER_LOGIT) / _CELLS_PER_LOGIT
    starts[table.given.searchsorted(1 / (1 + np.exp(-grid)) if table.logit is None else grid)] = 1
    return np.flatnonzero(starts[:-1])


def cells_of(table: PooledTable) -> tuple[PooledTable, Floats]:
    """The table that folds are dealt from, and the lowest score of each of its rows."""
    starts = _cell_starts(table)
    if len(starts) == len(table):
        return table, table.given
    cells = table.merged(starts)
    lowest, highest = cells.given, table.given[np.append(starts[1:], len(table)) - 1]
    mean = (np.add.reduceat(table.given * table.total, starts) / cells.total).clip(lowest, highest)
    score, logit = (mean, None) if table.logit is None else (cells.score, mean)
    return PooledTable(score, cells.positive, cells.total, logit, cells.squares), lowest


def _shuffled_folds(rows: int, rng: "np.random.Generator") -> Indices:
    return (rng.permutation(rows) % FOLDS).astype(np.intp)


def _by_fold(fold: Indices, cell: Indices, cells: int, weight: Floats | None = None) -> Floats:
    sums = np.bincount(fold * cells + cell, weight, FOLDS * cells)
    return sums.reshape(FOLDS, cells).astype(np.float64)


def _deal_counts(counts: Floats, rng: "np.random.Generator") -> Floats:
    """Share out the rows that each cell counts."""
    if counts.sum() > _MOST_SHUFFLED:
        dealt = rng.multinomial(counts.astype(np.int64), [1 / FOLDS] * FOLDS)
        return dealt.T.astype(np.float64, order="C")
    cell = np.arange(len(counts)).repeat(counts.astype(np.intp))
    return _by_fold(_shuffled_folds(len(cell), rng), cell, len(counts))


def _deal_rows(
    given: Floats, weight: Floats, lowest: Floats, rng: "np.random.Generator"
) -> tuple[Floats, Floats]:
    """Share out one class's weighted rows whole; gives their weights and squared weights."""
    given, weight = given[weight > 0], weight[weight > 0]
    order = np.lexsort((weight, given))
    cell, weight = lowest.searchsorted(given[order], "right") - 1, weight[order]
    fold = _shuffled_folds(len(cell), rng)
    return _by_fold(fold, cell, len(lowest), weight), _by_fold(fold, cell, len(lowest), weight**2)


def deal_folds(rows: ScoreTable, cells: PooledTable, lowest: Floats, seed: int) -> list[Fold]:
    """Split each class at random. `cells` and `lowest` are `cells_of(rows.pooled())`."""
    rng = np.random.default_rng(seed)
    counts = cells.positive, cells.negative
    if not cells.squares and all((c == c.round()).all() and c.max() < 2**53 for c in counts):
        columns = [_deal_counts(column, rng) for column in counts]
    else:
        positive = _deal_rows(rows.given, rows.positive, lowest, rng)
        negative = _deal_rows(rows.given, rows.negative, lowest, rng)
        columns = [positive[0], negative[0], *([positive[1], negative[1]] if cells.squares else [])]

    def table_of(folds: list[int]) -> PooledTable:
        positive, negative, *squares = (column[folds].sum(axis=0) for column in columns)
        squared = (squares[0], squares[1]) if squares else None
        table = ScoreTable(cells.score, positive, positive + negative, cells.logit, squared)
        return table.take(np.flatnonzero(table.total)).pooled()

    return [
        Fold(table_of([other for other in range(FOLDS) if other != fold]), table_of([fold]))
        for fold in range(FOLDS)
    ]
