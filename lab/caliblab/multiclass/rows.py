"""Choose rows of multiclass predictions, and turn them into score tables."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from caliblab.data.arrays import Bools, Floats, run_starts
from caliblab.data.matrix import probability_columns
from caliblab.data.predictions import MulticlassPredictions
from caliblab.data.table import PooledTable, ScoreTable, table_of_rows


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


def ranking_table(score: NDArray[Any], outcome: Bools, weight: Floats | None) -> PooledTable:
    """A table that serves for ranks and isotonic fits alone; the weights must be above 0.

    Neither can tell apart the negatives between two positives, so those become one row. With many
    classes that leaves very few.
    """
    if weight is None:
        ordered, hits = np.sort(score), np.sort(score.compress(outcome))
        ends = ordered.searchsorted(hits), ordered.searchsorted(hits, "right")
        cuts = np.sort(np.concatenate([[0, len(score)], *ends]))
        cuts = cuts[run_starts(cuts)]
        lowest = ordered[cuts[:-1]]
        positive = np.bincount(lowest.searchsorted(hits), minlength=len(lowest))
        return PooledTable(lowest, positive.astype(float), (cuts[1:] - cuts[:-1]).astype(float))
    return table_of_rows(np.add(score, 0.0, dtype=float), outcome, weight).pooled()
