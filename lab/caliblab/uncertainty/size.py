"""How far the probabilities lie from the true rates, once noise is taken out."""

import math

import numpy as np

from caliblab.data.arrays import Indices, dot, run_starts
from caliblab.data.memo import memo
from caliblab.data.table import PooledTable
from caliblab.uncertainty.bins import design_effects, rates_between
from caliblab.uncertainty.interval import Interval, Z
from caliblab.variance.clusters import cluster_factors, residual_effect
from caliblab.variance.sample_size import class_sizes, withheld_reason
from caliblab.variance.weights import variance_below

_MAX_BINS = 40
_CLEARLY = 1.645 / Z  # of a 95% interval's reach: the one-sided 5% level


def residual_span(table: PooledTable) -> float:
    """The largest excess or shortfall of events over any range of scores."""
    walk = np.cumsum(table.residuals)
    return float(walk.max(initial=0) - walk.min(initial=0))


def chance_error(table: PooledTable) -> float:
    """The standard error of the observed rate, if the probabilities are right."""
    return math.sqrt(variance_below(table)[-1] * residual_effect(table)) / table.weight


def _cuts(table: PooledTable) -> Indices:
    """Bins that grow in number with the events, and share out both the rows and their noise."""
    events = min(class_sizes(table)) / residual_effect(table)
    bins = min(max(round(events ** (1 / 3)), 3), _MAX_BINS)
    variance = variance_below(table)
    progress = table.total_below / table.weight + variance / (variance[-1] or 1.0)
    inner = progress.searchsorted(np.arange(1, bins) / bins * progress[-1])
    cuts = np.concatenate([[0], inner, [len(table)]])
    return cuts[run_starts(cuts.astype(np.float64))]


def _without_noise(seen: float, noise: float) -> float:
    """The gap g at which |g + noise·N(0, 1)| averages `seen`; 0 if noise alone is enough."""
    if seen <= noise * math.sqrt(2 / math.pi):
        return 0.0
    if seen >= 40 * noise:
        return seen
    gap = seen
    for _ in range(30):  # Newton's steps fall steadily onto the root of a convex function
        x = gap / noise / math.sqrt(2)
        slope = math.erf(x)
        gap -= (gap * slope + noise * math.sqrt(2 / math.pi) * math.exp(-x * x) - seen) / slope
    return gap


@memo
def miscalibration_size(table: PooledTable) -> Interval:
    """The mean absolute gap between probability and true rate, as a probability (0.01 a point).

    Noise inflates the gaps that bins show. It adds least where the true gap is spread like the
    noise, which gives the upper end, and at most its own mean, which gives the lower end.
    """
    cuts = _cuts(table)
    sums = table.between(cuts[:-1], cuts[1:])
    seen = float(np.abs(sums.positive - sums.expected).sum()) / table.weight
    rate, count = rates_between(table, cuts)
    effect, allowed = design_effects(table, cuts)
    rate = (rate * count / effect + 0.5) / (count / effect + 1)
    errors = np.nan_to_num(np.sqrt(rate * (1 - rate) / count)) * sums.total / table.weight
    noise, reach = dot(errors, np.sqrt(effect)), Z * math.sqrt(dot(errors**2, allowed))
    if table.clusters:  # a cluster moves the gaps of several bins at once
        signs = np.sign(sums.positive - sums.expected).repeat(np.diff(cuts))
        signed = cluster_factors(table, signs * (1 - table.score), -signs * table.score, seen)[0]
        reach = max(reach, Z * math.sqrt(dot(errors, errors) * max(signed, residual_effect(table))))
    # A fault in a narrow range can drown in the other bins' noise, yet show in the running sum.
    chance_span = math.sqrt(8 / math.pi) * chance_error(table)
    estimate = max(_without_noise(seen, noise), residual_span(table) / table.weight - chance_span)
    # No average gap is under the mean error, which noise does not inflate.
    mean_error = abs(float(table.residuals.sum())) / table.weight
    if mean_error > _CLEARLY * reach:
        estimate = max(estimate, mean_error)
    if withheld_reason(table):
        return Interval(estimate)
    low = max(seen - noise * math.sqrt(2 / math.pi), mean_error) - reach
    high = max(_without_noise(seen + reach, noise), estimate + reach)
    return Interval(estimate, low, high).clipped(0, 1)
