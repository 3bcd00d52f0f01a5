"""Proper scores, Murphy's decomposition of the Brier score, and AUC."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from caliblab.arrays import EPSILON, Floats, blocks, dot
from caliblab.checks import check_range
from caliblab.table import PooledTable, ScoreTable, score_table


@dataclass(frozen=True)
class Murphy:
    """Brier score = reliability − resolution + uncertainty."""

    reliability: float
    resolution: float
    uncertainty: float


def squared_errors(table: ScoreTable) -> tuple[Floats, Floats]:
    """Each row's Brier loss if it is positive, and if it is negative."""
    return (1 - table.score) ** 2, table.score**2


def brier_of(table: ScoreTable) -> float:
    loss = 0.0
    for rows in blocks(len(table)):
        score = table.score[rows]
        if table.outcome is None:
            positive = table.positive[rows]
            loss += dot(positive, (1 - score) ** 2) + dot(table.total[rows] - positive, score**2)
        else:
            error = table.outcome[rows].astype(np.float64)
            error -= score
            loss += dot(table.weigh(error, rows), error)
    return loss / table.weight


def _surprise(probability: Floats, eps: float) -> Floats:
    with np.errstate(divide="ignore"):
        surprise: Floats = -np.log(probability.clip(eps, 1 - eps))
    return surprise


def log_losses(table: ScoreTable, eps: float) -> tuple[Floats, Floats]:
    """Each row's log loss if it is positive, and if it is negative."""
    if table.logit is None:
        return _surprise(table.score, eps), _surprise(1 - table.score, eps)
    bounds = _surprise(np.array([1.0, 0.0]), eps)
    return np.logaddexp(0, -table.logit).clip(*bounds), np.logaddexp(0, table.logit).clip(*bounds)


def log_loss_of(table: ScoreTable, eps: float = EPSILON) -> float:
    check_range(eps, "eps", 0, 0.5)
    if table.outcome is not None and table.logit is None:
        likelihood = 0.0
        for rows in blocks(len(table)):
            granted = (~table.outcome[rows]).astype(np.float64)
            granted -= table.score[rows]
            np.abs(granted, out=granted).clip(eps, 1 - eps, out=granted)
            with np.errstate(divide="ignore"):
                likelihood += float(table.weigh(np.log(granted, out=granted), rows).sum())
        return abs(likelihood) / table.weight
    if_positive, if_negative = log_losses(table, eps)
    if eps == 0:  # an infinite loss on an outcome that never happened costs nothing
        if_positive[table.positive == 0] = if_negative[table.negative == 0] = 0
    return table.mean(if_positive, if_negative)


def certain_and_wrong(table: PooledTable, eps: float) -> float:
    """The weight of rows that gave their own outcome less than `eps`, or exactly 0."""
    low = int(table.cut(eps, flag_ties=eps > 0))
    high = int(table.cut(1 - eps, flag_ties=eps == 0))
    return float(table.positive[:low].sum() + table.negative[high:].sum())


def murphy_of(table: PooledTable) -> Murphy:
    prevalence = table.prevalence
    reliability = resolution = 0.0
    for rows in blocks(len(table)):
        total = table.total[rows]
        rate = table.positive[rows] / total
        reliability += dot(total, (table.score[rows] - rate) ** 2)
        resolution += dot(total, (rate - prevalence) ** 2)
    weight = table.weight
    return Murphy(reliability / weight, resolution / weight, prevalence * (1 - prevalence))


def auc_of(table: PooledTable) -> float:
    if not (table.positives and table.negatives):
        return math.nan
    # A power of two keeps products of extreme weights in range, and whole weights exact.
    negative = np.ldexp(table.negative, -math.frexp(table.negatives)[1])
    outranked = np.cumsum(negative)
    negatives = outranked[-1]
    negative /= 2
    outranked -= negative
    wins = dot(table.positive, outranked)
    return wins / (wins + dot(table.positive, np.subtract(negatives, outranked, out=outranked)))


def brier_score(
    y_true: ArrayLike, y_prob: ArrayLike, *, sample_weight: ArrayLike | None = None
) -> float:
    """The mean squared difference between probability and outcome.

    >>> brier_score([0, 1], [0.5, 1.0])
    0.125
    """
    return brier_of(score_table(y_true, y_prob, sample_weight))


def log_loss(
    y_true: ArrayLike,
    y_prob: ArrayLike,
    *,
    eps: float = EPSILON,
    sample_weight: ArrayLike | None = None,
    logits: bool = False,
) -> float:
    """Mean negative log-likelihood in nats, with probabilities clipped to `[eps, 1 − eps]`."""
    return log_loss_of(score_table(y_true, y_prob, sample_weight, logits=logits), eps)


def murphy(
    y_true: ArrayLike, y_prob: ArrayLike, *, sample_weight: ArrayLike | None = None
) -> Murphy:
    """The exact decomposition of the Brier score, over groups of identical probability."""
    return murphy_of(score_table(y_true, y_prob, sample_weight).pooled())


def auc(
    y_true: ArrayLike,
    y_prob: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    logits: bool = False,
) -> float:
    """The chance that a positive outranks a negative, ties counting half. NaN with one class."""
    return auc_of(score_table(y_true, y_prob, sample_weight, logits=logits).pooled())
