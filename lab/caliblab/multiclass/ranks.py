"""What depends only on the order of each class's probabilities: AUC and discrimination."""

import math
from collections.abc import Sequence

import numpy as np

from caliblab.data.arrays import Floats, Indices, dot
from caliblab.data.matrix import columns, probability_columns
from caliblab.data.predictions import MulticlassPredictions
from caliblab.data.table import PooledTable
from caliblab.metrics.pava import isotonic_blocks
from caliblab.metrics.scores import auc_of
from caliblab.multiclass.rows import ranking_table


def _discrimination(table: PooledTable) -> float:
    """CORP's DSC, which for the Brier score is the variance of the isotonic fit."""
    fitted = table.merged(isotonic_blocks(table))
    return (
        dot(fitted.total, (fitted.positive / fitted.total - table.prevalence) ** 2) / table.weight
    )


def rank_scores(predictions: MulticlassPredictions, parts: Sequence[Indices | slice]) -> Floats:
    """AUC and CORP's DSC of each class against the rest, as [score, part of the rows, class]."""
    weight = predictions.weight
    split = [
        (rows, predictions.labels[rows], None if weight is None else weight[rows]) for rows in parts
    ]
    scores = np.empty((2, len(parts), len(predictions.classes)))
    matrix = predictions.matrix  # float32 sorts twice as fast, so it is not widened
    each = probability_columns(matrix, True) if predictions.logits else columns(matrix)
    for position, score in enumerate(each):
        for part, (rows, labels, part_weight) in enumerate(split):
            table = ranking_table(score[rows], labels == position, part_weight)
            scores[:, part, position] = auc_of(table), _discrimination(table)
    return scores


def defined_mean(values: Floats, weight: Floats) -> float:
    """The weighted mean of the values that are not NaN."""
    known = ~np.isnan(values)
    return (
        dot(values[known], weight[known]) / float(weight[known].sum()) if known.any() else math.nan
    )
