"""Decision curves (Vickers and Elkin, 2006)."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from caliblab.data.arrays import Floats, ratio
from caliblab.data.checks import as_thresholds
from caliblab.data.table import PooledTable, score_table


def _benefit(hits: Floats | float, false_alarms: Floats | float, thresholds: Floats) -> Floats:
    return hits - false_alarms * np.where(thresholds < 1, ratio(thresholds, 1 - thresholds), np.nan)


def net_benefit_of(table: PooledTable, thresholds: Floats) -> Floats:
    flagged = table.at_or_above(thresholds)
    false_positives = flagged.total - flagged.positive
    return _benefit(flagged.positive / table.weight, false_positives / table.weight, thresholds)


def treat_all(prevalence: float, thresholds: Floats) -> Floats:
    """The net benefit of flagging every row. That of flagging none is 0."""
    return _benefit(prevalence, 1 - prevalence, thresholds)


def net_benefit(
    y_true: ArrayLike,
    y_prob: ArrayLike,
    thresholds: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
) -> Floats:
    """The decision curve: the net benefit of flagging `p ≥ t`, at each threshold t.

    Parameters
    ----------
    y_true : array-like of shape (n,)
        The outcomes: 0 and 1, −1 and 1, or booleans.
    y_prob : array-like of shape (n,)
        The probability of the positive class.
    thresholds : array-like of shape (k,)
        The thresholds t, from 0 to 1.
    sample_weight : array-like of shape (n,), optional
        How many rows each row stands for.

    Returns
    -------
    ndarray of shape (k,)
        `(TP − FP · t / (1 − t)) / n` at each threshold t. NaN at t = 1.

    References
    ----------
    Vickers and Elkin (2006), "Decision curve analysis: a novel method for evaluating prediction
    models".

    Examples
    --------
    >>> net_benefit([0, 1, 0, 1], [0.1, 0.4, 0.6, 0.9], [0.2, 0.5])
    array([0.4375, 0.    ])
    """
    checked = as_thresholds(thresholds)
    table = score_table(y_true, y_prob, sample_weight).pooled()
    return net_benefit_of(table, checked)
