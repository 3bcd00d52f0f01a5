"""The observations behind a table's rows, kept where they come in clusters."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from caliblab.arrays import Bools, Floats, Indices
from caliblab.memo import memo


@dataclass(eq=False)
class Members:
    """Each observation's cluster, outcome and weight."""

    code: Indices
    outcome: Bools
    weight: Floats

    @cached_property
    def rank(self) -> Indices:
        """The codes, renumbered so that every cluster has a member."""
        present = np.bincount(self.code) > 0
        return self.code if present.all() else (np.cumsum(present) - 1)[self.code]

    @cached_property
    def class_weights(self) -> Floats:
        """Each cluster's negative weight, then each one's positive weight."""
        size = self.rank.max(initial=-1) + 1
        sums = np.bincount(self.rank + size * self.outcome, self.weight, 2 * size)
        return sums.reshape(2, size).astype(np.float64)


@dataclass(eq=False)
class Clusters:
    """A table's members in the order of its rows, `count` of them for each row."""

    count: Indices
    members: Members

    @classmethod
    def of(cls, codes: Indices, positive: Floats, total: Floats) -> "Clusters":
        """A counted row that holds both classes has a member for each."""
        if (largest := total.max(initial=0)) > 1e50:  # variances take the squares of sums
            raise ValueError(f"with clusters, a count must be at most 1e50, got {largest:g}")
        codes, count = codes.astype(np.intp, copy=False), np.ones(len(codes), np.intp)
        if ((positive == 0) | (positive == total)).all():
            return cls(count, Members(codes, positive > 0, total))
        weight = np.column_stack([total - positive, positive]).ravel()
        return cls(2 * count, Members(codes.repeat(2), np.tile([False, True], len(codes)), weight))

    @cached_property
    def weight(self) -> Floats:
        """Each cluster's weight."""
        weight: Floats = self.members.class_weights.sum(axis=0)
        return weight

    @property
    def holding(self) -> tuple[int, int]:
        """How many clusters hold a positive, and how many a negative."""
        negatives, positives = np.count_nonzero(self.members.class_weights, axis=1).tolist()
        return positives, negatives

    @cached_property
    def _places(self) -> Indices:
        rows = len(self.count)
        return np.arange(rows).repeat(self.count) + rows * self.members.outcome

    def sums(self, if_positive: Floats, if_negative: Floats) -> Floats:
        """Each cluster's weighted sum of a value that each row has."""
        values = np.concatenate([if_negative, if_positive])
        chosen: Indices | slice = slice(None)
        if np.count_nonzero(values) < len(values) / 4:  # as when a slider moves a threshold
            chosen = self._members_of(np.flatnonzero(values.reshape(2, -1).any(axis=0)))
        terms = values.take(self._places[chosen])
        terms *= self.members.weight[chosen]
        sums = np.bincount(self.members.rank[chosen], terms, len(self.weight))
        return sums.astype(np.float64, copy=False)

    def _members_of(self, rows: Indices | slice) -> Indices | slice:
        if len(self.members.code) == len(self.count):
            return rows
        count = self.count[rows]
        moves = (self.count.cumsum()[rows] - count.cumsum()).repeat(count)
        members: Indices = np.arange(len(moves)) + moves
        return members

    def take(self, rows: Indices | slice) -> "Clusters":
        own, chosen = self.members, self._members_of(rows)
        members = Members(own.code[chosen], own.outcome[chosen], own.weight[chosen])
        return Clusters(self.count[rows], members)

    @memo
    def joined(self, *others: "Clusters") -> "Clusters":
        """These rows, then the others'. A code means the same cluster in all."""
        parts = [
            (c.count, c.members.code, c.members.outcome, c.members.weight) for c in (self, *others)
        ]
        count, *members = map(np.concatenate, zip(*parts, strict=True))
        return Clusters(count, Members(*members))
