"""The two shapes that a fitted recalibrator takes: a curve on the log-odds, or steps.

Prediction, storage and code export are written for these shapes, never for a method.
"""

from dataclasses import dataclass, field

import numpy as np

from caliblab.arrays import Floats, blocks, sigmoid
from caliblab.metrics.floors import Floors

__all__ = ["Curve", "Floors", "Steps"]


@dataclass(frozen=True)
class Curve:
    """sigmoid(a·ln p − b·ln(1 − p) + c). With a = b, that is a line on the logit."""

    a: float
    b: float
    c: float
    floors: Floors = field(default_factory=Floors)

    @property
    def keeps_order(self) -> bool:
        return min(self.a, self.b) >= 0 and max(self.a, self.b) > 0

    @property
    def decreases(self) -> bool:
        return min(self.a, self.b) < 0

    def __call__(self, given: Floats, logits: bool) -> Floats:
        out = np.empty(len(given))
        with np.errstate(over="ignore"):
            for rows in blocks(len(given)):
                out[rows] = sigmoid(self._log_odds(given[rows], logits))
        return out

    def _log_odds(self, given: Floats, logits: bool) -> Floats:
        if self.a == self.b != 0:
            return self.a * self.floors.logit(given, logits) + self.c
        log_odds = np.full(len(given), self.c)
        for factor, log in zip((self.a, -self.b), self.floors.logs(given, logits), strict=True):
            if factor:  # a term that is switched off stays off where its logarithm is infinite
                log_odds += factor * log
        return log_odds


@dataclass(frozen=True, eq=False)
class Steps:
    """The value of the last step that starts at or below the score; the first step has no start."""

    starts: Floats
    values: Floats

    keeps_order = False

    @property
    def decreases(self) -> bool:
        return bool((self.values[1:] < self.values[:-1]).any())

    def __call__(self, given: Floats, logits: bool) -> Floats:
        inner = self.starts[1:]
        if len(given) > len(inner) and (given[1:] >= given[:-1]).all():
            return self.values.repeat(
                np.diff(given.searchsorted(inner), prepend=0, append=len(given))
            )
        return self.values.take(inner.searchsorted(given, "right"))
