"""Smooth ECE and its reliability curve (Błasiok and Nakkiran, 2024).

Masses are shared between the two nearest nodes of a grid over [0, 1], and smoothed there.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from caliblab.arrays import Floats, blocks, ratio
from caliblab.checks import check_range
from caliblab.table import ScoreTable, score_table

_COARSE, _FINE = 2**12, 2**17  # cells; finer grids serve errors too small for the coarse one
_CELLS_PER_BANDWIDTH = 16
_KERNEL_REACH = 5  # bandwidths


@dataclass(frozen=True, eq=False)
class SmoothCurve:
    """The smoothed rate and the density of scores, on a grid. Far from any score, rate is NaN."""

    score: Floats
    rate: Floats
    density: Floats


def _on_grid(table: ScoreTable, mass: Callable[[slice], Floats], cells: int) -> Floats:
    """The share of `mass` at each of `cells + 1` nodes."""
    whole, passed = np.zeros((2, cells + 1))
    for rows in blocks(len(table)):
        position, values = table.score[rows] * cells, mass(rows)
        node = position.astype(np.intp)
        position -= node
        position *= values
        whole += np.bincount(node, values, cells + 1)
        passed += np.bincount(node, position, cells + 1)
    whole -= passed
    whole[1:] += passed[:-1]
    shares: Floats = whole / table.weight
    return shares


def _cells(bandwidth: float, fewest: int, most: int) -> int:
    """A power of two that puts at least six cells in a bandwidth, within these limits."""
    return max(fewest, 1 << math.ceil(math.log2(6 / max(bandwidth, 6 / most))))


def _halved(masses: Floats) -> Floats:
    kept, halves = masses[::2].copy(), masses[1::2] / 2
    kept[:-1] += halves
    kept[1:] += halves
    return kept


def _smoothed(masses: Floats, bandwidth: float) -> Floats:
    """The density at each node, under a Gaussian kernel that is reflected at 0 and 1."""
    cells = len(masses) - 1
    # Sharing between nodes has already added a variance of a sixth of a cell squared.
    variance = (bandwidth * cells) ** 2 - 1 / 6
    reach = math.ceil(_KERNEL_REACH * bandwidth * cells)
    kernel = np.exp(np.arange(-reach, reach + 1.0) ** 2 / (-2 * variance))
    period = np.concatenate([masses, masses[-2:0:-1]])
    period[::cells] *= 2  # a mass at an end meets its own reflection
    padded = period.take(np.arange(-reach, cells + reach + 1), mode="wrap")
    return np.convolve(padded, kernel * (cells / kernel.sum()), "valid")


def _fixed_point(residuals: Floats) -> float:
    """The bandwidth that equals the error at that bandwidth, which falls as it widens."""
    grids = [residuals]
    while len(grids[-1]) > 65:
        grids.append(_halved(grids[-1]))

    def error(bandwidth: float) -> float:
        enough = (grid for grid in grids[::-1] if len(grid) * bandwidth > _CELLS_PER_BANDWIDTH)
        size = np.abs(_smoothed(next(enough, residuals), bandwidth))
        return float(size.sum() - (size[0] + size[-1]) / 2) / (len(size) - 1)

    narrowest = 1 / (len(residuals) - 1)
    low, high = max(narrowest, abs(float(residuals.sum()))), float(np.abs(residuals).sum())
    if high <= low:
        return high
    # Secant steps on logarithms, where the error is close to a line; the root stays bracketed.
    bandwidth, previous = math.sqrt(low * high), None
    while True:
        value = error(bandwidth)
        low, high = max(low, min(value, bandwidth)), min(high, max(value, bandwidth))
        if high - low <= 1e-6 * high:
            return value if low == narrowest else high
        gap = math.log(max(value, narrowest / 2) / bandwidth)
        slope = -1.5
        if previous and previous[0] != bandwidth:
            slope = min(-1.0, (gap - previous[1]) / math.log(bandwidth / previous[0]))
        previous, guess = (bandwidth, gap), bandwidth * math.exp(-gap / slope)
        bandwidth = guess if low < guess < high else math.sqrt(low * high)


def smooth_ece_of(table: ScoreTable) -> float:
    error = _fixed_point(_on_grid(table, table.residuals, _COARSE))
    cells = _cells(error, _COARSE, _FINE)
    return error if cells == _COARSE else _fixed_point(_on_grid(table, table.residuals, cells))


def smooth_curve(table: ScoreTable, bandwidth: float) -> SmoothCurve:
    """Kernel regression of the outcome on the score. Smooth ECE is the natural bandwidth."""
    check_range(bandwidth, "bandwidth", 0, 1)
    bandwidth = max(bandwidth, 2 / _COARSE)
    cells = _cells(bandwidth, 128, _COARSE)
    positive = _smoothed(_on_grid(table, lambda rows: table.positive[rows], cells), bandwidth)
    density = _smoothed(_on_grid(table, lambda rows: table.total[rows], cells), bandwidth)
    return SmoothCurve(np.arange(cells + 1) / cells, ratio(positive, density).clip(0, 1), density)


def smooth_ece(
    y_true: ArrayLike, y_prob: ArrayLike, *, sample_weight: ArrayLike | None = None
) -> float:
    """Calibration error with a kernel in place of bins, at the bandwidth that equals the error.

    >>> round(smooth_ece([0, 0, 0, 1], [0.75] * 4), 6)
    0.5
    """
    return smooth_ece_of(score_table(y_true, y_prob, sample_weight))
