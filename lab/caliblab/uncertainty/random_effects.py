"""One estimate from several groups whose true values differ."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from caliblab.uncertainty.beta import student_quantile
from caliblab.uncertainty.interval import Interval

MIN_GROUPS = 3


@dataclass(frozen=True)
class RandomEffects:
    """The average group, and the range in which a new group's true value would fall.

    `i_squared` is the share of the groups' spread that chance does not explain.
    """

    groups: int
    average: Interval
    new_group: Interval
    i_squared: float


def random_effects(found: Sequence[Interval], *, ratios: bool = False) -> RandomEffects | None:
    """DerSimonian and Laird's average with Hartung and Knapp's interval; `ratios` pool as logs.

    Estimates that have no interval are left out, and with too few others there is no result.
    """
    ends = np.array([(one.estimate, one.low, one.high) for one in found]).reshape(-1, 3)
    with np.errstate(divide="ignore"):
        scaled = [Interval(*row) for row in (np.log(ends) if ratios else ends).tolist()]
    usable = [(one.estimate, one.standard_error**2) for one in scaled if one.standard_error > 0]
    usable = [pair for pair in usable if math.isfinite(sum(pair))]
    if (k := len(usable)) < MIN_GROUPS:
        return None
    y, variance = np.transpose(usable)
    w = 1 / variance
    q = float(w @ (y - np.average(y, weights=w)) ** 2)
    between = max(q - (k - 1), 0) / (w.sum() - w @ w / w.sum())
    w = 1 / (variance + between)
    mean = float(np.average(y, weights=w))
    # Groups that agree by luck must not narrow the interval (Knapp and Hartung, 2003).
    error = max(w @ (y - mean) ** 2 / (k - 1), 1) / w.sum()

    def around(freedom: int, variance: float) -> Interval:
        ends = mean + student_quantile(freedom) * math.sqrt(variance) * np.array([0, -1, 1])
        return Interval(*(np.exp(ends) if ratios else ends).tolist())

    i_squared = 1 - (k - 1) / max(q, k - 1)
    return RandomEffects(k, around(k - 1, error), around(k - 2, error + between), i_squared)
