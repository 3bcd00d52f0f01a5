"""Choose rows of multiclass predictions."""

from dataclasses import replace

import numpy as np

from caliblab.arrays import Floats, Indices
from caliblab.predictions import MulticlassPredictions


def take(predictions: MulticlassPredictions, rows: Indices | slice) -> MulticlassPredictions:
    """The chosen rows. Indices copy that much of the matrix; a slice does not."""
    weight, split, groups = predictions.weight, predictions.calibration, predictions.groups
    return replace(
        predictions,
        matrix=predictions.matrix[rows],
        labels=predictions.labels[rows],
        weight=None if weight is None else weight[rows],
        calibration=None if split is None else split[rows],
        groups=groups and replace(groups, codes=groups.codes[rows]),
    )


def present(predictions: MulticlassPredictions) -> MulticlassPredictions:
    """Without the rows of weight 0."""
    if predictions.weight is None or predictions.weight.all():
        return predictions
    return take(predictions, np.flatnonzero(predictions.weight))


def weights(predictions: MulticlassPredictions) -> Floats:
    return np.ones(len(predictions.labels)) if predictions.weight is None else predictions.weight
