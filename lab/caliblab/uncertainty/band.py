"""Consistency bands: where a reliability diagram would lie if the probabilities were right."""

from dataclasses import dataclass

import numpy as np

from caliblab.arrays import Floats, Indices, ratio, run_starts
from caliblab.checks import check_count
from caliblab.metrics.binned import bin_cuts
from caliblab.metrics.pava import isotonic_blocks
from caliblab.table import PooledTable
from caliblab.uncertainty.bins import chance_between, effective_counts
from caliblab.uncertainty.interval import Z

RESAMPLES = 199
MAX_RESAMPLES = 10_000
_STRATA = 128


@dataclass(frozen=True, eq=False)
class Band:
    """At each score, 95% of a calibrated model's diagrams lie between `low` and `high`."""

    score: Floats
    low: Floats
    high: Floats


def _strata_cuts(table: PooledTable) -> Indices:
    """Strata that are narrow both in score and in weight, so that merging them hides little."""
    shares = np.arange(1, _STRATA) / _STRATA
    by_score = table.cut(np.sin(shares * np.pi / 2) ** 2)
    by_weight = table.total_below.searchsorted(shares * table.weight)
    cuts = np.sort(np.concatenate([[0, len(table)], by_score, by_weight]))
    return cuts[run_starts(table.total_below[cuts])]


def consistency_band(table: PooledTable, seed: int = 0, resamples: int = RESAMPLES) -> Band:
    """The pointwise band of the CORP curve, with outcomes drawn from the probabilities."""
    check_count(resamples, "resamples", 39, MAX_RESAMPLES)
    cuts = _strata_cuts(table)
    mean, _, count, total = chance_between(table, cuts)
    mean = mean.clip(table.score[cuts[:-1]], table.score[cuts[1:] - 1])  # undoes rounding
    count = count.round().clip(1, 1e15)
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
    cuts = bin_cuts(table, edges)
    mean, variance, count, _ = chance_between(table, cuts)
    if table.squares:
        count = np.minimum(count, effective_counts(table, cuts, mean)).round().clip(1)
        variance = mean * (1 - mean) / count
    # Cornish and Fisher's quantiles of the count, rounded to whole rows.
    centre = mean * count + (variance > 0) * (Z * Z - 1) * (1 - 2 * mean) / 6
    reach = Z * np.sqrt(variance) * count
    low, high = (ratio((centre + side * reach).round(), count) for side in (-1, 1))
    return Band(mean, np.minimum(low, mean).clip(0, 1), np.maximum(high, mean).clip(0, 1))
