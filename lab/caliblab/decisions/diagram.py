"""The Murphy diagram: cost across all cost ratios (Ehm, Gneiting, Jordan and Krüger, 2016)."""

from __future__ import annotations

from numpy.typing import ArrayLike

from caliblab.data.arrays import Floats
from caliblab.data.checks import as_thresholds
from caliblab.data.table import PooledTable, score_table
from caliblab.decisions.cost import cost_curve


def murphy_diagram_of(table: PooledTable, thresholds: Floats) -> Floats:
    return cost_curve(table, thresholds, thresholds, 1 - thresholds)


def murphy_diagram(
    y_true: ArrayLike,
    y_prob: ArrayLike,
    thresholds: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
) -> Floats:
    """Cost per 100 rows of flagging `p > t`, if a false positive costs t and a miss 1 − t.

    A model whose curve lies below another's is cheaper at any costs. The area under the curve is 50
    times the Brier score.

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
        The observed cost at each threshold.

    References
    ----------
    Ehm, Gneiting, Jordan and Krüger (2016), "Of quantiles and expectiles: consistent scoring
    functions, Choquet representations and forecast rankings".

    Examples
    --------
    >>> murphy_diagram([0, 1, 0, 1], [0.1, 0.4, 0.6, 0.9], [0.2, 0.5])
    array([ 5., 25.])
    """
    checked = as_thresholds(thresholds)
    table = score_table(y_true, y_prob, sample_weight).pooled()
    return murphy_diagram_of(table, checked)
