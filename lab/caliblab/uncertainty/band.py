"""Consistency bands: where a reliability diagram would lie if the probabilities were right."""

from dataclasses import dataclass

import numpy as np

from caliblab.data.arrays import Floats, ratio
from caliblab.data.checks import check_count
from caliblab.data.strata import strata_cuts
from caliblab.data.table import PooledTable
from caliblab.metrics.binned import bin_cuts
from caliblab.metrics.pava import isotonic_fit
from caliblab.uncertainty.bins import MOST_TRIALS, chance_between, design_effects, effective_counts
from caliblab.uncertainty.interval import Z

_PER_TAIL = 40  # one resample in this many lies beyond each end of a 95% band
RESAMPLES = 199  # with the data they make 200, so each end is exactly the fifth from its side
MAX_RESAMPLES = 10_000  # bounds the memory
_PARTS = 128  # set by hand; the band is tested against one that resamples every row


@dataclass(frozen=True, eq=False)
class Band:
    """At each score, 95% of a calibrated model's diagrams lie between `low` and `high`."""

    score: Floats
    low: Floats
    high: Floats


def consistency_band(table: PooledTable, seed: int = 0, resamples: int = RESAMPLES) -> Band:
    """The pointwise band of the CORP curve, with outcomes drawn from the probabilities."""
    check_count(resamples, "resamples", _PER_TAIL - 1, MAX_RESAMPLES)
    cuts = strata_cuts(table, _PARTS)
    mean, _, count, total = chance_between(table, cuts, design_effects(table, cuts)[0])
    mean = mean.clip(table.score[cuts[:-1]], table.score[cuts[1:] - 1])  # undoes rounding
    count = count.round().clip(1, MOST_TRIALS)
    rng = np.random.default_rng(seed)
    rates = rng.binomial(count.astype(np.int64), mean, (resamples, len(mean))) / count
    low, high = _isotonic_range(rates, total)
    if table.clusters:
        # A cluster moves many strata at once, which the draws above leave out. So the wild cluster
        # bootstrap also flips the sign of each cluster's residuals, and the wider band is taken.
        residuals = table.clusters.residuals_between(cuts, mean)
        signs = rng.choice([-1.0, 1.0], (resamples, len(residuals)))
        wild = _isotonic_range(mean + signs @ residuals / total, total).clip(0, 1)
        low, high = np.minimum(low, wild[0]), np.maximum(high, wild[1])
    return Band(mean, low, high)


def _isotonic_range(rates: Floats, total: Floats) -> Floats:
    """The ends of the central 95% of the isotonic fits to resamples of the strata's rates."""
    # Each resample is lifted clear of the one before, so that one pass of PAVA fits them all.
    lift = (1 + np.ptp(rates)) * np.arange(len(rates))[:, None] - rates.min()
    fitted = isotonic_fit((rates + lift).ravel(), np.tile(total, len(rates)))
    curves = np.sort(fitted.reshape(rates.shape) - lift, axis=0)
    outside = (len(rates) + 1) // _PER_TAIL
    return curves[[outside - 1, -outside]]


def bin_band(table: PooledTable, edges: Floats) -> Band:
    """The band of each bin's observed rate, at its mean probability; NaN for an empty bin."""
    cuts = bin_cuts(table, edges)
    effect = design_effects(table, cuts)[1]
    mean, variance, count, _ = chance_between(table, cuts, effect)
    if table.squares or table.clusters:
        count = np.minimum(count, effective_counts(table, cuts, mean) / effect).round().clip(1)
        variance = mean * (1 - mean) / count
    # Cornish and Fisher's quantiles of the count, rounded to whole rows.
    skew = np.where(variance > 0, (Z * Z - 1) * (1 - 2 * mean) / 6, 0)
    centre = mean * count + skew
    margin = Z * np.sqrt(variance) * count
    low, high = (ratio((centre + side * margin).round(), count) for side in (-1, 1))
    return Band(mean, np.minimum(low, mean).clip(0, 1), np.maximum(high, mean).clip(0, 1))
