"""Additive rules on the log-odds, by gradient boosting (Friedman, 2001) with Newton steps.

Each round adds a little of the one rule that most lowers the log loss. Four boosters each leave out
a quarter of the rows, and the repair is their average. The rows left out choose how many rounds
count, which may be none.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from caliblab.data.arrays import (
    Bools,
    Floats,
    Indices,
    dot,
    histograms_of,
    sigmoid,
    softplus,
    totals,
)
from caliblab.data.steps import Steps
from caliblab.rules.bins import MIN_ROWS, Bins
from caliblab.rules.conditions import Rule

FOLDS = 4
LEAST_SLOPE = 0.05  # a higher score always means a higher probability
# Chosen on the development tables of benchmarks/segments_tables.py, where the gain is level
# around these values. Each further condition must raise a rule's gain _PENALTY times.
_RATE, _RIDGE, _PENALTY = 0.3, 4.0, 1.5
_DOUBTFUL_GAIN = 4.0  # in log likelihood; rules that gain so little are halved, as it may be luck
_MOST_ROUNDS, _PATIENCE = 150, 20
_MOST_SCANNED = 20_000  # past this many rows, each round chooses its rule on a fresh sample

_Gains = Callable[[Floats], Floats]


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


class _Candidate(NamedTuple):
    """A rule's conditions, its rows, and its gain after the penalty."""

    conditions: tuple[int, ...]
    inside: Bools
    gain: float


class _Step(NamedTuple):
    """One round: its rule's conditions and shift, and what it adds to the intercept and slope."""

    conditions: tuple[int, ...]
    shift: float
    intercept: float
    slope: float


def boost(examples: Examples, features: Sequence[Bins], rng: np.random.Generator) -> Steps[Boosted]:
    conditions = _Conditions(features, examples.rows)
    boosters = [_Booster(examples, conditions, examples.fold != k, rng) for k in range(FOLDS)]
    losses = [_loss_of_average(boosters, examples)]
    while len(losses) <= min(_MOST_ROUNDS, int(np.argmin(losses)) + _PATIENCE):
        for booster in boosters:
            booster.add_rule()
        yield
        losses.append(_loss_of_average(boosters, examples))

    gain = losses[0] - min(losses)
    weight = gain / (gain + _DOUBTFUL_GAIN) / FOLDS
    steps = [step for booster in boosters for step in booster.steps[: np.argmin(losses)]]
    shifts: dict[Rule, float] = defaultdict(float)
    for step in steps:
        shifts[conditions.rule(step.conditions)] += weight * step.shift
    intercept = weight * sum(step.intercept for step in steps)
    return Boosted(intercept, 1 + weight * sum(step.slope for step in steps), dict(shifts))


def _loss_of_average(boosters: Sequence["_Booster"], examples: Examples) -> float:
    """The log loss to expect of the boosters' average on new rows (Krogh and Vedelsby, 1995).

    It is their own loss on the rows that they left out, less their ambiguity: how far they differ
    from one another, which needs no outcomes.
    """
    logits = np.array([booster.logit for booster in boosters])
    each, held_out = softplus(logits), (examples.fold, np.arange(len(examples.fold)))
    own = dot(examples.total, each[held_out]) - dot(examples.positive, logits[held_out])
    return own - dot(examples.total, each.mean(axis=0) - softplus(logits.mean(axis=0)))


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
        by_bin = histograms_of(bins, repeated, self.bin_count)
        return np.add.reduceat(by_bin.take(self.members, axis=1), self.starts, axis=1)

    def holds(self, number: int) -> Bools:
        place, chosen = self.sets[number]
        return chosen.take(self.features[place].codes)

    def rule(self, numbers: tuple[int, ...]) -> Rule:
        """Conditions on one feature become one."""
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
        self.train = np.flatnonzero(train)
        self.positive, self.total = examples.positive * train, examples.total * train
        self.logit, self.slope = examples.logit.copy(), 1.0
        self.steps: list[_Step] = []
        self.used: list[int] = []  # the conditions of its rules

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

        def gains(sums: Floats) -> Floats:
            gain: Floats = sums[0] ** 2 / curvature(sums, len(rows) / len(self.train))
            return gain

        chosen, inside, _ = self._best_rule(gains, rows, columns)
        sums = np.einsum("ij,j->i", columns, 1.0 * inside)
        shift = float(_RATE * sums[0] / curvature(sums))
        level = float(gradient.sum() - shift * sums[1]) / (level_hessian + _RIDGE)
        tilt = float(dot(gradient, x) - shift * sums[2]) / slope_hessian
        tilt = max(tilt, LEAST_SLOPE - self.slope)
        self.logit += shift * inside + level + tilt * x
        self.slope += tilt
        self.steps.append(_Step(chosen, shift, level - tilt * centre, tilt))
        self.used += chosen

    def _best_rule(self, gains: _Gains, rows: Indices, columns: Floats) -> _Candidate:
        """The best condition, or a pair that holds a promising one, and then perhaps a third.

        The promising conditions are the best that few rows meet, the best that most do, and one
        that was used before.
        """
        conditions, minority = self.conditions, self.conditions.is_minority
        overall = conditions.sums(rows, columns)
        alone = gains(overall)
        single, common = (int(np.where(side, alone, -1).argmax()) for side in (minority, ~minority))
        best = _Candidate((single,), conditions.holds(single), alone[single])
        earlier = self.used[self.rng.integers(len(self.used))] if self.used else single
        for first in {single, common, earlier}:
            within = conditions.holds(first)
            if minority[first]:
                sums = conditions.sums(rows.compress(within.take(rows)), columns)
            else:  # the rows outside are fewer, so they are quicker to add up
                sums = overall - conditions.sums(rows.compress(~within.take(rows)), columns)
            best = self._narrowed((first,), within, gains(sums), best)
        if len(best.conditions) == 2:
            sums = conditions.sums(rows.compress(best.inside.take(rows)), columns)
            best = self._narrowed(best.conditions, best.inside, gains(sums), best)
        return best

    def _narrowed(
        self, given: tuple[int, ...], within: Bools, gains: Floats, best: _Candidate
    ) -> _Candidate:
        """The given conditions and the one that `gains` most with them, if that beats the best."""
        gains = gains / _PENALTY ** len(given)
        better = np.flatnonzero(gains > best.gain)
        for added in better[np.argsort(-gains[better])].tolist():
            inside = within & self.conditions.holds(added)
            if self.examples.rows.compress(inside).sum() >= MIN_ROWS:
                return _Candidate((*given, added), inside, gains[added])
        return best
