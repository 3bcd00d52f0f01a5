"""A test of calibration that needs no bins and sees any shape of error."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from caliblab.arrays import dot
from caliblab.checks import check_count
from caliblab.table import PooledTable, score_table
from caliblab.uncertainty.weights import class_units, null_variance

_FEW_SCORES = 50
_DRAWS = 1_999


@dataclass(frozen=True)
class CalibrationTest:
    """`statistic` is the range of the running sum of y − p, per row."""

    statistic: float
    p_value: float


def residual_span(table: PooledTable) -> float:
    """The largest excess or shortfall of events over any range of scores."""
    walk = np.cumsum(table.residuals)
    return float(walk.max(initial=0) - walk.min(initial=0))


def _brownian_tail(x: float) -> float:
    """The chance that a standard Brownian motion on [0, 1] spans more than x."""
    if x < 0.4:
        return 1.0
    terms = ((-1) ** (k - 1) * k * math.erfc(k * x / math.sqrt(2)) for k in range(1, 24))
    return min(1.0, 4 * sum(terms))


def _normal_score(span: float, variance: float, step: float) -> float:
    """The normal deviate that is as rare as `span` is for a Poisson sum of such steps."""
    x = span * step / variance
    if x < 1e-4:
        return span / math.sqrt(variance)
    x = min(x, 1e200)  # a variance near the smallest float would overflow it
    return math.sqrt(2 * span / step * ((1 + 1 / x) * math.log1p(x) - 1))


def _tail_bound(table: PooledTable, span: float) -> float:
    """Brownian motion's tail, made heavier in each direction in which rare outcomes push it."""
    variance = null_variance(table)
    whole = float(variance.sum())
    if not whole:
        return float(span == 0)
    skew = 1 - 2 * table.score
    if table.squares:
        lumps = np.add(*table.squares) / table.total
        skew *= np.maximum(lumps, np.where(skew > 0, *class_units(table)))
    middle = int(table.cut(0.5))
    sides = slice(middle), slice(middle, None)
    steps = (math.sqrt(dot(variance[side] * skew[side], skew[side]) / whole) for side in sides)
    return sum(_brownian_tail(_normal_score(span, whole, step)) for step in steps) / 2


def _simulated_tail(table: PooledTable, span: float, seed: int) -> float:
    counts = table.total.astype(np.int64)
    drawn = np.random.default_rng(seed).binomial(counts, table.score, (_DRAWS, len(table)))
    walks = np.cumsum(drawn - table.total * table.score, axis=1)
    spans = walks.max(axis=1, initial=0) - walks.min(axis=1, initial=0)
    share = float(np.count_nonzero(spans >= span * (1 - 1e-9)) + 1) / (_DRAWS + 1)
    # Two standard errors are added, so that a lucky seed does not make a finding.
    return min(1.0, share + 2 * math.sqrt(share * (1 - share) / _DRAWS))


def calibration_test_of(table: PooledTable, seed: int | None = 0) -> CalibrationTest:
    """The test of a pooled table. Without a seed it never simulates, and errs on the safe side."""
    span = residual_span(table)
    p_value = _tail_bound(table, span)
    # A walk of few steps spans much less than Brownian motion, so it is worth simulating.
    coarse = len(table) <= _FEW_SCORES and not table.squares and table.weight < 2**53
    if seed is not None and coarse and p_value > 1 / _DRAWS and not (table.total % 1).any():
        p_value = _simulated_tail(table, span, seed)
    return CalibrationTest(span / table.weight, p_value)


def calibration_test(
    y_true: ArrayLike,
    y_prob: ArrayLike,
    *,
    seed: int = 0,
    sample_weight: ArrayLike | None = None,
    weights_are_counts: bool = False,
) -> CalibrationTest:
    """Kuiper's test of the hypothesis that each outcome is drawn from its probability.

    The seed matters only with few distinct scores, where the null distribution is simulated.

    >>> calibration_test([1] * 50 + [0] * 50, [0.2] * 100).p_value < 1e-6
    True
    """
    check_count(seed, "seed", 0, 2**32 - 1)
    table = score_table(y_true, y_prob, sample_weight, importance=not weights_are_counts)
    return calibration_test_of(table.pooled(), seed)
