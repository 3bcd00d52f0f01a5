"""The validation table of a paper: calibration, accuracy and net benefit, each with an interval."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from caliblab.data.checks import check_range
from caliblab.data.memo import memo
from caliblab.data.notebook import Tabular
from caliblab.data.table import PooledTable, score_table
from caliblab.metrics.scores import squared_errors
from caliblab.uncertainty.categories import range_interval
from caliblab.uncertainty.curve_errors import curve_errors
from caliblab.uncertainty.interval import Interval
from caliblab.uncertainty.line import intercept_interval, oe_interval, slope_interval
from caliblab.uncertainty.means import auc_interval, mean_interval
from caliblab.variance.sample_size import withheld_reason


@dataclass(frozen=True)
class Validation(Tabular):
    """`rows` and `events` are counted whatever their importance, and the rest is weighted.

    `calibration_intercept` holds the slope at 1. `net_benefit` is at `threshold`, and NaN without
    one. With too few events, `withheld` says why the intervals' ends are NaN.
    """

    rows: float
    events: float
    oe_ratio: Interval
    calibration_intercept: Interval
    calibration_slope: Interval
    ici: Interval
    e50: Interval
    e90: Interval
    brier: Interval
    scaled_brier: Interval
    auc: Interval
    net_benefit: Interval
    threshold: float
    withheld: str


def _scaled_brier(table: PooledTable, brier: float) -> Interval:
    """1 − Brier / π(1 − π), through the ratio's influence."""
    if not (table.positives and table.negatives):
        return Interval(math.nan)
    rate = table.prevalence
    chance, (if_positive, if_negative) = rate * (1 - rate), squared_errors(table)
    share = brier / chance
    return mean_interval(
        table,
        1 - share - (if_positive - share * (1 - rate) ** 2) / chance,
        1 - share - (if_negative - share * rate**2) / chance,
    ).clipped(-math.inf, 1)


def net_benefit_interval(table: PooledTable, threshold: float) -> Interval:
    if not threshold < 1:
        return Interval(math.nan)
    treated_from = int(table.cut(threshold, flag_ties=True))
    values = np.array([[1, 0], [-threshold / (1 - threshold), 0]])
    return range_interval(table, treated_from, len(table), values)


@memo
def threshold_free(table: PooledTable) -> dict[str, Interval]:
    """The slow part of a `Validation`, which is all but the net benefit."""
    brier = mean_interval(table, *squared_errors(table)).clipped(0, 1)
    return {
        "oe_ratio": oe_interval(table),
        "calibration_intercept": intercept_interval(table),
        "calibration_slope": slope_interval(table),
        **dict(zip(("ici", "e50", "e90"), curve_errors(table), strict=True)),
        "brier": brier,
        "scaled_brier": _scaled_brier(table, brier.estimate),
        "auc": auc_interval(table),
    }


def validation_of(table: PooledTable, rows: float, events: float, threshold: float) -> Validation:
    return Validation(
        rows,
        events,
        **threshold_free(table),
        net_benefit=net_benefit_interval(table, threshold),
        threshold=threshold,
        withheld=withheld_reason(table),
    )


def validate(
    y_true: ArrayLike,
    y_prob: ArrayLike,
    *,
    threshold: float | None = None,
    sample_weight: ArrayLike | None = None,
    weights_are_counts: bool = False,
    cluster: ArrayLike | None = None,
    logits: bool = False,
) -> Validation:
    """The validation table of a paper, with 95% intervals.

    Parameters
    ----------
    y_true : array-like of shape (n,)
        The outcomes: 0 and 1, −1 and 1, or booleans.
    y_prob : array-like of shape (n,)
        The probability of the positive class.
    threshold : float, optional
        Net benefit treats the rows with `y_prob >= threshold`. Without one it is NaN.
    sample_weight : array-like of shape (n,), optional
        Each row's importance or, with `weights_are_counts`, how many rows it stands for.
    weights_are_counts : bool, default False
        Whether a weight of 5 means five independent rows.
    cluster : array-like of shape (n,), optional
        An identifier for each row. Rows that share one may depend on each other.
    logits : bool, default False
        Whether `y_prob` holds log-odds.

    Returns
    -------
    Validation
        `rows` and `events`, and an interval for each of `oe_ratio`, `calibration_intercept`,
        `calibration_slope`, `ici`, `e50`, `e90`, `brier`, `scaled_brier`, `auc` and `net_benefit`.
        With too few events the ends are NaN, and `withheld` says why.

    References
    ----------
    Van Calster and others (2019), "Calibration: the Achilles heel of predictive analytics".

    Austin and Steyerberg (2019), "The Integrated Calibration Index (ICI) and related metrics for
    quantifying the calibration of logistic regression models".

    Examples
    --------
    >>> found = validate([1, 0, 0, 0, 1, 1, 0, 0] * 50, ([0.5] * 4 + [0.9] * 4) * 50)
    >>> round(found.oe_ratio.estimate, 3), round(found.calibration_slope.estimate, 3)
    (0.536, 0.5)
    """
    if threshold is not None:
        check_range(threshold, "threshold", 0, 1)
    importance = not weights_are_counts
    table = score_table(
        y_true, y_prob, sample_weight, logits=logits, importance=importance, cluster=cluster
    )
    counts = table.weight, table.positives
    if table.squares:
        counts = len(table), int(np.count_nonzero(table.positive))
    return validation_of(table.pooled(), *counts, math.nan if threshold is None else threshold)
