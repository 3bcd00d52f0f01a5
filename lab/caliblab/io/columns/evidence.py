"""What whole columns say about one another. Nothing here depends on the order of the rows."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from caliblab.data.arrays import Bools, Floats, Indices

# Standard errors from which a link is no accident.
_CLEAR = 3.0


class Link(NamedTuple):
    """The correlation of a score with an outcome, and its standard error if there were none."""

    correlation: float = 0.0
    error: float = math.inf

    @property
    def strength(self) -> float:
        return abs(self.correlation)

    @property
    def clear(self) -> bool:
        return self.strength > _CLEAR * self.error

    def beats(self, other: "Link") -> bool:
        """Whether this is far stronger, and by more than chance."""
        lead = self.strength - other.strength
        return self.clear and lead > max(other.strength / 2, 2 * self.error)


def link(score: Floats, outcome: Floats, counts: Floats | None = None) -> Link:
    """Over the rows where both are finite. `counts` is how many rows each stands for."""
    usable = np.isfinite(score) & np.isfinite(outcome)
    weight = usable.astype(np.float64) if counts is None else np.where(usable, counts, 0)
    if not (rows := float(weight.sum())):
        return Link()
    x, y = (np.where(usable, each, 0).clip(-1e6, 1e6) for each in (score, outcome))
    x -= weight @ x / rows
    y -= weight @ y / rows
    variances = float(weight * x @ x) / rows, float(weight * y @ y) / rows
    if min(variances) < 1e-24:
        return Link()
    return Link(float(weight * x @ y) / rows / math.sqrt(math.prod(variances)), rows**-0.5)


def separates(score: Floats, outcome: Floats) -> bool:
    """Whether a threshold on the score gives the outcome exactly, on too many rows for luck."""
    scored = np.isfinite(score)
    one, other = score[scored & (outcome == 1)], score[scored & (outcome == 0)]
    if math.comb(len(one) + len(other), min(len(one), len(other), 10)) < 10_000:
        return False
    return bool(one.min() > other.max() or one.max() < other.min())


def are_shares(columns: Sequence[Floats]) -> bool:
    """Whether these columns sum to 1, within rounding, in most of the rows that they all fill."""
    total = np.zeros(len(columns[0]))
    for column in columns:
        total += column.clip(-2, 2)
    near = np.abs(total - 1) <= min(0.05, 0.005 * len(columns)) + 1e-6
    return bool(2 * np.count_nonzero(near) > np.count_nonzero(~np.isnan(total)))


def design_effect(residual: Floats, cluster: Indices) -> float:
    """How much clusters inflate the variance of the mean residual, or 1 if that is not clear.

    A one-way analysis of variance decides, with Fisher's normal approximation to log F.
    """
    sizes = np.bincount(cluster)
    clusters, rows = np.count_nonzero(sizes), len(residual)
    if clusters < 2 or rows - clusters < 10:
        return 1.0
    centred = residual - residual.mean()
    sums, total = np.bincount(cluster, centred), float(centred @ centred)
    between = float((sums**2 / np.maximum(sizes, 1)).sum())
    degrees = clusters - 1, rows - clusters
    critical = math.exp(_CLEAR * math.sqrt(2 / degrees[0] + 2 / degrees[1]))
    if total < 1e-20 or between / degrees[0] <= critical * (total - between) / degrees[1]:
        return 1.0
    return max(1.0, float(sums @ sums) / total)


def repeats(rows: Floats, side: Bools) -> bool:
    """Whether the rows on one side are, in any order, largely those on the other.

    Each row is one number, made of its score and its outcome.
    """
    scored = ~np.isnan(rows)
    few, many = sorted((np.sort(rows[scored & each]) for each in (side, ~side)), key=len)
    if len(few) == len(many) and np.array_equal(few, many):
        return len(few) > 0
    # Where scores are coarse, different rows look alike.
    if len(few) < 20 or np.count_nonzero(np.diff(many)) < 0.9 * len(many):
        return False
    found = many[np.searchsorted(many, few).clip(max=len(many) - 1)] == few
    return bool(len(np.unique(few[found])) > 0.75 * len(few))
