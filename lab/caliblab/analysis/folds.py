"""The plan of folds: the rows that each repair is fitted on, and those that it is judged on.

Every plan is seeded, and none depends on the order of the rows.
"""

from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

import numpy as np

from caliblab.analysis.rows import ModelRows
from caliblab.data.arrays import Indices
from caliblab.data.matrix import row_blocks
from caliblab.data.predictions import MulticlassPredictions, Predictions
from caliblab.uncertainty.stretches import distinct_times, places, sorted_times
from caliblab.variance.sample_size import MIN_EVENTS

FOLDS = 5  # as in scikit-learn
# The shares of the rows after which a repair is fitted anew. Each past is 1.5 to 3 times the last.
_REFITS = 0.05, 0.15, 0.3, 0.5, 0.75


class By(Enum):
    """What decides the folds. The first that the rows allow is used."""

    SPLIT = auto()
    TIME = auto()
    CLUSTERS = auto()
    CHANCE = auto()


@dataclass(frozen=True, eq=False)
class Plan:
    """Fold k is judged under a repair that is fitted on the folds `training[k]`, if there are any.

    `fold` has an entry for each of the model's rows, which is −1 for one that takes no part.
    """

    by: By
    fold: Indices
    training: list[list[int]]

    def __len__(self) -> int:
        return len(self.training)

    def test(self, k: int) -> Indices:
        return np.flatnonzero(self.fold == k)

    def train(self, k: int) -> Indices:
        return np.flatnonzero(np.isin(self.fold, self.training[k]))

    @property
    def cross_fits(self) -> bool:
        """Whether each row both judges one repair and shapes the others."""
        return self.by in (By.CLUSTERS, By.CHANCE)


def plan_of(rows: ModelRows, seed: int, since: Any = None) -> Plan:
    """`since` is the time from which rows count as recent, if calibration changed."""
    fold = np.full(len(rows.data), -1, np.intp)
    if rows.is_split:
        fold[rows.judged], fold[rows.fitting] = 0, 1
        return Plan(By.SPLIT, fold, [[1]])
    judged = rows.forecast.take(rows.judged)
    if "time" in judged.columns and (forwards := _forwards(judged, since)):
        fold[rows.judged], training = forwards
        return Plan(By.TIME, fold, training)
    by, rng = By.CHANCE, np.random.default_rng(seed)
    if "cluster" in judged.columns:
        by, fold[rows.judged] = By.CLUSTERS, _whole_clusters(judged.columns["cluster"].values, rng)
    elif isinstance(rows.data, MulticlassPredictions):
        fold[rows.judged] = _within_classes(rows.data, np.flatnonzero(rows.judged), rng)
    else:
        fold[rows.judged] = _within_outcomes(judged, rng)
    folds = range(FOLDS)
    return Plan(by, fold, [[other for other in folds if other != k] for k in folds])


def _forwards(rows: Predictions, since: Any) -> tuple[Indices, list[list[int]]] | None:
    """Each stretch of time is repaired from its past: after a change, from the rows since then.

    None if that would leave most of the rows with no past to learn from.
    """
    time = rows.columns["time"].values
    ordered = sorted_times(time)
    starts = [ordered[int(share * len(time))] for share in _REFITS]
    if since is not None and len(recent := ordered[ordered >= since]):
        starts += [since, recent[len(recent) // 3]]
    cuts = distinct_times(np.array(starts))
    cuts = cuts[cuts > ordered[0]]
    fold = places(np.append(ordered[0], cuts), time)
    first_recent = 0 if since is None else int(cuts.searchsorted(since, "right"))
    total, positive = rows.row_counts()
    counts = np.column_stack([np.bincount(fold, each) for each in (positive, total - positive)])

    def past(stop: int) -> list[int]:
        spans = (list(range(start, stop)) for start in (first_recent, 0))
        return next((span for span in spans if counts[span].sum(axis=0).min() >= MIN_EVENTS), [])

    training = [past(stop) for stop in range(len(counts))]
    repaired = counts[[bool(span) for span in training]].sum()
    return (fold, training) if 2 * repaired >= counts.sum() else None


def _whole_clusters(cluster: Indices, rng: "np.random.Generator") -> Indices:
    present = np.flatnonzero(np.bincount(cluster))
    fold = np.zeros(present[-1] + 1, np.intp)
    fold[present] = rng.permutation(len(present)) % FOLDS
    return fold[cluster]


def canonical_order(rows: Predictions) -> Indices:
    """The rows by score, and where scores tie by all else that could tell them apart."""
    ties = [column.values for column in rows.columns.values()]
    if rows.weight is not None:
        ties.append(rows.weight)
    (score,) = rows.scores.values()
    return np.lexsort([*ties, score]) if ties else np.argsort(score)


def _within_outcomes(rows: Predictions, rng: "np.random.Generator") -> Indices:
    """The positive rows are spread evenly over the folds, and so are the others."""
    order = canonical_order(rows)
    positive = rows.row_counts()[1][order] > 0
    fold = np.empty(len(order), np.intp)
    for own in order[positive], order[~positive]:
        fold[own] = rng.permutation(len(own)) % FOLDS
    return fold


def _within_classes(
    data: MulticlassPredictions, rows: Indices, rng: "np.random.Generator"
) -> Indices:
    """Each class is spread evenly. A hash of a row's probabilities stands in for its one score."""
    rank = np.argsort(np.argsort(data.classes))  # so that the order of the columns is no matter
    salt = rng.integers(2**64, size=len(rank), dtype=np.uint64)[rank] | np.uint64(1)
    hashes = np.empty(len(data.labels), dtype=np.uint64)
    for block_rows, block in row_blocks(data.matrix):
        bits = np.add(block, 0.0, out=block).view(np.uint64)  # -0.0 becomes 0.0
        bits ^= bits >> np.uint64(32)  # round numbers have no low bits to multiply
        hashes[block_rows] = np.einsum("ij,j->i", bits, salt)
    label = rank[data.labels[rows]]
    shuffled = np.lexsort((data.weights[rows], label, hashes[rows]))[rng.permutation(len(rows))]
    fold = np.empty(len(rows), np.intp)
    fold[shuffled[np.argsort(label[shuffled], kind="stable")]] = np.arange(len(rows)) % FOLDS
    return fold
