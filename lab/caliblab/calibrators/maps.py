"""The two shapes that a fitted recalibrator takes: a curve on the log-odds, or steps.

Prediction, storage and code export are written for these shapes, never for a method.
"""

from dataclasses import dataclass, field

import numpy as np

from caliblab.arrays import Floats, sigmoid
from caliblab.checks import as_probabilities
from caliblab.metrics.floors import Floors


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
        with np.errstate(over="ignore"):
            return sigmoid(self._log_odds(given, logits))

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
    decreases = False

    def __post_init__(self) -> None:
        starts, values = self.starts, as_probabilities(self.values, "values")
        if not 0 < len(starts) == len(values):
            raise ValueError(
                f"there must be at least one step, and a value for each start, got {len(values)} "
                f"for {len(starts)}"
            )
        if (starts[1:] <= starts[:-1]).any() or (values[1:] < values[:-1]).any():
            raise ValueError("starts must rise, and their values must not fall")

    def __call__(self, given: Floats, logits: bool) -> Floats:
        return self.values[self.starts[1:].searchsorted(given, "right")]
