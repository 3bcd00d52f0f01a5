"""A 95% interval, and when the data are too few for one."""

import math
from dataclasses import dataclass

import numpy as np

from caliblab.data.arrays import Floats
from caliblab.data.table import ScoreTable
from caliblab.uncertainty.clusters import Z as Z
from caliblab.uncertainty.weights import class_units

LEVEL = 0.05
MIN_EVENTS = 10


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


def effective_rows(table: ScoreTable) -> tuple[float, float]:
    """How many positive and negative rows of equal weight would say as much as the table's."""
    positive_unit, negative_unit = class_units(table)
    return table.positives / positive_unit, table.negatives / negative_unit


def effective_events(table: ScoreTable) -> tuple[float, float]:
    """`effective_rows`, with at most one of each class for a cluster."""
    positives, negatives = effective_rows(table)
    if table.clusters is None:
        return positives, negatives
    return min(positives, table.clusters.holding[0]), min(negatives, table.clusters.holding[1])


def too_few(positives: float, negatives: float) -> bool:
    return round(min(positives, negatives), 6) < MIN_EVENTS


def withheld_reason(table: ScoreTable) -> str:
    """Why the table gets no intervals, or "" if it does."""
    positives, negatives = effective_rows(table)
    if too_few(positives, negatives):
        have = "the weighted rows are worth" if table.squares else "there are"
        positives, negatives = (math.floor(rows + 1e-6) for rows in (positives, negatives))
        return (
            f"Intervals need at least {MIN_EVENTS} rows of each class; {have} "
            f"{positives:,} positive and {negatives:,} negative."
        )
    if table.clusters and too_few(*table.clusters.holding):
        positives, negatives = table.clusters.holding
        return (
            f"Intervals need each class in at least {MIN_EVENTS} clusters; the positives are in "
            f"{positives:,} and the negatives in {negatives:,}."
        )
    return ""
