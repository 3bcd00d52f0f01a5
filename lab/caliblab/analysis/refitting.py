"""The doubt that cross-fitting adds: each row both judges one fold's repair and shapes the rest."""

import math

from caliblab.data.arrays import Floats

# The factor for a change that is all fitting noise, as a monotone repair's change in AUC is.
ALL_NOISE = math.sqrt(2)


def refitting_factor(fitted: Floats, raw: Floats, weight: Floats) -> float:
    """How much wider than for independent rows the interval of a cross-fitted change must be.

    The part of a repair that is fitting noise counts twice in the variance, and the rest once. The
    jackknife over folds measures that part. `fitted` is what each fold's repair makes of the same
    `raw` probabilities, which are by row and class.
    """
    noise = len(fitted) * float(fitted.var(axis=0).sum(axis=1) @ weight)
    change = float(((fitted - raw) ** 2).mean(axis=0).sum(axis=1) @ weight)
    return math.sqrt(1 + noise / change) if noise < change else ALL_NOISE
