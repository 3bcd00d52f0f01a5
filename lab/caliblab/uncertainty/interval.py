"""A 95% interval, and when the data are too few for one."""

import math
from dataclasses import dataclass

import numpy as np

from caliblab.data.arrays import Floats
from caliblab.variance.clusters import Z as Z

LEVEL = 0.05
# In place of the score interval's 1/2, on the side of fewer events. With 1/2, one event would rule
# out a mean of 0.17, which gives an event 16% of the time. With 3/8 the lower end for one event is
# just above 0, as the exact interval's is, and no Poisson mean is covered under 93% of the time.
_SHIFT_FOR_FEWER = 3 / 8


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


def score_margins(variance: Floats, unseen: Floats, seen: Floats) -> tuple[float, float]:
    """How far a 95% interval extends below and above a sum of independent Poisson parts.

    The score interval for a count k is k + Z²/2 ± √(Z²k + Z⁴/4), so it extends further on the side
    of more events. Here an event has a signed size: `unseen` is that of one that a part might lack,
    and `seen` that of those it has. The parts' margins add in squares (Zou and Donner, 2008).
    """
    more, fewer = Z * Z / 2 * np.abs(unseen), Z * Z * _SHIFT_FOR_FEWER * np.abs(seen)
    far = np.sqrt(Z * Z * variance + more * more) + more
    near = np.sqrt(Z * Z * variance + fewer * fewer) - fewer
    down, up = np.where(unseen > 0, near, far), np.where(unseen > 0, far, near)
    return math.hypot(*down.flat), math.hypot(*up.flat)
