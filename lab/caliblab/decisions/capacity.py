"""The threshold for a fixed capacity, such as "we can review 5%"."""

from __future__ import annotations

import math
from dataclasses import dataclass

from numpy.typing import ArrayLike

from caliblab.data.checks import check_range
from caliblab.data.table import PooledTable, score_table

_SLACK = 1e-13  # lets 29% of 100 rows be 29 rows, although 0.29 * 100 is a little less


@dataclass(frozen=True)
class Capacity:
    """Flag the scores at or above `threshold`: a logit if logits were given, NaN if none fits."""

    threshold: float
    flagged: float
    share_flagged: float
    true_positives: float
    precision: float
    recall: float


def capacity_of(table: PooledTable, share: float) -> Capacity:
    check_range(share, "share", 0, 1)
    below = table.total_below
    start = (
        int(below.searchsorted(below[-1] * (1 - float(share) - _SLACK))) if share else len(table)
    )
    sums = table.between(start, len(table))
    flagged, hits = float(sums.total), float(sums.positive)
    return Capacity(
        float(table.given[start]) if flagged else math.nan,
        flagged,
        flagged / float(below[-1]),
        hits,
        min(1.0, hits / flagged) if flagged else math.nan,
        hits / float(table.positive_below[-1]) if table.positives else math.nan,
    )


def capacity_threshold(
    y_true: ArrayLike,
    y_prob: ArrayLike,
    share: float,
    *,
    sample_weight: ArrayLike | None = None,
    logits: bool = False,
) -> Capacity:
    """Flag as many of the highest scores as fit in `share` of the rows, never splitting a tie.

    Parameters
    ----------
    y_true : array-like of shape (n,)
        The outcomes: 0 and 1, −1 and 1, or booleans.
    y_prob : array-like of shape (n,)
        The probability of the positive class.
    share : float
        The largest share of the rows that may be flagged, from 0 to 1.
    sample_weight : array-like of shape (n,), optional
        How many rows each row stands for.
    logits : bool, default False
        Whether `y_prob` holds log-odds.

    Returns
    -------
    Capacity
        Flag the scores at or above its `threshold`, which is NaN if no row fits. It also has
        `flagged`, `share_flagged`, `true_positives`, `precision` and `recall`.

    Examples
    --------
    >>> capacity_threshold([0, 1, 0, 1], [0.1, 0.6, 0.6, 0.9], 0.5).flagged
    1.0
    """
    return capacity_of(score_table(y_true, y_prob, sample_weight, logits=logits).pooled(), share)
