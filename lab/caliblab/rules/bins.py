"""A feature cut into bins, and the sets of bins that make its candidate conditions.

Nothing here reads the outcome, so the candidates are fixed before any of them is tested.
"""

import math
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from itertools import combinations

import numpy as np

from caliblab.data.arrays import Bools, Floats, Indices, run_starts, totals
from caliblab.data.column import Column
from caliblab.data.roles import NO_GROUP
from caliblab.rules.conditions import Condition, edge_of
from caliblab.rules.features import is_missing

MIN_ROWS = 30  # no rule describes fewer rows, which could point to individuals
# One limit is taken from between each two of these quantiles: about every 5%, and in each tail.
_WINDOWS = np.array([0.01, *np.linspace(0.025, 0.975, 20), 0.99])
# These bound the work on a category. A search's sample has room for fewer labels of MIN_ROWS rows.
_MOST_LABELS, _MOST_SETS = 2000, 300
# Only the commonest labels have an opposite, such as "is not rent", or are paired in a search.
LEADING_LABELS = 60


@dataclass(frozen=True, eq=False)
class Bins:
    """Each row's bin. The last bin holds the missing values.

    Before it come the ranges between a number's `limits`; or a category's common `values`, and
    then one bin for all of its rare ones. A number has `values` too if each range holds only one.
    A set of bins is a row of 0s and 1s.
    """

    feature: str
    codes: Indices
    limits: tuple[float, ...] | tuple[str, ...] = ()
    values: tuple[str, ...] | tuple[float, ...] = ()

    @property
    def count(self) -> int:
        return len(self.limits or self.values) + 2

    def take(self, rows: Bools | Indices) -> "Bins":
        return replace(self, codes=self.codes[rows])

    @property
    def simple(self) -> Floats:
        """The sets that one limit or one value gives, and missing values; then their opposites."""
        return _simple_sets(self.count, bool(self.limits))

    def candidates(self, in_pairs: bool) -> tuple[Floats, Floats]:
        """The simple sets, and the compound ones that two limits or several values give.

        Those to try `in_pairs` are fewer: a quarter of the ranges, and only the leading labels.
        """
        if self.limits:
            return self.simple, _ranges(self.count, coarse=in_pairs)
        simple, labels = self.simple, self.count - 2
        if in_pairs and labels > LEADING_LABELS:
            simple = np.delete(simple, slice(LEADING_LABELS, labels), axis=0)
        return simple, _subsets(self.count)

    def condition(self, chosen: Floats) -> Condition:
        inside = np.flatnonzero(chosen).tolist()
        if chosen[-1] or chosen[:-1].all():
            return Condition(self.feature, "missing" if chosen[-1] else "present")
        if self.limits:
            if self.values and 0 < inside[0] == inside[-1] < len(self.limits):
                return Condition(self.feature, "in", values=self.values[inside[0] : inside[0] + 1])
            ends = (None, *self.limits, None)
            return Condition(self.feature, "range", ends[inside[0]], ends[inside[-1] + 1])
        listed, others = (np.array(self.values, object)[chosen[:-2] == side] for side in (1, 0))
        has_rare = (self.codes == self.count - 2).any()
        if chosen[-2] and (has_rare or len(listed) > len(others) or not len(listed)):
            return Condition(self.feature, "not in", values=tuple(others))
        return Condition(self.feature, "in", values=tuple(listed))


def binned(feature: Column, rows: Floats) -> Bins:
    """`rows` says how many rows each entry stands for."""
    bins = _of_category(feature, rows) if feature.labels else _of_number(feature)
    bins.codes[is_missing(feature)] = bins.count - 1
    return bins


def _of_category(feature: Column, rows: Floats) -> Bins:
    count = totals(feature.values, rows, len(feature.labels))
    commonest = np.argsort(-count, kind="stable")[:_MOST_LABELS].tolist()
    common = [i for i in commonest if count[i] >= MIN_ROWS and feature.labels[i] != NO_GROUP]
    common = sorted(common[:LEADING_LABELS]) + common[LEADING_LABELS:]
    place = np.full(len(count), len(common))
    place[common] = np.arange(len(common))
    return Bins(
        feature.name, place[feature.values], values=tuple(feature.labels[i] for i in common)
    )


