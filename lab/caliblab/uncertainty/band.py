"""Consistency bands: where a reliability diagram would lie if the probabilities were right."""

from dataclasses import dataclass

import numpy as np

from caliblab.arrays import Floats, Indices, ratio, run_starts
from caliblab.checks import check_count
from caliblab.metrics.binned import bin_cuts
from caliblab.metrics.pava import isotonic_blocks
from caliblab.table import PooledTable
from caliblab.uncertainty.bins import chance_between
from caliblab.uncertainty.interval import Z

RESAMPLES = 199
MAX_RESAMPLES = 10_000
_CELLS = 128


@dataclass(frozen=True, eq=False)
class Band:
    """At each score, 95% of a calibrated model's diagrams lie between `low` and `high`."""

    score: Floats
    low: Floats
    high: Floats


def _cell_cuts(table: PooledTable) -> Indices:
    """Cells that are narrow both in score and in weight, so that merging them hides little."""
    shares = np.arange(1, _CELLS) / _CELLS
    by_score = table.cut(np.sin(shares * np.pi / 2) ** 2)
    by_weight = table.total_below.searchsorted(shares * table.weight)
    cuts = np.sort(np.concatenate([[0, len(table)], by_score, by_weight]))
    return cuts[run_starts(cuts.astype(np.float64))]


def consistency_band(table: PooledTable, seed: int = 0, resamples: int = RESAMPLES) -> Band:
    """The pointwise band of the CORP curve, with outcomes drawn from the probabilities."""
    check_count(resamples, "resamples", 39, MAX_RESAMPLES)
    mean, variance, total = chance_between(table, _cell_cuts(table))
    count = np.where(variance > 0, ratio(mean * (1 - mean), variance), 1.0).round().clip(1, 1e15)
    shape = resamples, len(mean)
    rates = np.random.default_rng(seed).binomial(count.astype(np.int64), mean, shape) / count
    # Each resample is lifted clear of the one before, so that one pass of PAVA fits them all.
    lift = 2.0 * np.arange(resamples)[:, None]
    weight = np.tile(total, resamples)
    starts = isotonic_blocks(PooledTable(weight, (rates + lift).ravel() * weight, weight))
    fitted = np.add.reduceat(rates.ravel() * weight, starts) / np.add.reduceat(weight, starts)
    curves = np.sort(fitted.repeat(np.diff(starts, append=len(weight))).reshape(shape), axis=0)
    outside = (resamples + 1) // 40
    return Band(mean, curves[outside - 1], curves[-outside])


def bin_band(table: PooledTable, edges: Floats) -> Band:
    """The band of each bin's observed rate, at its mean probability; NaN for an empty bin."""
    mean, variance, total = chance_between(table, bin_cuts(table, edges))
    count = total
    if table.squares:
        count = np.where(variance > 0, ratio(mean * (1 - mean), variance), 1.0).round().clip(1)
    # Cornish and Fisher's quantiles of the count, rounded to whole rows.
    centre = mean * count + (variance > 0) * (Z * Z - 1) * (1 - 2 * mean) / 6
    reach = Z * np.sqrt(variance) * count
    low, high = (ratio((centre + side * reach).round(), count) for side in (-1, 1))
    return Band(mean, np.minimum(low, mean).clip(0, 1), np.maximum(high, mean).clip(0, 1))
