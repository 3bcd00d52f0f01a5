"""How far the probabilities lie from the true rates, once noise is taken out.

The size is G, the mean of |true rate − p| over the rows. Cut the scores into bins. Bin b adds g_b
to the mean of y − p, and is seen with independent normal noise of standard deviation s_b. If no
fault changes sign within a bin, G = Σ|g_b|; otherwise G is larger. What is seen is the ECE,
S = Σ|g_b + noise|.

Write m(g, s) for the mean of |g + s·N(0, 1)|, which is that of the folded normal distribution
(Leone, Nelson and Nottingham, 1961), and N for Σs_b. Then E[S] = Σ m(|g_b|, s_b), and:

1. E[S] ≥ m(G, N), because m is convex and scales with its arguments, so that it is subadditive.
   The two are equal where the fault is spread like the noise, with |g_b| in proportion to s_b.
2. E[S] ≤ G + m(0, N), by the triangle inequality. It is closest where one bin has all the fault.
3. Var S ≤ Σs_b², because Var|X| ≤ Var X. S is a sum over bins, so it is about normal, and E[S] lies
   within a margin of Z·√Σs_b² of it at least 95% of the time.

The estimate solves S = m(G, N), by the method of moments. The interval holds every G that 1 to 3
allow for some shape of fault, so it is conservative for all others.

Two more lower bounds on G need no bins, and are less noisy for the faults that they suit:

4. G ≥ |mean of (true rate − p)|. The mean of y − p estimates that without bias.
5. G ≥ the same over any one range of scores, and so G ≥ the span of the running sum of
   (true rate − p). Noise adds to the span that is seen at most its own span, whose mean is √(8/π)
   standard errors (Feller, 1951).
"""

import math

import numpy as np

from caliblab.data.arrays import Floats, Indices, dot, run_starts
from caliblab.data.memo import memo
from caliblab.data.table import PooledTable
from caliblab.uncertainty.bins import design_effects, rates_between
from caliblab.uncertainty.interval import Interval, Z
from caliblab.variance.clusters import cluster_factors, residual_effect
from caliblab.variance.sample_size import class_sizes, withheld_reason
from caliblab.variance.weights import variance_below

_FEWEST_BINS, _MOST_BINS = 3, 40  # set by hand
_ONE_SIDED_Z = 1.645  # the 95% point of the standard normal
_FOUR_IN_FIVE = 0.842  # its 80% point, for the usual power of a study
_NEWTON_STEPS = 30  # far more than `_unfolded` needs


def residual_span(table: PooledTable) -> float:
    """The largest excess or shortfall of events over any range of scores."""
    walk = np.cumsum(table.residuals)
    return float(walk.max(initial=0) - walk.min(initial=0))


def chance_error(table: PooledTable) -> float:
    """The standard error of the observed rate, if the probabilities are right."""
    return math.sqrt(variance_below(table)[-1] * residual_effect(table)) / table.weight


def folded_mean(gap: float, noise: float) -> float:
    """m(g, s): the mean of |gap + noise·N(0, 1)|."""
    if not noise:
        return abs(gap)
    x = gap / noise / math.sqrt(2)
    return gap * math.erf(x) + noise * math.sqrt(2 / math.pi) * math.exp(-x * x)


def _unfolded(seen: float, noise: float) -> float:
    """The gap whose `folded_mean` is `seen`; 0 if noise alone is enough."""
    if seen <= folded_mean(0, noise):
        return 0.0
    gap = seen
    for _ in range(_NEWTON_STEPS if noise else 0):  # on a convex function, they cannot overshoot
        gap -= (folded_mean(gap, noise) - seen) / math.erf(gap / noise / math.sqrt(2))
    return gap


def _cuts(table: PooledTable) -> Indices:
    """Bins that share out both the rows and their noise.

    What k bins hide of a smooth fault falls as 1/k, and their noise grows as √(k / events). The sum
    of the two is least where k grows as the cube root of the events.
    """
    events = min(class_sizes(table)) / residual_effect(table)
    bins = min(max(round(events ** (1 / 3)), _FEWEST_BINS), _MOST_BINS)
    variance = variance_below(table)
    progress = table.total_below / table.weight + variance / (variance[-1] or 1.0)
    inner = progress.searchsorted(np.arange(1, bins) / bins * progress[-1])
    cuts = np.concatenate([[0], inner, [len(table)]])
    return cuts[run_starts(cuts)]


def _noise_and_margin(table: PooledTable, cuts: Indices, gaps: Floats) -> tuple[float, float]:
    """N, and the margin of step 3. `gaps` holds each bin's g_b as it is seen."""
    rate, rows = rates_between(table, cuts)
    effect, interval_effect = design_effects(table, cuts)
    # Jeffreys' half row of each class gives some noise to a bin whose outcomes all agree.
    rate = (rate * rows / effect + 0.5) / (rows / effect + 1)
    share = np.diff(table.total_below[cuts]) / table.weight
    errors = np.nan_to_num(np.sqrt(rate * (1 - rate) / rows)) * share
    variance = dot(errors**2, interval_effect)
    if table.clusters:
        # A cluster moves several bins at once. S is the mean of ±(y − p), with the sign of the
        # row's bin, so the design effect of that mean serves. That of step 4 must be met as well.
        sign, seen = np.sign(gaps).repeat(np.diff(cuts)), float(np.abs(gaps).sum())
        of_seen = cluster_factors(table, sign * (1 - table.score), -sign * table.score, seen)
        variance = max(
            variance, dot(errors, errors) * max(of_seen.variance, residual_effect(table))
        )
    return dot(errors, np.sqrt(effect)), Z * math.sqrt(variance)


def likely_bound(table: PooledTable) -> float:
    """The upper end that the size's interval would stay under in four samples out of five.

    `table` holds the events that its scores expect. With no fault, S is about normal, with the mean
    m(0, N) and the variance (1 − 2/π)·Σs_b².
    """
    cuts = _cuts(table)
    noise, margin = _noise_and_margin(table, cuts, np.zeros(len(cuts) - 1))
    seen = folded_mean(0, noise) + _FOUR_IN_FIVE * math.sqrt(1 - 2 / math.pi) * margin / Z
    return max(_unfolded(seen + margin, noise), _unfolded(seen, noise) + margin)


@memo
def miscalibration_size(table: PooledTable) -> Interval:
    """The mean absolute gap between probability and true rate, as a probability (0.01 a point)."""
    cuts = _cuts(table)
    sums = table.between(cuts[:-1], cuts[1:])
    gaps = (sums.positive - sums.expected) / table.weight
    seen, mean_error = float(np.abs(gaps).sum()), abs(float(gaps.sum()))
    noise, margin = _noise_and_margin(table, cuts, gaps)

    by_span = residual_span(table) / table.weight - math.sqrt(8 / math.pi) * chance_error(table)
    estimate = max(_unfolded(seen, noise), by_span)
    if mean_error > _ONE_SIDED_Z * margin / Z:  # noise alone must not lift an estimate of 0
        estimate = max(estimate, mean_error)
    if withheld_reason(table):
        return Interval(estimate)
    low = max(seen - folded_mean(0, noise), mean_error) - margin
    high = max(_unfolded(seen + margin, noise), estimate + margin)
    return Interval(estimate, low, high).clipped(0, 1)
