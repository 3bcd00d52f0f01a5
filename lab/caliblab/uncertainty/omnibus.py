"""A test of calibration that sees any shape of fault, and is sharp on the common ones.

A contrast h is a shape of fault, and Σ h(p)·(y − p) is the best statistic against it. Many are
tested, and their p-values are combined.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from caliblab.data.arrays import EPSILON, ROUNDS_TO_ZERO, Bools, Floats, Indices, ratio, sigmoid
from caliblab.data.checks import check_count
from caliblab.data.strata import strata_cuts, stratum_sums
from caliblab.data.table import PooledTable, ScoreTable, score_table
from caliblab.uncertainty.size import residual_span
from caliblab.variance.clusters import residuals_between
from caliblab.variance.sample_size import withheld_reason
from caliblab.variance.weights import unit_ratios

_PARTS = 32
_LARGEST_LOGIT = 7.0  # a few extreme scores must not make up the whole of a contrast
_MOST_STEPS = 30
_FEW_CLUSTERS = 200
# The Cauchy rule is exact far in the tail. At 5% it errs by up to a fifth if tests are correlated.
_CAUCHY_MARGIN = 1.2


@dataclass(frozen=True)
class CalibrationTest:
    """`statistic` is the range of the running sum of y − p, per row."""

    statistic: float
    p_value: float


class _Strata(NamedTuple):
    """If the scores are right, a stratum's residual is `unit` × (Binomial(rows, p) − rows·p)."""

    p: Floats
    rows: Floats
    unit: Floats

    @property
    def variance(self) -> Floats:
        return self.unit**2 * self.rows * self.p * (1 - self.p)


def _mean_scores(table: PooledTable, cuts: Indices) -> Floats:
    p = stratum_sums(table.total * table.score, cuts) / stratum_sums(table.total, cuts)
    return np.where((p > 0) & (p < 1), p.clip(1e-50), p.clip(ROUNDS_TO_ZERO, 1 - ROUNDS_TO_ZERO))


def _negative_weights(strata: ScoreTable, heavier: float) -> Floats:
    """What a negative row weighs in each stratum, if a positive is `heavier` times that."""
    if not strata.squares:
        return np.ones(len(strata))
    squares = strata.squares[0] / heavier**2 + strata.squares[1]
    return (squares / (strata.positive / heavier + strata.negative)).clip(1e-100)


def _contrasts(p: Floats, strata: _Strata) -> tuple[Floats, Floats]:
    """Shapes of fault over the strata, and the share of the test's level that each gets."""
    share = strata.variance / strata.variance.sum()
    logit = np.log(p / (1 - p)).clip(-_LARGEST_LOGIT, _LARGEST_LOGIT)
    slope = logit - share @ logit
    slope /= math.sqrt(share @ slope**2) or 1.0
    place = share.cumsum() - share / 2
    rank = (strata.rows.cumsum() - strata.rows / 2) / strata.rows.sum()
    waves = np.arange(2, 10)[:, None] * np.pi * (place + rank) / 2
    tails = 0.5 ** np.arange(1, 10)[:, None]
    families = (
        (0.20, np.ones((1, len(p)))),  # a shift
        (0.30, np.array([logit, 1 - 2 * p])),  # too extreme or timid; Spiegelhalter's contrast
        (0.10, np.array([slope + 1, slope - 1])),  # the rest of Cox's line
        (0.09, np.array([slope**2 - (share @ slope**3) * slope - 1])),  # a bend
        (0.22, np.vstack([np.cos(waves), np.sin(waves)])),  # as in Neyman's smooth test
        (0.07, np.vstack([place < tails, place > 1 - tails])),  # the lowest or highest scores
        (0.02, np.eye(len(p))),  # one stratum
    )
    contrasts = np.vstack([shapes for _, shapes in families])
    levels = np.array([level / len(shapes) for level, shapes in families for _ in shapes])
    kept = np.abs(contrasts).max(axis=1) > 1e-6
    return contrasts[kept], levels[kept] / levels[kept].sum()


def _deviance(strata: _Strata, steps: Floats, excess: Floats) -> Floats:
    """−2 ln of the likelihood ratio, for each excess of events that count by a row of `steps`.

    Its root is close to normal even for rare events, as the excess over its standard error is not.
    Newton's method finds the tilt of the log-odds that expects the excess; any other gives less.
    """
    p, rows, _ = strata
    logit, longest = np.log(p / (1 - p)), np.abs(steps).max(axis=1)
    tilt, low, high = np.zeros(len(steps)), np.zeros(len(steps)), np.full(len(steps), np.inf)
    for _ in range(_MOST_STEPS):
        tilted = sigmoid(logit + tilt[:, None] * steps)
        short = excess - (steps * (tilted - p)) @ rows
        curvature = (steps**2 * tilted * (1 - tilted)) @ rows
        # A step is held to what may about double the tilt, as rare events make it overshoot.
        newton = short / np.maximum(curvature, np.abs(short) / (tilt + 3 / longest) + 1e-300)
        if (newton * short < 1e-4).all():
            break
        low, high = np.where(short >= 0, tilt, low), np.where(short < 0, tilt, high)
        tilt += newton
        tilt = np.where((low <= tilt) & (tilt <= high), tilt, (low + high) / 2)
    moves = tilt[:, None] * steps
    cumulant = np.logaddexp(np.log1p(-p), np.log(p) + moves) - p * moves
    deviance: Floats = 2 * np.maximum(tilt * excess - cumulant @ rows, 0)
    return deviance


