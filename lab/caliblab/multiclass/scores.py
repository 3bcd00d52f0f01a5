"""Scores of a whole matrix, and its top label as a yes-or-no forecast."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from caliblab.data.arrays import EPSILON, Bools, Floats, Indices, dot
from caliblab.data.checks import check_range
from caliblab.data.matrix import probability_blocks
from caliblab.data.predictions import MulticlassPredictions
from caliblab.multiclass.inputs import multiclass_predictions
from caliblab.multiclass.rows import present


class RowScores(NamedTuple):
    """For each row: the predicted class and its probability, then how the row fared."""

    predicted: Indices
    confidence: Floats
    correct: Bools
    brier: Floats
    log_loss: Floats


@dataclass(frozen=True)
class MulticlassScores:
    """The Brier score is summed over classes, so it runs from 0 to 2."""

    brier: float
    log_loss: float
    accuracy: float


def row_scores_of(predictions: MulticlassPredictions) -> RowScores:
    """Of classes that tie for the top, the first is predicted."""
    matrix, labels, eps = predictions.matrix, predictions.labels, predictions.eps
    check_range(eps, "eps", 0, 0.5)
    confidence, own_chance, brier = np.empty((3, len(labels)))
    predicted = np.empty(len(labels), dtype=np.intp)
    for rows, block in probability_blocks(matrix, predictions.logits):
        predicted[rows] = matrix[rows].argmax(axis=1)  # NumPy would copy a read-only matrix whole
        confidence[rows] = block.max(axis=1)
        own = np.arange(len(block)), labels[rows]
        own_chance[rows] = block[own]
        block[own] = own_chance[rows] - 1
        brier[rows] = np.einsum("ij,ij->i", block, block)
    with np.errstate(divide="ignore"):
        log_loss = -np.log(own_chance.clip(eps, 1 - eps))
    return RowScores(predicted, confidence, predicted == labels, brier, log_loss)


def scores_of(rows: RowScores, weight: Floats) -> MulticlassScores:
    columns = rows.brier, rows.log_loss, rows.correct.astype(np.float64)
    return MulticlassScores(*(dot(weight, column) / float(weight.sum()) for column in columns))


def multiclass_scores(
    y_true: ArrayLike,
    y_prob: ArrayLike,
    *,
    classes: Iterable[object] | None = None,
    logits: bool = False,
    eps: float = EPSILON,
    sample_weight: ArrayLike | None = None,
) -> MulticlassScores:
    """The Brier score summed over classes, the log loss and the accuracy.

    Parameters
    ----------
    y_true : array-like of shape (n,)
        Each row's true class.
    y_prob : array-like of shape (n, k)
        A probability for each class, in rows that sum to 1.
    classes : sequence, optional
        The class of each column. By default these are a frame's column names, or 0, 1, 2 and so on.
    logits : bool, default False
        Whether `y_prob` holds logits, to which a softmax is applied.
    eps : float, default 2.2e-16
        For log loss, probabilities are clipped to `[eps, 1 − eps]`.
    sample_weight : array-like of shape (n,), optional
        How many rows each row stands for.

    Returns
    -------
    MulticlassScores
        `brier`, which runs from 0 to 2, `log_loss` and `accuracy`.

    References
    ----------
    Brier (1950), "Verification of forecasts expressed in terms of probability".

    Examples
    --------
    >>> multiclass_scores(["b"], [[0.5, 0.25, 0.25]], classes=["a", "b", "c"]).brier
    0.875
    """
    given = multiclass_predictions(
        y_true, y_prob, classes, logits=logits, sample_weight=sample_weight
    )
    predictions = replace(present(given), eps=eps)
    return scores_of(row_scores_of(predictions), predictions.weights)


def top_label(
    y_true: ArrayLike,
    y_prob: ArrayLike,
    *,
    classes: Iterable[object] | None = None,
    logits: bool = False,
) -> tuple[Bools, Floats]:
    """Whether each row's predicted class is right, and its probability, for any binary function.

    Parameters
    ----------
    y_true : array-like of shape (n,)
        Each row's true class.
    y_prob : array-like of shape (n, k)
        A probability for each class, in rows that sum to 1.
    classes : sequence, optional
        The class of each column. By default these are a frame's column names, or 0, 1, 2 and so on.
    logits : bool, default False
        Whether `y_prob` holds logits, to which a softmax is applied.

    Returns
    -------
    tuple of two ndarrays of shape (n,)
        Whether the most probable class is the true one, and its probability. Of classes that tie,
        the first is taken.

    Examples
    --------
    >>> top_label([0, 2], [[0.5, 0.25, 0.25], [0.1, 0.8, 0.1]])
    (array([ True, False]), array([0.5, 0.8]))
    """
    rows = row_scores_of(multiclass_predictions(y_true, y_prob, classes, logits=logits))
    return rows.correct, rows.confidence
