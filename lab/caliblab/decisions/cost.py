"""The decision that two costs imply, and what it costs."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from caliblab.data.arrays import Bools, Floats, ratio, totals
from caliblab.data.checks import as_floats, check_lengths, check_range, refuse
from caliblab.data.table import PooledTable, RowValues, ScoreTable, Sums, score_table
from caliblab.variance.sample_size import MIN_EVENTS, class_sizes

# Set by hand: a cost that is known in advance seldom predicts twenty times better than the model.
_ALL_BUT_ABSENT = 1 / 20
MAX_COST = 1e15  # whole numbers up to here are exact in floats


@dataclass(frozen=True)
class Decision:
    """Counts are in rows, or weight. Costs are per 100 rows.

    `threshold` is NaN where it differs by row.
    """

    threshold: float
    predicted_positive: float
    false_positives: float
    false_negatives: float
    expected_cost: float
    observed_cost: float


def cost_threshold(cost_fp: float, cost_fn: float) -> float:
    """The probability above which predicting positive is the cheaper bet."""
    check_range(cost_fp, "the false-positive cost", 0, MAX_COST)
    check_range(cost_fn, "the false-negative cost", 0, MAX_COST)
    if cost_fp == cost_fn == 0:
        raise ValueError("at least one cost must be above 0, got 0 for both")
    return float(cost_fp / (cost_fp + cost_fn))


def errors(flagged: Sums, everything: Sums) -> tuple[Floats, Floats]:
    """False positives and false negatives, given the sums over the flagged rows and over all."""
    return (
        np.maximum(flagged.total - flagged.positive, 0),
        np.maximum(everything.positive - flagged.positive, 0),
    )


def decision_of(table: ScoreTable, cost_fp: float, cost_fn: float) -> Decision:
    threshold = cost_threshold(cost_fp, cost_fn)
    flagged, everything = table.above(threshold), table.everything
    false_positives, false_negatives = errors(flagged, everything)
    expected = (flagged.total - flagged.expected) * cost_fp
    expected += (everything.expected - flagged.expected) * cost_fn
    observed = false_positives * cost_fp + false_negatives * cost_fn
    return Decision(
        threshold,
        float(flagged.total),
        float(false_positives),
        float(false_negatives),
        max(0.0, 100 * float(expected) / table.weight),
        100 * float(observed) / table.weight,
    )


def as_row_costs(values: ArrayLike, name: str) -> Floats:
    column = as_floats(values, name)
    if not (valid := (column >= 0) & (column <= MAX_COST)).all():
        refuse(column, valid, f"{name} must hold costs from 0 to {MAX_COST:g}")
    return column


def check_cost_hides_outcome(rows: ScoreTable, cost: Floats, name: str) -> None:
    """Refuse a cost that was filled in after the outcome, such as a loss that is 0 without default.

    Such a column gives nearly all rows of one class a single value. The rows with any other value
    then all but lack that class, although their scores expect it. `cost` follows the table's rows.
    """
    values, code = np.unique(cost, return_inverse=True)
    sides = ("positive", rows.positive, rows.score), ("negative", rows.negative, 1 - rows.score)
    for (label, weight, chance), size in zip(sides, class_sizes(rows), strict=True):
        usual = totals(code, weight).argmax()
        expected = rows.total * chance
        if not (size and expected.any()):
            continue
        seen_share, expected_share = (x[code != usual].sum() / x.sum() for x in (weight, expected))
        if expected_share * size >= MIN_EVENTS and seen_share < _ALL_BUT_ABSENT * expected_share:
            raise ValueError(
                f"{name} reveals the outcome: it is {values[usual]:g} for {1 - seen_share:.0%} of "
                f"the {label} rows, and a row with any other cost is hardly ever {label}. A cost "
                "must be known when deciding: give each row what a mistake on it would have cost"
            )


def row_costs(flagged: Bools, cost_fp: Floats, cost_fn: Floats) -> RowValues:
    """What each row's decision costs if it is positive, and if it is negative."""
    return np.where(flagged, 0.0, cost_fn), np.where(flagged, cost_fp, 0.0)


def flagged_by_row(score: Floats, cost_fp: Floats, cost_fn: Floats) -> Bools:
    """Each row against its own threshold. One on which nothing is at stake is not flagged."""
    return score > ratio(cost_fp, cost_fp + cost_fn)


def decision_by_row(rows: ScoreTable, cost_fp: Floats, cost_fn: Floats) -> Decision:
    """`decision_of` where the costs, like the table, have an entry for each row."""
    flagged = flagged_by_row(rows.score, cost_fp, cost_fn)
    if_positive, if_negative = row_costs(flagged, cost_fp, cost_fn)
    expected = rows.score * if_positive + (1 - rows.score) * if_negative
    return Decision(
        math.nan,
        float(rows.total[flagged].sum()),
        float(rows.negative[flagged].sum()),
        float(rows.positive[~flagged].sum()),
        100 * rows.mean(expected, expected),
        100 * rows.mean(if_positive, if_negative),
    )


def cost_curve(
    table: PooledTable, thresholds: Floats, cost_fp: Floats | float, cost_fn: Floats | float
) -> Floats:
    """Observed cost per 100 rows of flagging the scores above each threshold."""
    false_positives, false_negatives = errors(table.above(thresholds), table.everything)
    return 100 * (false_positives * cost_fp + false_negatives * cost_fn) / table.weight


def decide(
    y_true: ArrayLike,
    y_prob: ArrayLike,
    *,
    cost_fp: ArrayLike = 1,
    cost_fn: ArrayLike = 5,
    sample_weight: ArrayLike | None = None,
) -> Decision:
    """Predict positive where `p > cost_fp / (cost_fp + cost_fn)`, and count the cost.

    The expected cost believes the probabilities; the observed cost uses the outcomes. Either cost
    may be a column, which gives each row a threshold of its own. Such a cost must be known before
    the outcome is, and a column that reveals the outcome is refused.

    Parameters
    ----------
    y_true : array-like of shape (n,)
        The outcomes: 0 and 1, −1 and 1, or booleans.
    y_prob : array-like of shape (n,)
        The probability of the positive class.
    cost_fp : float or array-like of shape (n,), default 1
        The cost of a false positive.
    cost_fn : float or array-like of shape (n,), default 5
        The cost of a false negative.
    sample_weight : array-like of shape (n,), optional
        How many rows each row stands for.

    Returns
    -------
    Decision
        The `threshold`, the counts `predicted_positive`, `false_positives` and `false_negatives`,
        and the `expected_cost` and `observed_cost` per 100 rows.

    References
    ----------
    Elkan (2001), "The foundations of cost-sensitive learning".

    Examples
    --------
    >>> decide([0, 1, 0, 1], [0.1, 0.1, 0.6, 0.9], cost_fp=1, cost_fn=5).observed_cost
    150.0
    """
    table = score_table(y_true, y_prob, sample_weight)
    costs: tuple[Any, Any] = cost_fp, cost_fn
    if not any(map(np.ndim, costs)):
        return decision_of(table, *costs)
    weight = np.ones(len(table)) if sample_weight is None else as_floats(sample_weight, "weights")
    columns = []
    for name, cost in ("cost_fp", cost_fp), ("cost_fn", cost_fn):
        column = as_row_costs(cost if np.ndim(cost) else np.full(len(weight), cost), name)
        check_lengths(y_true=weight, **{name: column})
        columns.append(column[weight > 0])
        check_cost_hides_outcome(table, columns[-1], name)
    return decision_by_row(table, *columns)
