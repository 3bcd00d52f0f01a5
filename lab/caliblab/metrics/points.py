"""A table as weighted points on the logit axis, condensed so that fits read its rows once."""

from typing import NamedTuple

import numpy as np

from caliblab.data.arrays import Floats, run_lengths, run_starts
from caliblab.data.memo import memo
from caliblab.data.table import ScoreTable
from caliblab.metrics.floors import Floors

_FEW_ROWS = 512  # so few would hardly shrink
# To each doubling of 1 + |logit|. A fit then stays within a few millionths of that to every row.
_CELLS = 32
_ROUNDING = 1e-13  # a variance under this share of the second moment is rounding error
_LARGEST_LOGIT = 1e50  # keeps cubes finite


class Points(NamedTuple):
    """Logits, each with one outcome (`sign` is 1 or −1) and its share of the weight."""

    logit: Floats
    sign: Floats
    share: Floats
    floors: Floors
    exact: bool


def fitted_logits(table: ScoreTable, floors: Floors) -> Floats:
    """The logits of the scores as a fit takes them: floored, and finite."""
    logit = floors.logit(table.given, logits=table.logit is not None)
    return logit.clip(-_LARGEST_LOGIT, _LARGEST_LOGIT)


def exact_points(table: ScoreTable, floors: Floors) -> Points:
    logit = fitted_logits(table, floors)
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
    table = table.clustered(None).pooled()
    floors = Floors.of(table)
    if len(table) <= _FEW_ROWS:
        return exact_points(table, floors)
    logit = fitted_logits(table, floors)
    starts = run_starts(_cell(zoom * logit))
    offset = logit - logit[starts].repeat(run_lengths(starts, len(logit)))
    power, sums = np.array([table.negative, table.positive]) / table.weight, []
    for _ in range(4):
        sums.append(np.add.reduceat(power, starts, axis=1))
        power *= offset
    outcome, cell = np.nonzero(sums[0])
    weight, *moments = np.array(sums)[:, outcome, cell]
    offsets, parts = _gauss_rule(*moments / weight)
    nodes, share = logit[starts][cell] + offsets, weight * parts
    sign, kept = np.array([2.0 * outcome - 1] * 2), share > 0
    return Points(nodes[kept], sign[kept], share[kept], floors, exact=False)


def _cell(logit: Floats) -> Floats:
    """Each doubling of 1 + |logit| is cut into `_CELLS` equal cells."""
    fraction, exponent = np.frexp(1 + np.abs(logit))
    cell: Floats = np.copysign(_CELLS * exponent + np.floor(2 * _CELLS * fraction), logit)
    return cell


def _gauss_rule(mean: Floats, second: Floats, third: Floats) -> tuple[Floats, Floats]:
    """Two nodes, and the part of the weight at each, that have these raw moments."""
    variance = second - mean**2
    varies = variance > _ROUNDING * second  # otherwise one node serves
    variance[~varies] = 1.0
    centre = (third - mean**3) / (2 * variance) - 1.5 * mean
    radius = np.sqrt(centre**2 + variance)
    nodes = mean + np.where(varies, [centre - radius, centre + radius], 0)
    upper = np.where(varies, (1 - centre / radius) / 2, 0)
    return nodes, np.array([1 - upper, upper])
