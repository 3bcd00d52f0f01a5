"""Which cluster each observation belongs to, kept as a table's rows are sorted and merged."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from caliblab.data.arrays import (
    LARGEST_WEIGHT,
    Bools,
    Floats,
    Indices,
    ranks,
    run_lengths,
    totals,
)

# Sums by cluster and by range of scores join the clusters into this many groups, to bound their
# memory. A union of clusters is still independent of the rest, and a variance from so many groups
# has a relative error of about √(2 / 2048), or 3%.
_MOST_GROUPS = 2048


@dataclass(eq=False)
class Clusters:
    """The observations behind a table of `length` rows, with one entry each in the four arrays.

    Merging rows would lose their clusters, so each observation keeps the `code` of its cluster, its
    `outcome` and its `amount` of weight, and notes the `row` of the table that now holds it.
    """

    code: Indices
    outcome: Bools
    amount: Floats
    row: Indices
    length: int

    @classmethod
    def of(cls, codes: Indices, positive: Floats, total: Floats) -> "Clusters":
        """From a table's columns. A counted row that holds both classes is two observations."""
        if (largest := total.max(initial=0)) > LARGEST_WEIGHT:
            raise ValueError(f"with clusters, a count must be at most 1e50, got {largest:g}")
        amounts = np.column_stack([total - positive, positive])
        row, outcome = np.nonzero(amounts)
        return cls(codes[row], outcome == 1, amounts[row, outcome], row, len(codes))

    @cached_property
    def _cluster(self) -> Indices:
        """The codes, renumbered so that no cluster is empty."""
        return ranks(self.code.astype(np.intp, copy=False))

    @cached_property
    def weight(self) -> Floats:
        """Each cluster's weight."""
        return totals(self._cluster, self.amount)

    @cached_property
    def holding(self) -> tuple[int, int]:
        """How many clusters hold a positive, and how many a negative."""
        positives, negatives = (
            int(np.count_nonzero(np.bincount(self._cluster, own)))
            for own in (self.outcome, ~self.outcome)
        )
        return positives, negatives

    @cached_property
    def _row_and_outcome(self) -> Indices:
        return self.row + self.length * self.outcome

    def sums(self, if_positive: Floats, if_negative: Floats) -> Floats:
        """Each cluster's weighted sum of a value that depends on the row and the outcome."""
        terms = np.concatenate([if_negative, if_positive]).take(self._row_and_outcome)
        terms *= self.amount
        return totals(self._cluster, terms)

    def weights_between(self, cuts: Indices) -> Floats:
        """Negative and positive weight, by cluster and by the range of rows between two cuts."""
        groups, ranges = min(len(self.weight), _MOST_GROUPS), len(cuts) - 1
        range_of_row = np.arange(ranges).repeat(np.diff(cuts))
        cell = (self.outcome * groups + self._cluster % groups) * ranges + range_of_row[self.row]
        return totals(cell, self.amount, 2 * groups * ranges).reshape(2, groups, ranges)

    def residuals_between(self, cuts: Indices, rate: Floats) -> Floats:
        """The events beyond those expected at each range's rate, by cluster and by range."""
        negative, positive = self.weights_between(cuts)
        residuals: Floats = positive * (1 - rate) - negative * rate
        return residuals

    def moved(self, new_row: Indices, length: int) -> "Clusters":
        """The same observations in a table of `length` rows, in which row i became `new_row[i]`."""
        return replace(self, row=new_row[self.row], length=length)

    def merged(self, starts: Indices) -> "Clusters":
        """For the table that has one row for each run of rows."""
        run = np.arange(len(starts)).repeat(run_lengths(starts, self.length))
        return self.moved(run, len(starts))

    def take(self, rows: Indices | slice) -> "Clusters":
        """For the table of these rows, none of which may be taken twice."""
        taken = np.arange(self.length)[rows]
        new_row = np.full(self.length, -1)
        new_row[taken] = np.arange(len(taken))
        if len(taken) == self.length:
            return self.moved(new_row, self.length)
        row = new_row[self.row]
        kept = np.flatnonzero(row >= 0)
        return Clusters(
            self.code[kept], self.outcome[kept], self.amount[kept], row[kept], len(taken)
        )


def joined(parts: Sequence[Clusters]) -> Clusters:
    """For one table after another. A code means the same cluster in all."""
    *first_rows, length = np.cumsum([0, *(part.length for part in parts)]).tolist()
    return Clusters(
        np.concatenate([part.code for part in parts]),
        np.concatenate([part.outcome for part in parts]),
        np.concatenate([part.amount for part in parts]),
        np.concatenate([part.row + first for part, first in zip(parts, first_rows, strict=True)]),
        length,
    )