def _cluster_effects(table: PooledTable, sums: Floats, alone: Floats, broad: Bools) -> Floats:
    """How many times clusters multiply the variance of contrasts, given their sums by cluster.

    The sums are not centred, so that a few clusters cannot make a large statistic by chance.
    """
    variance, excess = (sums**2).sum(axis=1), np.abs(sums.sum(axis=1))
    if sums.shape[1] <= _FEW_CLUSTERS and not withheld_reason(table):
        # The wild cluster bootstrap flips the sums' signs, which gives lighter tails than normal.
        coins = _Strata(*np.outer([0.5, 1, 1], np.ones(sums.shape[1])))
        broad = broad & (excess**2 > variance)
        sizes = np.abs(sums[broad])
        half_step = variance[broad] / sizes.sum(axis=1)
        flipped = _deviance(coins, 2 * sizes, excess[broad] - half_step)
        variance[broad] = np.fmin(variance[broad], ratio(excess[broad] ** 2, flipped))
    return ratio(variance, alone)


def _cauchy_combination(p_values: Floats, levels: Floats) -> float:
    """Liu and Xie (2020). A p-value near 1 is held back from cancelling a small one."""
    statistic = levels @ (1 / np.tan(np.pi * p_values.clip(1e-300, 0.9)))
    return min(1.0, _CAUCHY_MARGIN * math.atan2(1, statistic) / math.pi)


def _p_value(table: PooledTable, cuts: Indices, heavier: float) -> float:
    merged, score = table.merged(cuts[:-1]), _mean_scores(table, cuts)
    # Where a negative stands for ten, the rows at hand are positive at ten times the score's odds.
    weight, mixed = _negative_weights(merged, heavier), score + heavier * (1 - score)
    rows = (merged.positive / heavier + merged.negative) / weight
    strata = _Strata((score / mixed).clip(max=1 - EPSILON), rows, weight * mixed)
    contrasts, levels = _contrasts(score, strata)
    excess = contrasts @ stratum_sums(table.residuals, cuts)

    # Heavy rows and clusters make the rows worth fewer, by Rao and Scott's design effect.
    errors = np.array([(1 - score) ** 2, score**2])
    even = contrasts**2 @ (weight * (errors * [heavier * merged.positive, merged.negative]).sum(0))
    effect = np.fmax(ratio(contrasts**2 @ (errors * merged.squared_weights).sum(0), even), 1)
    if table.clusters:
        sums = contrasts @ residuals_between(table.clusters, cuts, score).T
        broad = np.abs(contrasts).min(axis=1) > 0  # these rest on all events, not on a few
        effect = np.fmax(effect, _cluster_effects(table, sums, even, broad))

    # Events come whole, so half of an average one is taken off: the correction for continuity.
    steps = np.where(excess < 0, -1, 1)[:, None] * contrasts * strata.unit
    step = (np.abs(steps) @ strata.variance) / ((steps != 0) @ strata.variance)
    deviance = _deviance(strata, steps, np.maximum(np.abs(excess) - effect * step / 2, 0)) / effect
    p_values = np.array([math.erfc(math.sqrt(value / 2)) for value in deviance.tolist()])
    return _cauchy_combination(p_values, levels)


def calibration_test_of(table: PooledTable) -> CalibrationTest:
    cuts = strata_cuts(table, _PARTS)
    p_value = max(_p_value(table, cuts, heavier) for heavier in set(unit_ratios(table)))
    return CalibrationTest(residual_span(table) / table.weight, p_value)


def calibration_test(
    y_true: ArrayLike,
    y_prob: ArrayLike,
    *,
    seed: int = 0,
    sample_weight: ArrayLike | None = None,
    weights_are_counts: bool = False,
    cluster: ArrayLike | None = None,
) -> CalibrationTest:
    """Test the hypothesis that each outcome is drawn from its probability.

    Rows are independent unless they share a `cluster`. Nothing is random, so `seed` has no effect.

    >>> calibration_test([1] * 50 + [0] * 50, [0.2] * 100).p_value < 1e-6
    True
    """
    check_count(seed, "seed", 0, 2**32 - 1)
    importance = not weights_are_counts
    table = score_table(y_true, y_prob, sample_weight, importance=importance, cluster=cluster)
    return calibration_test_of(table.pooled())
