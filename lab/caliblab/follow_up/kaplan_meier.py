"""Kaplan and Meier's curve G of the chance of still being uncensored, and the weights 1 / G."""

from typing import NamedTuple

import numpy as np

from caliblab.data.arrays import Bools, Floats, Indices, run_lengths, run_starts
from caliblab.variance.sample_size import MIN_EVENTS

# Set by hand. Under this chance of being followed to the horizon, a row stands for over a hundred.
_LEAST_CHANCE = 0.01


class Exits(NamedTuple):
    """When and how each row left, in the order of leaving. At one time, the censored leave last.

    A `lost` row was censored before the horizon. A `followed` one reached it with no event, and its
    `time` is infinite. Every other row had the event, or a competing one.
    """

    time: Floats
    lost: Bools
    followed: Bools
    weight: Floats

    def take(self, rows: Indices) -> "Exits":
        return Exits(self.time[rows], self.lost[rows], self.followed[rows], self.weight[rows])


class CensoringCurve:
    """G for one set of rows. It has a step for each time and way of leaving."""

    def __init__(self, exits: Exits) -> None:
        self.exits = exits
        is_new = np.zeros(len(exits.time), dtype=bool)
        is_new[run_starts(exits.time)] = True
        is_new[1:] |= exits.lost[1:] != exits.lost[:-1]
        self._starts = np.flatnonzero(is_new)
        self._step = np.arange(len(self._starts)).repeat(run_lengths(self._starts, len(is_new)))
        at_risk = self._from_each_step(exits.weight)
        self._remaining = np.append(at_risk[1:], 0.0)
        self._hazard = np.where(exits.lost[self._starts], 1 - self._remaining / at_risk, 0.0)
        self._chance = np.cumprod(1 - self._hazard)

    def _from_each_step(self, values: Floats) -> Floats:
        """The sum over the rows that leave at each step or later."""
        return np.cumsum(np.add.reduceat(values, self._starts)[::-1])[::-1]

    @property
    def reaches_horizon(self) -> bool:
        """Whether enough rows were followed to the horizon to stand for those that were lost.

        That takes the usual ten where nearly all were lost, and none where none was.
        """
        chance = self._chance[-1]
        enough = np.count_nonzero(self.exits.followed) >= MIN_EVENTS * (1 - chance)
        return bool(enough and chance >= _LEAST_CHANCE)

    @property
    def inverse_chance(self) -> Floats:
        """1 / G for each row whose outcome is known, and 0 for a lost one."""
        return 1 / np.where(self.exits.lost, np.inf, self._chance[self._step])

    @property
    def exposure(self) -> Floats:
        """The hazard of censoring that each row ran. Its sum is the number expected to be lost."""
        return np.cumsum(self._hazard)[self._step]

    def influence(self, values: Floats) -> Floats:
        """How Σ weight · value / G moves with each row's weight, G being estimated anew.

        This is the infinitesimal jackknife. For the event itself it gives Greenwood's variance.
        """
        terms = values * self.inverse_chance
        later = np.append(self._from_each_step(terms * self.exits.weight)[1:], 0.0)
        mean_later = later / np.where(self._remaining > 0, self._remaining, np.inf)
        expected = np.cumsum(mean_later * self._hazard)
        passed_on = np.where(self.exits.lost, mean_later[self._step], 0)
        influence: Floats = terms + passed_on - expected[self._step]
        return influence
