"""Choose rows of multiclass predictions, and turn them into score tables."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from caliblab.arrays import Bools, Floats, Indices
from caliblab.multiclass.matrix import probability_columns
from caliblab.predictions import MulticlassPredictions
from caliblab.table import PooledTable, ScoreTable, table_of_rows


def take(predictions: MulticlassPredictions, rows: Indices | slice) -> MulticlassPredictions:
    """The chosen rows. Indices copy that much of the matrix; a slice does not."""
    weight, split = predictions.weight, predictions.calibration
    return replace(
        predictions,
        matrix=predictions.matrix[rows],
        labels=predictions.labels[rows],
        weight=None if weight is None else weight[rows],
        calibration=None if split is None else split[rows],
        columns={role: column.take(rows) for role, column in predictions.columns.items()},
    )


def without_matrix(predictions: MulticlassPredictions) -> MulticlassPredictions:
    """Labels, weights and groups alone, whose rows are cheap to take."""
    return replace(predictions, matrix=predictions.matrix[:, :0])


def present(predictions: MulticlassPredictions) -> MulticlassPredictions:
    """Without the rows of weight 0."""
    if predictions.weight is None or predictions.weight.all():
        return predictions
    return take(predictions, np.flatnonzero(predictions.weight))


def weights(predictions: MulticlassPredictions) -> Floats:
    return np.ones(len(predictions.labels)) if predictions.weight is None else predictions.weight


def table_of(predictions: MulticlassPredictions, score: Floats, outcome: Bools) -> ScoreTable:
    """A yes-or-no question about each row, under the rows' weights."""
    importance = not predictions.weights_are_counts
    return table_of_rows(score, outcome, predictions.weight, importance=importance)


def class_tables(predictions: MulticlassPredictions, first: int = 0) -> Iterator[ScoreTable]:
    """Each class against the rest, one at a time, from the class at position `first`."""
    columns = probability_columns(predictions.matrix, predictions.logits, first)
    for position, score in enumerate(columns, first):
        yield table_of(predictions, score, predictions.labels == position)


def ranking_table(score: Floats, outcome: Bools, weight: Floats | None) -> PooledTable:
    """A table that serves for ranks and isotonic fits alone; the weights must be above 0.

    The rows below every positive, which with many classes are nearly all, become one row unsorted.
    """
    kept = score >= score[outcome].min(initial=np.inf)
    rows = np.flatnonzero(kept)
    table = table_of_rows(score[rows], outcome[rows], None if weight is None else weight[rows])
    pooled = table.pooled()
    if len(rows) == len(score):
        return pooled
    below = len(score) - len(rows) if weight is None else weight[~kept].sum()
    return PooledTable(
        np.concatenate([[score.min()], pooled.score]),
        np.concatenate([[0.0], pooled.positive]),
        np.concatenate([[below], pooled.total]),
    )
