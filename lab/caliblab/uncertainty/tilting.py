"""The tail of a weighted sum of binomial counts, by exponential tilting (Daniels, 1954).

With rare events the sum is skewed, and its excess over its standard error is far from normal. The
root of its deviance is close to normal, even far into the tail.
"""

import numpy as np

from caliblab.data.arrays import TINY, Floats, sigmoid

# These bound the work of Newton's method. Stopping early can only make a deviance too small.
_MOST_STEPS = 30
_TOLERANCE = 1e-4  # on the deviance that a further step would add
_FIRST_STEP = 3.0  # the most that it may move any log-odds


def binomial_deviance(p: Floats, trials: Floats, steps: Floats, excess: Floats) -> Floats:
    """−2 ln of the likelihood ratio, for sums that exceed their means by `excess`.

    Sum k is Σ_j steps[k, j] · Binomial(trials[j], p[j]). With K its centred cumulant generating
    function, the deviance is 2·max(t·excess − K(t)) over the tilts t ≥ 0.

    >>> one = np.ones(1)  # 14 heads in 20 tosses
    >>> binomial_deviance(one / 2, 20 * one, one[None], 4 * one).round(2)
    array([3.29])
    """
    tilt = _best_tilt(p, trials, steps, excess)
    shift = tilt[:, None] * steps
    cumulant = (np.logaddexp(np.log1p(-p), np.log(p) + shift) - p * shift) @ trials
    deviance: Floats = 2 * np.maximum(tilt * excess - cumulant, 0)
    return deviance


def _best_tilt(p: Floats, trials: Floats, steps: Floats, excess: Floats) -> Floats:
    """The tilt of the log-odds that expects each excess, by Newton's method within a bracket."""
    logit, longest = np.log(p / (1 - p)), np.abs(steps).max(axis=1)
    tilt, low, high = np.zeros(len(steps)), np.zeros(len(steps)), np.full(len(steps), np.inf)
    for _ in range(_MOST_STEPS):
        tilted = sigmoid(logit + tilt[:, None] * steps)
        shortfall = excess - (steps * (tilted - p)) @ trials
        curvature = (steps**2 * tilted * (1 - tilted)) @ trials
        # Rare events make a step overshoot, so it is held to what about doubles the tilt.
        limit = tilt + _FIRST_STEP / longest
        newton = shortfall / np.maximum(curvature, np.abs(shortfall) / limit + TINY)
        if (newton * shortfall < _TOLERANCE).all():
            break
        low, high = np.where(shortfall >= 0, tilt, low), np.where(shortfall < 0, tilt, high)
        tilt += newton
        tilt = np.where((low <= tilt) & (tilt <= high), tilt, (low + high) / 2)
    return tilt
