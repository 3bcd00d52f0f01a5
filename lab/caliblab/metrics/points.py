"""A table as weighted points on the logit axis, condensed so that fits read its rows once."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from caliblab.arrays import Floats, Indices, blocks, run_starts
from caliblab.memo import memo
from caliblab.metrics.floors import Floors
from caliblab.table import PooledTable, ScoreTable

# Cells are cut by the leading bits of 1 + |logit|, so each is at most 1/32 of that wide.
_CELL_SHIFT = 52 - 5
_FIRST_CELL = 1023 << 5
_FEW_ROWS = 512
_LARGEST_LOGIT = 1e50  # keeps cubes finite


class Points(NamedTuple):
    """Logits, each with one outcome (`sign` is 1 or −1) and its share of the weight."""

    logit: Floats
    sign: Floats
    share: Floats
    floors: Floors
    exact: bool


def _logits(table: ScoreTable, floors: Floors, given: Floats) -> Floats:
    if table.logit is None:
        return floors.logit(given, logits=False)
    return given.clip(-_LARGEST_LOGIT, _LARGEST_LOGIT)


def exact_points(table: ScoreTable, floors: Floors) -> Points:
    logit = _logits(table, floors, table.given)
    share = np.concatenate([table.negative, table.positive]) / table.weight
    kept = np.flatnonzero(share > 0)
    sign = np.where(kept < len(table), -1.0, 1.0)
    return Points(logit.take(kept, mode="wrap"), sign, share[kept], floors, exact=True)


@memo
def condensed_points(table: ScoreTable) -> Points:
    return condense(table, zoom=1.0)


def condense(table: ScoreTable, zoom: float) -> Points:
    """Two points for each cell and class, with the first three moments of the rows they replace.

    This is Gauss's quadrature rule: the error in a smooth loss falls as the cell's width⁴. Logits
    are multiplied by `zoom` to find their cells, which narrows the cells near 0.
    """
    floors = Floors.of(table)
    if len(table) <= _FEW_ROWS:
        return exact_points(table, floors)
    moments = _moments(table, floors, zoom)
    outcome, cell = np.nonzero(moments[0])
    weight = moments[0, outcome, cell]
    offsets, parts = _gauss_rule(*moments[1:, outcome, cell] / weight)
    logit = (_inner_edge(cell // 2) + offsets) * np.where(cell % 2, -1 / zoom, 1 / zoom)
    share = weight * parts
    sign, kept = np.array([2.0 * outcome - 1] * 2), share > 0
    return Points(logit[kept], sign[kept], share[kept], floors, exact=False)


def _gauss_rule(mean: Floats, second: Floats, third: Floats) -> tuple[Floats, Floats]:
    """Two nodes, and the part of the weight at each, that have these raw moments."""
    variance = second - mean**2
    varies = variance > 1e-13 * second  # any less is rounding error, and one node serves
    variance[~varies] = 1.0
    lean = (third - mean**3) / (2 * variance) - 1.5 * mean
    reach = np.sqrt(lean**2 + variance)
    outer = varies * (1 - lean / reach) / 2
    return mean + varies * np.array([lean - reach, lean + reach]), np.array([1 - outer, outer])


def _inner_edge(rank: Indices) -> Floats:
    return (np.add(rank, _FIRST_CELL, dtype=np.int64) << _CELL_SHIFT).view(np.float64) - 1


def _locate(logit: Floats) -> tuple[Indices, Floats]:
    """Each logit's cell (odd if it is negative), and its distance from the edge nearer to 0."""
    size = np.abs(logit)
    rank = (((size + 1).view(np.int64) >> _CELL_SHIFT) - _FIRST_CELL).astype(np.intp, copy=False)
    return 2 * rank + (logit < 0), size - _inner_edge(rank)


def _powers(weight: Floats, offset: Floats) -> Iterator[Floats]:
    yield weight
    for _ in range(3):
        weight = weight * offset
        yield weight


def _moments(table: ScoreTable, floors: Floors, zoom: float) -> Floats:
    """Σ share · offsetᵏ, indexed by k from 0 to 3, outcome and cell."""
    cells = int(_locate(zoom * _logits(table, floors, table.extent))[0].max()) + 2
    moments = np.zeros((4, 2, cells))
    for rows in blocks(len(table)):
        cell, offset = _locate(zoom * _logits(table, floors, table.given[rows]))
        if table.outcome is not None:
            cell += cells * table.outcome[rows]
            share = table.weigh(np.ones(len(cell)), rows) / table.weight
            for k, power in enumerate(_powers(share, offset)):
                moments[k] += np.bincount(cell, power, 2 * cells).reshape(2, cells)
            continue
        positive = table.positive[rows]
        shares = np.array([table.total[rows] - positive, positive]) / table.weight
        powers = _powers(shares, offset)
        if isinstance(table, PooledTable):  # summing runs is much faster than scattering them
            starts = run_starts(cell)
            cell, powers = cell[starts], (np.add.reduceat(power, starts, 1) for power in powers)
        moments += [[np.bincount(cell, part, cells) for part in power] for power in powers]
    return moments
