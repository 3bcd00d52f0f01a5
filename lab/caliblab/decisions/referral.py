"""Send the rows in a band of scores to a person, and decide the rest."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from caliblab.data.arrays import ratio
from caliblab.data.table import PooledTable, score_table
from caliblab.decisions.cost import cost_threshold
from caliblab.metrics.ambiguity import band_edges


@dataclass(frozen=True)
class Referral:
    """Scores below the band are called negative, and those above it positive.

    Counts are in rows, or weight. `error_rate` and `cost` (per 100) are over the decided rows, and
    NaN if there are none. The `unaided` pair is for deciding every row at the band's centre.
    """

    low: float
    high: float
    referred: float
    decided: float
    false_positives: float
    false_negatives: float
    error_rate: float
    cost: float
    unaided_error_rate: float
    unaided_cost: float


def referral_of(
    table: PooledTable,
    delta: float,
    center: float,
    cost_fp: float,
    cost_fn: float,
    *,
    flag_ties: bool = False,
) -> Referral:
    """With `flag_ties`, the unaided rule calls a score at the centre positive, as t* does."""
    cost_threshold(cost_fp, cost_fn)
    low, high = band_edges(delta, center)
    middle = table.cut(center, flag_ties=flag_ties)
    # Two rules at once: with the band, and with an empty band at the centre.
    starts = np.array([table.cut(low, flag_ties=True), middle])
    stops = np.array([table.cut(high), middle])
    below, above = table.between(0, starts), table.between(stops, len(table))
    decided = below.total + above.total
    false_positives, false_negatives = np.maximum(above.total - above.positive, 0), below.positive
    error_rate = ratio(false_positives + false_negatives, decided)
    cost = ratio(100 * (false_positives * cost_fp + false_negatives * cost_fn), decided)
    return Referral(
        low=low,
        high=high,
        referred=float(table.between(starts, stops).total[0]),
        decided=float(decided[0]),
        false_positives=float(false_positives[0]),
        false_negatives=float(false_negatives[0]),
        error_rate=float(error_rate[0]),
        cost=float(cost[0]),
        unaided_error_rate=float(error_rate[1]),
        unaided_cost=float(cost[1]),
    )


def refer(
    y_true: ArrayLike,
    y_prob: ArrayLike,
    *,
    delta: float = 0.1,
    center: float = 0.5,
    cost_fp: float = 1,
    cost_fn: float = 5,
    sample_weight: ArrayLike | None = None,
) -> Referral:
    """What is left to decide if the scores within `delta` of `center` go to a person.

    Parameters
    ----------
    y_true : array-like of shape (n,)
        The outcomes: 0 and 1, −1 and 1, or booleans.
    y_prob : array-like of shape (n,)
        The probability of the positive class.
    delta : float, default 0.1
        Half the width of the ambiguous band: above 0, and at most 0.5.
    center : float, default 0.5
        The middle of the band.
    cost_fp : float, default 1
        The cost of a false positive.
    cost_fn : float, default 5
        The cost of a false negative.
    sample_weight : array-like of shape (n,), optional
        How many rows each row stands for.

    Returns
    -------
    Referral
        How many rows are `referred` and `decided`, and the `error_rate` and `cost` per 100 of the
        decided ones. `unaided_error_rate` and `unaided_cost` are for deciding every row at
        `center`.

    References
    ----------
    Chow (1970), "On optimum recognition error and reject tradeoff".

    Examples
    --------
    >>> referral = refer([0, 1, 0, 1], [0.1, 0.45, 0.55, 0.9])
    >>> referral.referred, referral.error_rate, referral.unaided_error_rate
    (2.0, 0.0, 0.5)
    """
    table = score_table(y_true, y_prob, sample_weight).pooled()
    return referral_of(table, delta, center, cost_fp, cost_fn)
