"""A test of calibration that needs no bins and sees any shape of error."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from caliblab.table import PooledTable, score_table
from caliblab.uncertainty.weights import variance_below


@dataclass(frozen=True)
class CalibrationTest:
    """`statistic` is the range of the running sum of y − p, per row."""

    statistic: float
    p_value: float


def _brownian_tail(x: float) -> float:
    """The chance that a standard Brownian motion on [0, 1] spans more than x."""
    if x < 0.4:
        return 1.0
    terms = ((-1) ** (k - 1) * k * math.erfc(k * x / math.sqrt(2)) for k in range(1, 24))
    return min(1.0, 4 * sum(terms))


def calibration_test_of(table: PooledTable, seed: int = 0) -> CalibrationTest:
    span = float(np.ptp(table.positive_below - table.expected_below))
    variance = float(variance_below(table)[-1])
    p_value = _brownian_tail(span / math.sqrt(variance)) if variance else float(span == 0)
    return CalibrationTest(span / table.weight, p_value)


def calibration_test(
    y_true: ArrayLike,
    y_prob: ArrayLike,
    *,
    seed: int = 0,
    sample_weight: ArrayLike | None = None,
    weights_are_counts: bool = False,
) -> CalibrationTest:
    """Kuiper's test of the hypothesis that each outcome is drawn from its probability."""
    table = score_table(y_true, y_prob, sample_weight, importance=not weights_are_counts)
    return calibration_test_of(table.pooled(), seed)
