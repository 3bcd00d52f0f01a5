"""The shapes of fault that the calibration test looks for, and the share of its level for each.

The shares were chosen by simulation, on smaller faults of the kinds in benchmarks/power.py. They
decide which faults are found soonest; the test is valid with any shares.
"""

import math

import numpy as np

from caliblab.data.arrays import Floats

# All three are set by hand.
_LARGEST_LOGIT = 7.0  # a few extreme scores must not make up the whole of a contrast
_HALF_WAVES = np.arange(2, 10)  # across the range of scores; fewer are a slope or a bend
_TAILS = 0.5 ** np.arange(1, 10)  # the outer half of the variance, the outer quarter, and so on
_NOTHING = 1e-6  # a contrast this small everywhere is rounding error, as a slope on one score is


def contrasts_over(p: Floats, rows: Floats, variance: Floats) -> tuple[Floats, Floats]:
    """The contrasts by strata, and their shares. Each stratum has a score, rows and a variance."""
    share = variance / variance.sum()
    logit = np.log(p / (1 - p)).clip(-_LARGEST_LOGIT, _LARGEST_LOGIT)
    slope = logit - share @ logit
    slope /= math.sqrt(share @ slope**2) or 1.0
    by_variance = share.cumsum() - share / 2
    by_rows = (rows.cumsum() - rows / 2) / rows.sum()
    waves = _HALF_WAVES[:, None] * np.pi * (by_variance + by_rows) / 2
    lowest, highest = by_variance < _TAILS[:, None], by_variance > 1 - _TAILS[:, None]
    families = (
        (0.20, np.ones((1, len(p)))),  # a shift (Cox, 1958)
        (0.30, np.array([logit, 1 - 2 * p])),  # too extreme or timid (Cox; Spiegelhalter, 1986)
        (0.10, np.array([slope + 1, slope - 1])),  # a shift and a slope together
        (0.09, np.array([slope**2 - (share @ slope**3) * slope - 1])),  # a bend
        (0.22, np.vstack([np.cos(waves), np.sin(waves)])),  # as in Neyman's (1937) smooth test
        (0.07, np.vstack([lowest, highest])),  # the lowest or highest scores
        (0.02, np.eye(len(p))),  # one stratum
    )
    contrasts = np.vstack([shapes for _, shapes in families])
    levels = np.array([level / len(shapes) for level, shapes in families for _ in shapes])
    kept = np.abs(contrasts).max(axis=1) > _NOTHING
    return contrasts[kept], levels[kept] / levels[kept].sum()