def _of_number(feature: Column) -> Bins:
    ordered = np.sort(feature.values[np.isfinite(feature.values)])
    distinct = ordered[run_starts(ordered)]
    # Only whole numbers are named one by one. A fraction would not equal itself as a float32.
    exact = len(distinct) <= len(_WINDOWS) and not (feature.dated or (distinct % 1).any())
    exact = exact and not np.isinf(feature.values).any()
    values = tuple(distinct.tolist()) if exact else ()
    if len(values) == 2:  # a flag: "is 0" or "is 1"
        return Bins(feature.name, (feature.values == values[1]).astype(np.intp), values=values)
    windows = _windows(ordered, distinct)
    limits: tuple[float, ...] | tuple[str, ...]
    if feature.dated:
        limits = tuple(sorted({roundest_day(*window) for window in windows}))
    else:
        limits = tuple(sorted({roundest(*window) for window in windows}))
    codes = np.searchsorted(list(map(edge_of, limits)), feature.values)
    return Bins(feature.name, codes, limits, values if limits else ())


def _windows(ordered: Floats, distinct: Floats) -> list[tuple[float, float]]:
    """Where each limit may lie: between two quantiles, or after each value if there are few."""
    low = high = distinct
    if len(distinct) > len(_WINDOWS):
        quantiles = ordered[(_WINDOWS * len(ordered)).astype(np.intp)]
        low, high = quantiles[:-1], quantiles[1:]
    # Any limit short of the next value takes the same rows. One past the last would take all.
    following = np.searchsorted(distinct, high, "right").clip(max=len(distinct) - 1)
    windows = zip(low.tolist(), distinct[following].tolist(), strict=True)
    return [(start, stop) for start, stop in windows if start < stop]


def roundest(start: float, stop: float) -> float:
    """The roundest number from `start` up to, but short of, `stop`.

    >>> roundest(23, 27), roundest(0.0312, 0.0338), roundest(3, 4), roundest(-0.4, 7)
    (25.0, 0.032, 3.0, 0.0)
    """
    if start <= 0 < stop:
        return 0.0
    first = math.ceil(math.log10(min(stop - start, 1e300)))
    for power in range(first, max(first - 3, -300), -1):
        for step in (10, 5):
            multiple = math.floor(start / (step * 10.0 ** (power - 1)))
            for digits in (step * multiple, step * (multiple + 1)):
                if start <= (limit := float(f"{digits}e{power - 1}")) < stop:
                    return limit
    return start


def roundest_day(start: float, stop: float) -> str:
    """Likewise of days from 1970: the end of a year, or else of a month.

    >>> roundest_day(20, 400), roundest_day(20, 40), roundest_day(20, 25)
    ('1970-12-31', '1970-01-31', '1970-01-21')
    """
    first = np.datetime64(int(start), "D")
    ends = ((first.astype(f"M8[{unit}]") + 1).astype("M8[D]") - 1 for unit in "YMD")
    return str(next(end for end in ends if end.astype(np.int64) < stop))


@lru_cache(maxsize=64)  # those of very many labels are large
def _simple_sets(count: int, ordered: bool) -> Floats:
    sets = np.tri(count - 2, count) if ordered else np.eye(count - 2, count)
    missing = np.eye(1, count, count - 1)
    return np.vstack([sets, missing, 1 - sets[:LEADING_LABELS] - missing, 1 - missing])


@cache
def _ranges(count: int, coarse: bool) -> Floats:
    below = np.tri(count - 2, count)
    if coarse and count > len(_WINDOWS) // 2:
        below = below[::2]
    lower, upper = np.triu_indices(len(below), 1)
    ranges: Floats = below[upper] - below[lower]
    return ranges


@cache
def _subsets(count: int) -> Floats:
    """Of two values, three and so on up to half of them, while the sets are few enough."""
    values, one = count - 2, np.eye(min(count, LEADING_LABELS), count)
    sets: list[Floats] = []
    for size in range(2, values // 2 + 1):
        if len(sets) + math.comb(values, size) > _MOST_SETS:
            break
        sets += [one[list(chosen)].sum(axis=0) for chosen in combinations(range(values), size)]
    return np.reshape(sets, (-1, count))
