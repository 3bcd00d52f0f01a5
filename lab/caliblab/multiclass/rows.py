"""Choose rows of multiclass predictions, and turn them into score tables."""

from collections.abc import Iterator

import numpy as np

from caliblab.arrays import Bools, Floats
from caliblab.multiclass.matrix import probability_columns
from caliblab.predictions import MulticlassPredictions
from caliblab.table import PooledTable, ScoreTable, table_of_rows


def present(predictions: MulticlassPredictions) -> MulticlassPredictions:
    """Without the rows of weight 0."""
    if predictions.weight is None or predictions.weight.all():
        return predictions
    return predictions.take(np.flatnonzero(predictions.weight))


def class_tables(predictions: MulticlassPredictions, first: int = 0) -> Iterator[ScoreTable]:
    """Each class against the rest, one at a time, from the class at position `first`."""
    columns = probability_columns(predictions.matrix, predictions.logits, first)
    for position, score in enumerate(columns, first):
        yield predictions.asking(score, predictions.labels == position).table(predictions.name)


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
