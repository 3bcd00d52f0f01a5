"""Made-up populations with known true rates, against which an interval is right or wrong."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from caliblab.arrays import Bools, Floats, sigmoid
from caliblab.table import ScoreTable, table_of_rows


@dataclass(frozen=True)
class Draw:
    """Rows from a world. `trait` and `other` are independent standard normal features."""

    trait: Floats
    other: Floats
    outcome: Bools
    weight: Floats | None

    def table(self, score: Floats) -> ScoreTable:
        return table_of_rows(score, self.outcome, self.weight, importance=True)


@dataclass(frozen=True)
class Population:
    """As a `Draw`, with true rates in place of outcomes."""

    trait: Floats
    other: Floats
    rate: Floats
    weight: Floats

    def table(self, score: Floats) -> ScoreTable:
        return ScoreTable(score, self.rate * self.weight, self.weight)


@dataclass(frozen=True)
class World:
    """The log-odds of the outcome are normal. Weights are "", "uneven" or "undersampled"."""

    name: str
    centre: float
    spread: float
    decimals: int | None = None
    weights: str = ""

    def rate(self, trait: Floats) -> Floats:
        return self.score(trait, 1.0, 0.0)

    def overconfident(self, trait: Floats) -> Floats:
        return self.score(trait, 1.4, 0.2)

    def score(self, trait: Floats, slope: float, shift: float) -> Floats:
        """The true rate with its log-odds stretched and shifted."""
        score = sigmoid(slope * (self.centre + self.spread * trait) + shift)
        return score if self.decimals is None else score.round(self.decimals)

    def draw(self, rows: int, rng: np.random.Generator) -> Draw:
        if self.weights != "undersampled":
            trait, other = rng.standard_normal((2, rows))
            weight = rng.lognormal(0, 1, rows) if self.weights else None
            return Draw(trait, other, rng.random(rows) < self.rate(trait), weight)
        trait = rng.standard_normal(10 * rows)
        outcome = rng.random(len(trait)) < self.rate(trait)
        kept = np.flatnonzero(outcome | (rng.random(len(trait)) < 0.1))[:rows]
        weight = np.where(outcome[kept], 1.0, 10.0)
        return Draw(trait[kept], rng.standard_normal(len(kept)), outcome[kept], weight)

    def population(self, points: int) -> Population:
        """An even lattice over both features, weighted by how common each point is."""
        trait = np.linspace(-6, 6, points)
        shares = np.arange(1, points + 1) * (5**0.5 - 1) / 2 % 1
        other = np.array([NormalDist().inv_cdf(share) for share in shares.tolist()])
        return Population(trait, other, self.rate(trait), np.exp(-(trait**2) / 2))


WORLDS = (
    World("common", -1.0, 1.5),
    World("rare", -5.0, 1.5),
    World("sharp", -1.0, 6.0),
    World("tied", -1.0, 2.5, decimals=1),
    World("weighted", -1.0, 1.5, weights="uneven"),
    World("rare weighted", -4.0, 1.5, weights="uneven"),
    World("undersampled", -4.0, 1.5, weights="undersampled"),
)
