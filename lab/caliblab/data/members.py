"""The observations behind a table's rows, kept where they come in clusters."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from caliblab.data.arrays import Bools, Floats, Indices, ranks, run_lengths, totals
from caliblab.data.memo import memo


@dataclass(eq=False)
class Members:
    """Each observation's cluster, outcome and weight, and its `home`, which gives its row."""

    code: Indices
    outcome: Bools
    weight: Floats
    home: Indices

    @cached_property
    def rank(self) -> Indices:
        """The codes, renumbered so that every cluster has a member."""
        return ranks(self.code)

    @cached_property
    def cluster_weight(self) -> Floats:
        return totals(self.rank, self.weight)

    @cached_property
    def holding(self) -> tuple[int, int]:
        """How many clusters hold a positive, and how many a negative."""
        held = np.zeros(2 * len(self.cluster_weight), dtype=bool)
        held[2 * self.rank + self.outcome] = True
        return int(np.count_nonzero(held[1::2])), int(np.count_nonzero(held[::2]))

    def only(self, kept: Bools) -> "Members":
        if kept.all():
            return self
        own = np.flatnonzero(kept)
        return Members(self.code[own], self.outcome[own], self.weight[own], self.home[own])

    @memo
    def joined(self, others: tuple["Members", ...], homes: tuple[int, ...]) -> "Members":
        """These, then the others. `homes` says how many each has."""
        firsts = np.cumsum((0, *homes[:-1]))
        parts = [
            (part.code, part.outcome, part.weight, part.home + first)
            for part, first in zip((self, *others), firsts, strict=True)
        ]
        return Members(*map(np.concatenate, zip(*parts, strict=True)))


@dataclass(eq=False)
class Clusters:
    """The members of a table of `length` rows. `find` gives them, and the row of each home.

    Sorting and merging only move the homes, so a table's repairs all share one set of members.
    Most tables are never asked for an interval, so even that waits until one is.
    """

    length: int
    find: Callable[[], tuple[Members, Indices]]

    @classmethod
    def of(cls, codes: Indices, positive: Floats, total: Floats) -> "Clusters":
        """Each row is a home. A counted row that holds both classes has a member for each."""
        if (largest := total.max(initial=0)) > 1e50:  # variances take the squares of sums
            raise ValueError(f"with clusters, a count must be at most 1e50, got {largest:g}")

        def find() -> tuple[Members, Indices]:
            rows = np.arange(len(codes))
            members = Members(codes.astype(np.intp, copy=False), positive > 0, total, rows)
            if not ((positive == 0) | (positive == total)).all():
                weight = np.column_stack([total - positive, positive]).ravel()
                outcome = np.tile([False, True], len(rows))
                members = Members(members.code.repeat(2), outcome, weight, rows.repeat(2))
            return members.only(members.weight > 0), rows

        return cls(len(codes), find)

    @cached_property
    def _found(self) -> tuple[Members, Indices]:
        return self.find()

    @property
    def members(self) -> Members:
        return self._found[0]

    @property
    def row(self) -> Indices:
        return self._found[1]

    @property
    def weight(self) -> Floats:
        """Each cluster's weight."""
        return self.members.cluster_weight

    @property
    def holding(self) -> tuple[int, int]:
        return self.members.holding

    @memo
    def rows_of(self, members: Members) -> Indices:
        """The rows of some of the members."""
        return self.row[members.home]

    @cached_property
    def _places(self) -> Indices:
        return self.row[self.members.home] + self.length * self.members.outcome

    def sums(self, if_positive: Floats, if_negative: Floats) -> Floats:
        """Each cluster's weighted sum of a value that each row has."""
        terms = np.concatenate([if_negative, if_positive]).take(self._places)
        terms *= self.members.weight
        return totals(self.members.rank, terms)

    def take(self, rows: Indices | slice) -> "Clusters":
        """No row may be taken twice."""
        length = len(range(self.length)[rows] if isinstance(rows, slice) else rows)

        def find() -> tuple[Members, Indices]:
            moved = np.full(self.length, -1)
            moved[rows] = np.arange(length)
            row, members = moved[self.row], self.members
            return members if length == self.length else members.only((row >= 0)[members.home]), row

        return Clusters(length, find)

    def moved(self, new_row: Indices, length: int) -> "Clusters":
        """The same observations in a table of `length` rows, in which row i became `new_row[i]`."""
        return Clusters(length, lambda: (self.members, new_row[self.row]))

    def merged(self, starts: Indices) -> "Clusters":
        def find() -> tuple[Members, Indices]:
            run = np.arange(len(starts)).repeat(run_lengths(starts, self.length))
            return self.members, run[self.row]

        return self if len(starts) == self.length else Clusters(len(starts), find)

    @memo
    def joined(self, *others: "Clusters") -> "Clusters":
        """These rows, then the others'. A code means the same cluster in all."""
        parts = self, *others
        *firsts, length = np.cumsum([0, *(part.length for part in parts)]).tolist()
        members = self.members.joined(
            tuple(other.members for other in others), tuple(len(part.row) for part in parts)
        )
        row = np.concatenate([part.row + first for part, first in zip(parts, firsts, strict=True)])
        return Clusters(length, lambda: (members, row))
