"""Seeded folds that do not depend on the order of the rows."""

from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from caliblab.analysis.folds import FOLDS, Plan, all_others
from caliblab.data.arrays import Floats, Indices
from caliblab.data.members import Clusters
from caliblab.data.predictions import Predictions
from caliblab.data.table import PooledTable, ScoreTable
from caliblab.uncertainty.strata import coarsened

_MOST_SHUFFLED = 200_000


class Fold(NamedTuple):
    """A repair is fitted on `train` and judged on `test`. With no rows to fit on, none is made."""

    train: PooledTable
    test: PooledTable


class Deal:
    """One model's rows, each class split at random. `table` is those rows, pooled.

    Rows that weigh the same are dealt as counts, which needs no second sort. A `plan` leaves
    nothing to chance.
    """

    def __init__(self, rows: Predictions, table: PooledTable, seed: int, plan: Plan | None) -> None:
        self._rows, self._seed, self._plan = rows, seed, plan
        self._training = plan.training if plan else all_others(FOLDS)
        (self._given,) = rows.scores.values()
        self.coarse, self._lowest = coarsened(table)
        counts = np.array([self.coarse.positive, self.coarse.negative])
        whole = not table.squares and not (counts % 1).any() and counts.max() < 2**53
        self._as_counts = whole and not plan
        self.shares_out_counts = self._as_counts and rows.weights_are_counts

    @cached_property
    def folds(self) -> list[Fold]:
        return [
            Fold(self._table_of(past), self._table_of([fold], self._clusters_of(fold)))
            for fold, past in enumerate(self._training)
        ]

    def _table_of(self, folds: list[int], clusters: Clusters | None = None) -> PooledTable:
        positive, negative, *squares = self._weights[:, folds].sum(axis=1)
        squared, coarse = (squares[0], squares[1]) if squares else None, self.coarse
        total = positive + negative
        table = ScoreTable(coarse.score, positive, total, coarse.logit, squared, clusters)
        return table.take(np.flatnonzero(total)).pooled()

    def _clusters_of(self, fold: int) -> Clusters | None:
        """The fold's rows, as members of the coarse table's."""
        if (whole := self.coarse.clusters) is None:
            return None
        own = whole.members.only((self.fold_of_rows == fold)[whole.members.home])
        members = replace(own, home=whole.row[own.home])
        return Clusters(whole.length, lambda: (members, np.arange(whole.length)))

    @cached_property
    def fold_of_rows(self) -> Indices:
        """Each row's fold. A count has none, as the rows that it stands for are shared out."""
        if self._plan:
            return self._plan.fold
        rows, rng = self._rows, np.random.default_rng(self._seed)
        if rows.outcome is None or self.shares_out_counts:
            raise ValueError("this needs a row for each prediction, and these rows are counted")
        ties = [column.values for column in rows.columns.values()]
        order = np.lexsort([*ties, rows.weights, self._given])
        fold = np.empty(len(order), np.intp)
        for side, own in enumerate([order[rows.outcome[order]], order[~rows.outcome[order]]]):
            if self._as_counts:
                own = rng.permutation(own)
                own = own[np.argsort(self._places[own], kind="stable")]
                counts = self._weights[side].T.ravel().astype(np.intp)
                fold[own] = np.arange(len(counts)).repeat(counts) % FOLDS
            else:
                fold[own] = rng.permutation(len(own)) % FOLDS
        return fold

    @cached_property
    def _places(self) -> Indices:
        """Each row's place in the coarse table. Scores are found far faster in rising order."""
        if self.coarse.clusters:
            return self.coarse.clusters.row
        order, places = np.argsort(self._given), np.empty(len(self._given), np.intp)
        places[order] = self._lowest.searchsorted(self._given[order], "right") - 1
        return places

    @cached_property
    def _weights(self) -> Floats:
        """By fold and place: positive and negative weight, then their squares if those matter."""
        if self._as_counts:
            rng = np.random.default_rng(self._seed)
            counts = self.coarse.positive, self.coarse.negative
            return np.array([self._dealt_counts(column, rng) for column in counts])
        rows = self._rows.table(self._rows.models[0])
        columns = rows.positive, rows.negative, *(rows.squares or ())
        return np.array([self._sums(self.fold_of_rows, self._places, each) for each in columns])

    def _dealt_counts(self, counts: Floats, rng: "np.random.Generator") -> Floats:
        if counts.sum() > _MOST_SHUFFLED:
            dealt = rng.multinomial(counts.astype(np.int64), [1 / FOLDS] * FOLDS)
            return dealt.T.astype(np.float64)
        places = np.arange(len(counts)).repeat(counts.astype(np.intp))
        return self._sums((rng.permutation(len(places)) % FOLDS).astype(np.intp), places)

    def _sums(self, fold: Indices, places: Indices, weight: Floats | None = None) -> Floats:
        folds = len(self._training)
        sums = np.bincount(fold * len(self.coarse) + places, weight, folds * len(self.coarse))
        return sums.reshape(folds, -1).astype(np.float64)
