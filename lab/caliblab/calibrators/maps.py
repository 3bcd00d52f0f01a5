"""The two shapes that a fitted recalibrator takes: a curve on the log-odds, or steps.

Prediction, storage and code export are written for these shapes, never for a method.
"""

from dataclasses import dataclass, field

import numpy as np

from caliblab.arrays import Floats, Indices, blocks, run_lengths, sigmoid
from caliblab.metrics.floors import Floors
from caliblab.sorting import is_sorted

__all__ = ["Curve", "Floors", "Steps"]

_MANY_SCORES = 2048
_FINEST = 2.0**-14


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
        return not is_sorted(self.values)

    def __call__(self, given: Floats, logits: bool) -> Floats:
        inner = self.starts[1:]
        if len(given) > len(inner) and is_sorted(given):
            cuts = np.concatenate([[0], given.searchsorted(inner)])
            return self.values.repeat(run_lengths(cuts, len(given)))
        if logits or len(given) < _MANY_SCORES:
            return self._search(given)
        # A binary search of unordered scores is slow. Look up each score's cell of a grid instead,
        # and search only in the cells where a step starts.
        digits = min(len(given).bit_length() - 5, 12)
        cells = _cells(np.concatenate([[0.0], inner.clip(0, 1), [1.0]]), digits)
        grid = self.values.repeat(run_lengths(cells[:-1], cells[-1] + 1))
        grid[cells[1:-1]] = np.nan
        out = np.empty(len(given))
        for rows in blocks(len(given)):
            found = grid.take(_cells(given[rows], digits), out=out[rows], mode="clip")
            unsure = np.flatnonzero(np.isnan(found))
            found[unsure] = self._search(given[rows][unsure])
        return out

    def _search(self, given: Floats) -> Floats:
        return self.values.take(self.starts[1:].searchsorted(given, "right"))


def _cells(probability: Floats, digits: int) -> Indices:
    """A cell number that never falls as the probability rises, with finer cells towards 0."""
    bits = (probability + _FINEST).view(np.int64)
    bits -= np.float64(_FINEST).view(np.int64)
    bits >>= 52 - digits
    return bits.astype(np.intp, copy=False)
