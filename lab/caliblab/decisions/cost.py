"""The decision that two costs imply, and what it costs."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from caliblab.arrays import Floats
from caliblab.checks import check_range
from caliblab.table import PooledTable, ScoreTable, Sums, score_table

MAX_COST = 1e15


@dataclass(frozen=True)
class Decision:
    """Counts are in rows, or weight. Costs are per 100 rows."""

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
    cost_fp: float = 1,
    cost_fn: float = 5,
    sample_weight: ArrayLike | None = None,
) -> Decision:
    """Predict positive where `p > cost_fp / (cost_fp + cost_fn)`, and count the cost.

    The expected cost believes the probabilities; the observed cost uses the outcomes.

    >>> decide([0, 1, 0, 1], [0.1, 0.1, 0.6, 0.9], cost_fp=1, cost_fn=5).observed_cost
    150.0
    """
    return decision_of(score_table(y_true, y_prob, sample_weight), cost_fp, cost_fn)
