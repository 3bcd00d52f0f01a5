"""Additive rules on the log-odds, by gradient boosting (Friedman, 2001) with Newton steps.

Each round adds a little of the one rule that most lowers the log loss. Cross-validation chooses how
many rounds to run, which may be none.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from caliblab.data.arrays import Bools, Floats, Indices, dot, sigmoid, totals
from caliblab.data.steps import Steps
from caliblab.rules.bins import MIN_ROWS, Bins
from caliblab.rules.conditions import Rule

FOLDS = 4
LEAST_SLOPE = 0.05  # a higher score always means a higher probability
# Chosen on the development tables of benchmarks/segments_tables.py, where the gain is level
# around these values. A rule of two conditions must gain _PAIR_PENALTY times what one alone does.
_RATE, _RIDGE, _PAIR_PENALTY = 0.3, 4.0, 1.5
_MOST_ROUNDS, _PATIENCE = 150, 12
_MOST_SCANNED = 20_000  # past this many rows, each round chooses its rule on a fresh sample


class Examples(NamedTuple):
    """Log-odds to start from; positive and total weight, in rows; and how many rows each is."""

    logit: Floats
    positive: Floats
    total: Floats
    rows: Floats
    fold: Indices


class Boosted(NamedTuple):
    """New log-odds are intercept + slope * old log-odds + the shift of each rule that holds."""

    intercept: float
    slope: float
    shifts: dict[Rule, float]


def boost(examples: Examples, features: Sequence[Bins], rng: np.random.Generator) -> Steps[Boosted]:
    conditions = _Conditions(features, examples.rows)
    folds = [examples.fold != fold for fold in range(FOLDS)]
    trials = [_Booster(examples, conditions, train, rng) for train in folds if train.any()]
    losses = [sum(trial.held_out_loss() for trial in trials)]
    while len(losses) <= min(_MOST_ROUNDS, int(np.argmin(losses)) + _PATIENCE):
        for trial in trials:
            trial.add_rule()
        yield
        losses.append(sum(trial.held_out_loss() for trial in trials))

    final = _Booster(examples, conditions, np.ones(len(examples.fold), bool), rng)
    for _ in range(np.argmin(losses)):
        final.add_rule()
        yield
    shifts: dict[Rule, float] = defaultdict(float)
    for chosen, shift in final.steps:
        shifts[conditions.rule(chosen)] += shift
    return Boosted(final.intercept, final.slope, dict(shifts))


class _Conditions:
    """The simple conditions of all the features, numbered in one list; and their bins likewise."""

    def __init__(self, features: Sequence[Bins], rows: Floats) -> None:
        firsts = np.cumsum([0, *(bins.count for bins in features)])
        self.features, self.bin_count = features, int(firsts[-1])
        self.bin_of_row = np.column_stack([bins.codes for bins in features]) + firsts[:-1]
        self.sets: list[tuple[int, Bools]] = []
        sizes = []
        for place, bins in enumerate(features):
            size = bins.simple @ totals(bins.codes, rows, bins.count)
            large = np.minimum(size, rows.sum() - size) >= MIN_ROWS
            self.sets += [(place, chosen) for chosen in bins.simple[large] > 0]
            sizes.append(size[large])
        # Alone, a condition and its opposite are the same rule. The smaller one is easier to read.
        self.is_minority = np.concatenate(sizes) <= rows.sum() / 2
        members = [firsts[place] + np.flatnonzero(chosen) for place, chosen in self.sets]
        self.members = np.concatenate(members)
        self.starts = np.cumsum([0, *map(len, members[:-1])])

    def sums(self, rows: Indices, columns: Floats) -> Floats:
        """Each column's sum over those of the rows that meet each condition."""
        bins = self.bin_of_row.take(rows, axis=0).ravel()
        repeated = columns.take(rows, axis=1).repeat(len(self.features), axis=1)
        by_bin = np.array([totals(bins, column, self.bin_count) for column in repeated])
        return np.add.reduceat(by_bin.take(self.members, axis=1), self.starts, axis=1)

    def holds(self, number: int) -> Bools:
        place, chosen = self.sets[number]
        return chosen.take(self.features[place].codes)

    def rule(self, numbers: tuple[int, ...]) -> Rule:
        """Two conditions on one feature become one."""
        merged: dict[int, Bools] = {}
        for place, chosen in (self.sets[number] for number in sorted(numbers)):
            merged[place] = chosen & merged.get(place, chosen)
        return Rule(tuple(self.features[at].condition(merged[at].astype(float)) for at in merged))


