"""The CORP reliability curve and score decomposition (Dimitriadis, Gneiting and Jordan, 2021)."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from caliblab.data.arrays import EPSILON, Floats
from caliblab.data.checks import check_choice, check_range
from caliblab.data.notebook import Tabular
from caliblab.data.table import PooledTable, ScoreTable, score_table
from caliblab.metrics.pava import isotonic_blocks
from caliblab.metrics.scores import brier_of, log_loss_of

SCORES = ("brier", "log_loss")


@dataclass(frozen=True)
class Corp:
    """Score = miscalibration − discrimination + uncertainty."""

    miscalibration: float
    discrimination: float
    uncertainty: float


@dataclass(frozen=True, eq=False)
class CorpCurve(Tabular):
    """For each isotonic block: its lowest and highest probability, observed rate and weight."""

    lower: Floats
    upper: Floats
    rate: Floats
    count: Floats


def corp_curve_of(table: PooledTable) -> CorpCurve:
    starts = isotonic_blocks(table)
    fitted = table.merged(starts)
    upper = table.score[np.append(starts[1:], len(table)) - 1]
    return CorpCurve(fitted.score, upper, fitted.positive / fitted.total, fitted.total)


def corp_of(table: PooledTable, score: str = "brier", eps: float = EPSILON) -> Corp:
    check_choice(score, "score", SCORES)
    check_range(eps, "eps", 0, 0.5)

    def loss(forecasts: ScoreTable) -> float:
        return brier_of(forecasts) if score == "brier" else log_loss_of(forecasts, eps)

    def loss_at_own_rates(groups: ScoreTable) -> float:
        return loss(groups.rescored(groups.positive / groups.total))

    fitted = table.merged(isotonic_blocks(table))
    best = loss_at_own_rates(fitted)
    uncertainty = loss_at_own_rates(fitted.merged(np.zeros(1, dtype=np.intp)))
    return Corp(max(0.0, loss(table) - best), max(0.0, uncertainty - best), uncertainty)


def corp(
    y_true: ArrayLike,
    y_prob: ArrayLike,
    *,
    score: str = "brier",
    eps: float = EPSILON,
    sample_weight: ArrayLike | None = None,
    logits: bool = False,
) -> Corp:
    """Decompose the Brier score or the log loss, with no bins to choose.

    Miscalibration is what an isotonic fit to these very rows takes off the score.

    Parameters
    ----------
    y_true : array-like of shape (n,)
        The outcomes: 0 and 1, −1 and 1, or booleans.
    y_prob : array-like of shape (n,)
        The probability of the positive class.
    score : {"brier", "log_loss"}, default "brier"
        The score to decompose.
    eps : float, default 2.2e-16
        For log loss, probabilities are clipped to `[eps, 1 − eps]`.
    sample_weight : array-like of shape (n,), optional
        How many rows each row stands for.
    logits : bool, default False
        Whether `y_prob` holds log-odds.

    Returns
    -------
    Corp
        The score equals `miscalibration` − `discrimination` + `uncertainty`.

    References
    ----------
    Dimitriadis, Gneiting and Jordan (2021), "Stable reliability diagrams for probabilistic
    classifiers".

    Examples
    --------
    >>> corp([0, 0, 1, 1], [0.25, 0.25, 0.75, 0.75])
    Corp(miscalibration=0.0625, discrimination=0.25, uncertainty=0.25)
    """
    return corp_of(score_table(y_true, y_prob, sample_weight, logits=logits).pooled(), score, eps)


def corp_curve(
    y_true: ArrayLike, y_prob: ArrayLike, *, sample_weight: ArrayLike | None = None
) -> CorpCurve:
    """The data behind the CORP reliability diagram: an isotonic fit, block by block.

    Parameters
    ----------
    y_true : array-like of shape (n,)
        The outcomes: 0 and 1, −1 and 1, or booleans.
    y_prob : array-like of shape (n,)
        The probability of the positive class.
    sample_weight : array-like of shape (n,), optional
        How many rows each row stands for.

    Returns
    -------
    CorpCurve
        For each block: its `lower` and `upper` probability, observed `rate` and `count`.

    References
    ----------
    Dimitriadis, Gneiting and Jordan (2021), "Stable reliability diagrams for probabilistic
    classifiers".

    Examples
    --------
    >>> corp_curve([0, 1, 0, 1], [0.1, 0.3, 0.5, 0.9]).rate
    array([0. , 0.5, 1. ])
    """
    return corp_curve_of(score_table(y_true, y_prob, sample_weight).pooled())
