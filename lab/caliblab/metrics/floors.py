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
        lowest, highest = table.extent
        return cls(
            _floor(table.score) if lowest == 0 else 0.0,
            _floor(1 - table.score) if highest == 1 else 0.0,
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
    # One less than the bits of 0 wraps round to the top, so the minimum passes zeros by.
    before = (distances.view(np.uint64) - np.uint64(1)).min(initial=np.float64(1).view(np.uint64))
    nearest = math.nextafter(float(before.view(np.float64)), 1)
    return max(min(_LARGEST_FLOOR, nearest / 2), math.ulp(0.0))
