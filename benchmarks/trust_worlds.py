"""Worlds in which a verdict, a gate or a saved repair could mislead. Shifts are in log-odds."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from caliblab.data.arrays import Bools, Floats, sigmoid

Rng = np.random.Generator
# Of how far through the history a row is, from 0 to 1, and of its outcome: the chance of a blank.
Blanks = Callable[[Floats, Bools], Floats]
FIRST_DAY = np.datetime64("2021-01-01")
_FRESH_ROWS = 20_000


class Draw(NamedTuple):
    """The arguments of `analyze`, and fresh scores with their true rates."""

    y_true: Floats
    y_prob: dict[str, Floats]
    options: dict[str, Any]
    fresh: Floats
    fresh_rate: Floats


@dataclass(frozen=True)
class World:
    """`kind` says what is right. A "sound" model should pass, and a "broken" one must not. A
    "lasting" fault must not pass, and should also be repaired. No repair may harm, even in "any".

    `shift` is a function of how far through the history a row is; fresh rows come just after it,
    unless `fresh_shift` says otherwise. With `days` of 0 the rows have no time.
    """

    kind: str
    rows: int = 12_000
    days: int = 730
    mean: float = -1.2
    slope: float = 1.0
    shift: Callable[[Floats], Floats] = np.zeros_like
    fresh_shift: Callable[[Floats], Floats] | None = None
    shocks: float = 0.0
    blanks: Blanks | None = None
    groups: int = 0
    grades: bool = False
    models: int = 1
    cluster_size: int = 0
    # The calibration rows, as the share of the history that they are drawn from.
    split: float = 0.0
    lowest_score: float = 0.0

    def draw(self, rng: Rng) -> Draw:
        days = self.days or 1
        day = rng.integers(0, days, self.rows)
        through = (day + 0.5) / days if self.days else rng.random(self.rows)
        # Each further model sees less of the same signal, and is calibrated too.
        signals = rng.normal(0, 1.2 / np.sqrt(self.models), (self.models, self.rows)).cumsum(axis=0)
        logit = self.mean + signals[-1]
        true = self.slope * logit + self.shift(through) + rng.normal(0, self.shocks, days)[day]
        luck, options = rng.random(self.rows), self._columns(rng, day, through, logit)
        if self.cluster_size:  # a cluster's rows share their luck, and so tend to share an outcome
            options["cluster"] = np.argsort(np.argsort(day)) // self.cluster_size
            luck = luck[options["cluster"]]
        event = luck < sigmoid(true)
        y_true = event.astype(float)
        if self.blanks:
            y_true[rng.random(self.rows) < self.blanks(through, event)] = np.nan
        y_prob = {"model": sigmoid(logit)}
        for seen, signal in enumerate(signals[:-1], 1):
            unseen = 1.2 * np.sqrt(1 - seen / self.models)
            y_prob[f"rival {seen}"] = _averaged(self.mean + signal, unseen)
        kept = y_prob["model"] > self.lowest_score
        fresh = rng.normal(self.mean, 1.2, _FRESH_ROWS)
        later = self.fresh_shift(rng.random(_FRESH_ROWS)) if self.fresh_shift else None
        moved = self.shift(np.ones(_FRESH_ROWS)) if later is None else later
        return Draw(
            y_true[kept],
            {name: scores[kept] for name, scores in y_prob.items()},
            {name: column[kept] for name, column in options.items()},
            sigmoid(fresh),
            sigmoid(self.slope * fresh + moved + rng.normal(0, self.shocks, _FRESH_ROWS)),
        )

    def _columns(self, rng: Rng, day: Any, through: Floats, logit: Floats) -> dict[str, Any]:
        columns: dict[str, Any] = {}
        if self.days:
            columns["time"] = FIRST_DAY + day
        if self.groups:
            columns["groups"] = rng.integers(0, self.groups, self.rows)
        if self.grades:
            columns["grades"] = np.digitize(logit - self.mean, [-1.5, -0.75, 0, 0.75, 1.5])
        if self.split:
            share = 1.0 if self.split < 0.6 else 0.5
            columns["calibration"] = (through < self.split) & (rng.random(self.rows) < share)
        return columns


def _averaged(logit: Floats, spread: float) -> Floats:
    """The mean probability over a normal part of the log-odds that a model does not see."""
    nodes, weights = np.polynomial.hermite_e.hermegauss(20)
    return np.asarray(sigmoid(logit[:, None] + spread * nodes) @ weights / weights.sum())


def step(size: float, at: float) -> Callable[[Floats], Floats]:
    return lambda through: np.where(through >= at, size, 0.0)


def blank_from(at: float, share: float, of_events: float | None = None) -> Blanks:
    events = share if of_events is None else of_events
    return lambda through, event: np.where(through >= at, np.where(event, events, share), 0.0)


def _decembers(years: int) -> Callable[[Floats], Floats]:
    return lambda through: np.where(through * years % 1 >= 11 / 12, 0.8, 0.0)


def _unmatured(through: Floats, event: Bools) -> Floats:
    """Defaults are known at once, and a repayment only of the oldest loans."""
    return np.where(event, 0.0, through > 0.15)


_SOUND = World("sound")
NAMED = {
    "sound, 150 rows": replace(_SOUND, rows=150, days=0),
    "sound, with time": _SOUND,
    "five sound models, groups and time": replace(_SOUND, models=5, groups=8),
    "sound, grades and time": replace(_SOUND, grades=True),
    "sound, 14 days with shocks of 0.2": replace(_SOUND, rows=28_000, days=14, shocks=0.2),
    "sound, 14 days with shocks of 0.3": replace(_SOUND, rows=28_000, days=14, shocks=0.3),
    "sound, clusters of 10": replace(_SOUND, cluster_size=10, groups=5),
    "sound, 2% of outcomes blank": replace(_SOUND, blanks=blank_from(0, 0.02)),
    "sound, last month blank": replace(_SOUND, days=365, blanks=blank_from(11 / 12, 1)),
    "sound, last month's events known first": replace(
        _SOUND, days=365, blanks=blank_from(11 / 12, 0.7, of_events=0)
    ),
    "1.1 points off, 50 groups": replace(
        _SOUND, rows=200_000, days=0, groups=50, shift=step(0.07, 0)
    ),
    "sound loans, defaults known early": World("any", blanks=_unmatured),
    "sound, fitted on p > 0.27": World("any", days=0, lowest_score=0.27),
    "last quarter shifted by 1.5, 8% blank": World(
        "lasting", rows=30_000, days=365, shift=step(1.5, 0.75), blanks=blank_from(0.75, 0.08)
    ),
    "shifted from October, December half blank": World(
        "broken", rows=24_000, days=1461, shift=step(1, 45 / 48), blanks=blank_from(47 / 48, 0.5)
    ),
    "3% events, +1 and then -1.5": World(
        "broken",
        rows=6_000,
        days=365,
        mean=-4.1,
        shift=lambda through: np.where(through < 11 / 12, 1.0, -1.5),
    ),
    "calibration rows predate a change": World(
        "any", split=0.5, shift=lambda through: np.where(through < 0.8, 1.0, -0.5)
    ),
    "calibration rows straddle a change": World(
        "any", split=1.0, shift=lambda through: np.where(through < 0.7, 1.0, -0.5)
    ),
    "a peak of 0.8 each December": World(
        "any", rows=36_000, days=1095, shift=_decembers(3), fresh_shift=_decembers(1)
    ),
    "a shift that grows by 0.25 a month": World("lasting", days=365, shift=lambda t: 3 * t),
    "a step of 0.6 two thirds through": World("lasting", shift=step(0.6, 2 / 3)),
    "always too extreme, with time": World("lasting", slope=0.6),
}


def mixed(kind: str, rng: Rng) -> World:
    """A world of random size, with a random choice of the complications above."""
    world = World(
        kind,
        rows=int(np.exp(rng.uniform(np.log(3_000), np.log(40_000)))),
        days=int(rng.choice([21, 90, 365, 730, 1461])),
        mean=rng.uniform(-3, 0),
        shocks=rng.choice([0, 0, 0.1, 0.2]),
        groups=int(rng.choice([0, 3, 30])),
        grades=rng.random() < 0.3,
        cluster_size=int(rng.choice([0, 0, 0, 3])),
        blanks=[
            None,
            blank_from(0, 0.02),
            blank_from(rng.uniform(0.9, 0.97), 1),
            blank_from(rng.uniform(0.9, 0.97), 0.7, of_events=0),
        ][rng.integers(4)],
    )
    size = rng.choice([-1, 1]) * rng.uniform(0.8, 1.5)
    if kind == "sound":
        # Grades are cut from the best model's scores, so within them a rival would not be sound.
        return world if world.grades else replace(world, models=int(rng.choice([1, 1, 3])))
    if kind == "lasting":
        return replace(world, shift=step(size, rng.choice([0, rng.uniform(0.3, 0.65)])))
    at = rng.uniform(0.75, 0.9)
    blanks = [None, blank_from(at, rng.uniform(0.02, 0.2))][rng.integers(2)]
    return replace(world, shift=step(np.sign(size) * 1.5, at), blanks=blanks)
