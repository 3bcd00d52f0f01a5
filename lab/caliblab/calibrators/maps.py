"""The two shapes that a fitted recalibrator takes: a curve on the log-odds, or steps.

Prediction, storage and code export are written for these shapes, never for a method.
"""

import math
from dataclasses import dataclass

import numpy as np

from caliblab.arrays import Floats, blocks, sigmoid
from caliblab.table import ScoreTable

_LARGEST_FLOOR = 0.00005


@dataclass(frozen=True)
class Floors:
    """The least that p and 1 − p may be, so that exact 0 and 1 do not dominate a fit on logits."""

    at_zero: float = 0.0
    at_one: float = 0.0

    @classmethod
    def of(cls, table: ScoreTable) -> "Floors":
        if table.logit is not None:
            return cls()
        score = table.score
        return cls(
            _floor(score) if score.min() == 0 else 0.0,
            _floor(1 - score) if score.max() == 1 else 0.0,
        )

    def _sides(self, probability: Floats) -> tuple[Floats, Floats]:
        if not (self.at_zero or self.at_one):
            return probability, 1 - probability
        return (
            probability.clip(self.at_zero, 1 - self.at_one),
            (1 - probability).clip(self.at_one, 1 - self.at_zero),
        )

    def logs(self, given: Floats, logits: bool) -> tuple[Floats, Floats]:
        """ln p and ln(1 − p)."""
        if logits:
            return -np.logaddexp(0, -given), -np.logaddexp(0, given)
        probability, complement = self._sides(given)
        with np.errstate(divide="ignore"):
            return np.log(probability), np.log(complement)

    def logit(self, given: Floats, logits: bool) -> Floats:
        if logits:
            return given
        probability, complement = self._sides(given)
        with np.errstate(divide="ignore"):
            return np.log(probability / complement)


def _floor(distances: Floats) -> float:
    nearest = float(np.where(distances > 0, distances, 1.0).min())
    return max(min(_LARGEST_FLOOR, nearest / 2), math.ulp(0.0))


@dataclass(frozen=True)
class Curve:
    """sigmoid(a·ln p − b·ln(1 − p) + c). With a = b, that is a line on the logit."""

    a: float
    b: float
    c: float
    floors: Floors = Floors()

    @property
    def keeps_order(self) -> bool:
        return min(self.a, self.b) >= 0 and max(self.a, self.b) > 0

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

    def __call__(self, given: Floats, logits: bool) -> Floats:
        inner = self.starts[1:]
        if len(given) > len(inner) and (given[1:] >= given[:-1]).all():
            return self.values.repeat(
                np.diff(given.searchsorted(inner), prepend=0, append=len(given))
            )
        return self.values.take(inner.searchsorted(given, "right"))
