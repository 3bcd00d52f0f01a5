"""The calibration line: a logistic regression of the outcome on the logit of the score."""

from __future__ import annotations

import math
from dataclasses import dataclass

from numpy.typing import ArrayLike

from caliblab.data.table import ScoreTable, score_table
from caliblab.metrics.logistic import fit_logistic


@dataclass(frozen=True)
class CalibrationLine:
    """A calibrated model has slope 1, and 0 for the other two.

    A slope under 1 means overconfidence. `in_the_large` is the intercept with the slope held at 1:
    it is negative where the probabilities run too high.
    """

    slope: float
    intercept: float
    in_the_large: float


def calibration_line_of(table: ScoreTable) -> CalibrationLine:
    shift = fit_logistic(table, "shift")
    if shift.separated:
        return CalibrationLine(math.nan, math.nan, math.nan)
    line = fit_logistic(table, "line")
    if line.separated or table.given.min() == table.given.max():
        return CalibrationLine(math.nan, math.nan, shift.c)
    return CalibrationLine(line.a, line.c, shift.c)


def calibration_line(
    y_true: ArrayLike,
    y_prob: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    logits: bool = False,
) -> CalibrationLine:
    """Logistic regression of the outcome on the logit of the probability.

    Slope and intercept are NaN if the score is constant or separates the classes; with one class,
    so is `in_the_large`.

    Parameters
    ----------
    y_true : array-like of shape (n,)
        The outcomes: 0 and 1, −1 and 1, or booleans.
    y_prob : array-like of shape (n,)
        The probability of the positive class.
    sample_weight : array-like of shape (n,), optional
        How many rows each row stands for.
    logits : bool, default False
        Whether `y_prob` holds log-odds.

    Returns
    -------
    CalibrationLine
        `slope`, `intercept`, and `in_the_large`, which is the intercept with the slope held at 1. A
        calibrated model has 1, 0 and 0, and a slope under 1 means overconfidence.

    References
    ----------
    Cox (1958), "Two further applications of a model for binary regression".

    Examples
    --------
    >>> round(calibration_line([1, 0, 0, 0, 1, 1, 0, 0], [0.5] * 4 + [0.9] * 4).slope, 6)
    0.5
    """
    return calibration_line_of(score_table(y_true, y_prob, sample_weight, logits=logits))
