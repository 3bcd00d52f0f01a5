"""A 95% interval, and when the data are too few for one."""

import math
from dataclasses import dataclass

import numpy as np

from caliblab.data.arrays import Floats
from caliblab.variance.clusters import Z as Z
from caliblab.variance.sample_size import MIN_EVENTS as MIN_EVENTS
from caliblab.variance.sample_size import too_few as too_few
from caliblab.variance.sample_size import withheld_reason as withheld_reason

LEVEL = 0.05


@dataclass(frozen=True)
class Interval:
    """An estimate with its 95% interval. The ends are NaN where the interval is withheld."""

    estimate: float
    low: float = math.nan
    high: float = math.nan

    @property
    def standard_error(self) -> float:
        """That of a normal estimate whose interval is as wide."""
        return (self.high - self.low) / (2 * Z)

    def widened(self, factor: float) -> "Interval":
        ends = (self.estimate + factor * (end - self.estimate) for end in (self.low, self.high))
        return Interval(self.estimate, *ends)

    def clipped(self, lowest: float, highest: float) -> "Interval":
        ends = self.estimate, self.low, self.high
        return Interval(*(float(min(max(end, lowest), highest)) for end in ends))


def score_reach(variance: Floats, step: Floats, seen_step: Floats) -> tuple[float, float]:
    """How far a 95% interval reaches down and up from a sum of independent Poisson parts.

    A part's score interval leans the way that its events push: `step` is the signed size of an
    event that it might lack, `seen_step` that of those it has. The parts' reaches add in squares
    (Zou and Donner's MOVER).
    """
    # The full lean would cut the short side too fine where there are only one or two events.
    lean, back = Z * Z / 2 * np.abs(step), Z * Z * 3 / 8 * np.abs(seen_step)
    far = np.sqrt(Z * Z * variance + lean * lean) + lean
    near = np.sqrt(Z * Z * variance + back * back) - back
    down, up = np.where(step > 0, near, far), np.where(step > 0, far, near)
    return math.hypot(*down.flat), math.hypot(*up.flat)