class _Booster:
    """One run of boosting on the `train` rows. It keeps the log-odds of the others too."""

    def __init__(
        self, examples: Examples, conditions: _Conditions, train: Bools, rng: np.random.Generator
    ) -> None:
        self.examples, self.conditions, self.rng = examples, conditions, rng
        self.train, self.held_out = np.flatnonzero(train), np.flatnonzero(~train)
        self.positive, self.total = examples.positive * train, examples.total * train
        self.logit, self.intercept, self.slope = examples.logit.copy(), 0.0, 1.0
        self.steps: list[tuple[tuple[int, ...], float]] = []
        self.leaders: list[int] = []

    def held_out_loss(self) -> float:
        rows, logit = self.held_out, self.logit[self.held_out]
        positive, total = self.examples.positive[rows], self.examples.total[rows]
        return dot(total, np.logaddexp(0, logit)) - dot(positive, logit)

    def add_rule(self) -> None:
        """One damped Newton step for the best rule, and full ones for the intercept and slope."""
        q = sigmoid(self.logit)
        gradient, hessian = self.positive - self.total * q, self.total * q * (1 - q)
        level_hessian = hessian.sum() + 1e-9
        centre = dot(hessian, self.examples.logit) / level_hessian
        x = self.examples.logit - centre
        slope_hessian = dot(hessian * x, x) + _RIDGE
        # The last two columns say how much of a rule the intercept and slope could take over.
        columns = np.array([gradient, hessian, hessian * x])

        def curvature(sums: Floats, share: float = 1.0) -> Floats:
            taken = sums[1] ** 2 / level_hessian + sums[2] ** 2 / slope_hessian
            left: Floats = np.maximum(sums[1] - taken / share, 0) + _RIDGE
            return left

        rows = self.train
        if len(rows) > _MOST_SCANNED:
            rows = rows[self.rng.random(len(rows)) < _MOST_SCANNED / len(rows)]

        def gains(among: Indices) -> Floats:
            sums = self.conditions.sums(among, columns)
            gain: Floats = sums[0] ** 2 / curvature(sums, len(rows) / len(self.train))
            return gain

        chosen, inside = self._best_rule(gains, rows)
        sums = np.einsum("ij,j->i", columns, 1.0 * inside)
        shift = float(_RATE * sums[0] / curvature(sums))
        level = float(gradient.sum() - shift * sums[1]) / (level_hessian + _RIDGE)
        tilt = float(dot(gradient, x) - shift * sums[2]) / slope_hessian
        tilt = max(tilt, LEAST_SLOPE - self.slope)
        self.logit += shift * inside + level + tilt * x
        self.intercept, self.slope = self.intercept + level - tilt * centre, self.slope + tilt
        self.steps.append((chosen, shift))

    def _best_rule(
        self, gains: Callable[[Indices], Floats], rows: Indices
    ) -> tuple[tuple[int, ...], Bools]:
        """The best condition; or a pair with it, or with the best of a random earlier round."""
        alone = gains(rows)
        self.leaders.append(int(alone.argmax()))
        single = int(np.where(self.conditions.is_minority, alone, -1).argmax())
        chosen: tuple[int, ...] = (single,)
        inside, gain = self.conditions.holds(single), alone[single]
        for first in {self.leaders[-1], self.leaders[self.rng.integers(len(self.leaders))]}:
            within = self.conditions.holds(first)
            paired = gains(rows[within[rows]]) / _PAIR_PENALTY
            second = int(paired.argmax())
            if paired[second] > gain:
                both = within & self.conditions.holds(second)
                if self.examples.rows[both].sum() >= MIN_ROWS:
                    chosen, inside, gain = (first, second), both, paired[second]
        return chosen, inside
