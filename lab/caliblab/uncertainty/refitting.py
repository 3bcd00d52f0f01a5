"""The doubt that cross-fitting adds: each row both judges one fold's repair and shapes the rest."""

import math
from collections.abc import Sequence

import numpy as np

from caliblab.calibrators.base import Calibrator
from caliblab.data.arrays import Floats
from caliblab.data.table import PooledTable

# The factor for a change that is all fitting noise, as a monotone repair's change in AUC is.
ALL_NOISE = math.sqrt(2)
_PROBES = 2_000


def refitting_factor(calibrators: Sequence[Calibrator], table: PooledTable) -> float:
    """How much wider than for independent rows the interval of a cross-fitted change must be.

    The part of a repair that is fitting noise counts twice in the variance, and the rest once.
    The jackknife over folds measures that part, at some of the table's scores.
    """
    if len(calibrators) == 1:
        return 1.0
    probes = table.take(slice(None, None, -(len(table) // _PROBES + 1)))
    fitted = np.array([calibrator.rescore(probes).score for calibrator in calibrators])
    return jackknife_factor(fitted, probes.score, probes.total)


def jackknife_factor(fitted: Floats, raw: Floats, weight: Floats) -> float:
    """`refitting_factor`, from what each fold's repair makes of the same raw probabilities."""
    noise = len(fitted) * float((fitted.var(axis=0) * weight).sum())
    change = float((((fitted - raw) ** 2).mean(axis=0) * weight).sum())
    return math.sqrt(1 + noise / change) if noise < change else ALL_NOISE
