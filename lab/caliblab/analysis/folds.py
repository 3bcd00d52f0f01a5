"""Folds for rows that are not independent: in order of time, or with each cluster whole."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from caliblab.data.arrays import Floats, Indices
from caliblab.data.predictions import Predictions
from caliblab.uncertainty.interval import MIN_EVENTS
from caliblab.uncertainty.stretches import distinct_times, places, sorted_times

FOLDS = 5
# Shares of the rows at which the repair is fitted anew. The rows before the first stay as they are.
_REFITS = 0.05, 0.15, 0.3, 0.5, 0.75


class Plan(NamedTuple):
    """Each row's fold, and the folds that each fold's repair is fitted on, which may be none.

    `final` are the folds that the saved repair is fitted on.
    """

    fold: Indices
    training: list[list[int]]
    final: list[int]

    @property
    def forwards(self) -> bool:
        return not self.training[0]


def all_others(folds: int) -> list[list[int]]:
    return [[other for other in range(folds) if other != fold] for fold in range(folds)]


def _by_cluster(cluster: Indices, seed: int) -> Plan:
    present = np.flatnonzero(np.bincount(cluster))
    fold = np.zeros(present[-1] + 1, np.intp)
    fold[present] = np.random.default_rng(seed).permutation(len(present)) % FOLDS
    folds = min(FOLDS, len(present))
    return Plan(fold[cluster], all_others(folds), list(range(folds)))


def _classes_by(fold: Indices, rows: Predictions) -> Floats:
    """How many positive and negative rows each fold has, whatever their importance."""
    total, positive = rows.row_counts()
    return np.column_stack([np.bincount(fold, each) for each in (positive, total - positive)])


def _forwards(rows: Predictions, time: NDArray[Any], change: Any) -> Plan | None:
    """Each stretch is repaired from its past: after a change, from the rows since that change."""
    ordered = sorted_times(time)
    starts = [ordered[int(share * len(time))] for share in _REFITS]
    if change is not None:
        recent = ordered[ordered >= change]
        starts += [change, recent[len(recent) // 3]]
    cuts = distinct_times(np.array(starts))
    cuts = cuts[cuts > ordered[0]]
    fold = places(np.append(ordered[0], cuts), time)
    since = 0 if change is None else int(cuts.searchsorted(change, "right"))
    counts = _classes_by(fold, rows)

    def past(stop: int) -> list[int]:
        spans = (list(range(start, stop)) for start in (since, 0))
        return next((span for span in spans if counts[span].sum(axis=0).min() >= MIN_EVENTS), [])

    training = [past(stop) for stop in range(len(counts))]
    repaired = counts[[bool(span) for span in training]].sum()
    return Plan(fold, training, past(len(counts))) if 2 * repaired >= counts.sum() else None


def plan_of(rows: Predictions, seed: int, change: Any = None) -> Plan | None:
    """None leaves the folds to chance. `change` is the time from which rows are recent.

    Time comes before clusters, unless it would leave most of the rows with no past to learn from.
    """
    time, cluster = rows.columns.get("time"), rows.columns.get("cluster")
    plan = _forwards(rows, time.values, change) if time else None
    return plan or (_by_cluster(cluster.values, seed) if cluster else None)
