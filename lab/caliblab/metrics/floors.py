"""Logits of scores that may be exactly 0 or 1."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from caliblab.data.arrays import ROUNDS_TO_ZERO, Floats
from caliblab.data.checks import check_range
from caliblab.data.table import ScoreTable


@dataclass(frozen=True)
class Floors:
    """The least that p and 1 − p may be, so that exact 0 and 1 do not dominate a fit on logits."""

    at_zero: float = 0.0
    at_one: float = 0.0

    def __post_init__(self) -> None:
        for floor in (self.at_zero, self.at_one):
            check_range(floor, "a floor", 0, 0.25)

    @classmethod
    def of(cls, table: ScoreTable) -> "Floors":
        if table.logit is not None:
            return cls()
        return cls(floor_below(table.score), floor_below(1 - table.score))

    def _sides(self, probability: Floats) -> tuple[Floats, Floats]:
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


def floor_below(distances: NDArray[np.floating]) -> float:
    """Half the least distance from an end, 0 aside, up to `ROUNDS_TO_ZERO`; 0 if none is 0."""
    if distances.min() > 0:
        return 0.0
    least = float(distances.min(where=distances > 0, initial=1.0))
    return max(min(ROUNDS_TO_ZERO, least / 2), math.ulp(0.0))
