"""Logits of scores that may be exactly 0 or 1."""

import math
from dataclasses import dataclass

import numpy as np

from caliblab.arrays import Floats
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
