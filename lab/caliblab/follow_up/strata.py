"""Which rows share a curve of censoring.

One curve for all rows is wrong where the sicker leave sooner, where one centre joined late, or
where the newest rows have had no time. So there is a curve for each range of scores and, where the
log-rank test shows that a column matters too, for each of its values.
"""

from collections.abc import Iterator, Sequence
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from caliblab.data.arrays import Floats, Indices, totals
from caliblab.data.predictions import Column
from caliblab.follow_up.kaplan_meier import CensoringCurve, Exits
from caliblab.uncertainty.interval import LEVEL

_QUARTILES = 0.25, 0.5, 0.75  # a column of numbers is cut here, and each part again if need be


class Strata(NamedTuple):
    """Each stratum's rows, and the columns that parted them. Rows in no stratum are set aside."""

    rows: list[Indices]
    columns: tuple[str, ...]


def _rows_by_code(rows: Indices, codes: Indices) -> list[Indices]:
    """The rows that have each code, still in their order."""
    order = np.argsort(codes.astype(np.min_scalar_type(codes.max())), kind="stable")
    return np.split(rows[order], np.bincount(codes).cumsum()[:-1])


def _reaches_horizon(exits: Exits, rows: Indices) -> bool:
    return len(rows) > 0 and CensoringCurve(exits.take(rows)).reaches_horizon


def score_ranges(exits: Exits, rows: Indices, score: Floats) -> list[Indices]:
    """Ranges of equally many rows, each joined to its neighbours until it reaches the horizon.

    The bias that k ranges leave falls as about 1 / k², and the noise as 1 / √n. With k the cube
    root of the n rows, the bias therefore shrinks faster than the noise.
    """
    count = round(len(score) ** (1 / 3))
    ordered = np.sort(score[rows])
    edges = ordered[(np.arange(1, count) / count * len(rows)).astype(np.intp)]
    ranges: list[Indices] = []
    waiting = rows[:0]
    for part in reversed(_rows_by_code(rows, edges.searchsorted(score[rows], "right"))):
        waiting = np.sort(np.concatenate([waiting, part]))
        if _reaches_horizon(exits, waiting):
            ranges.append(waiting)
            waiting = rows[:0]
    while len(waiting) and ranges and not _reaches_horizon(exits, waiting):
        waiting = np.sort(np.concatenate([waiting, ranges.pop()]))
    return [*ranges, waiting] if len(waiting) else ranges


class LogRank(NamedTuple):
    """For each value of a column, how many standard errors more of its rows were lost than due."""

    codes: Indices
    z: Floats
    p_value: float


def log_rank(column: Column, lost: Floats, exposure: Floats) -> LogRank:
    """Peto's form of the test, Σ(O − E)² / E. The tail is Wilson and Hilferty's (1931)."""
    codes = _codes(column)
    seen, expected = totals(codes, lost), totals(codes, exposure)
    z = (seen - expected) / np.sqrt(np.where(expected > 0, expected, np.inf))
    if (freedom := int(np.count_nonzero(expected)) - 1) < 1:
        return LogRank(codes, z, 1.0)
    variance = 2 / (9 * freedom)
    normal = NormalDist(1 - variance, variance**0.5)
    return LogRank(codes, z, 1 - normal.cdf(float(z @ z / freedom) ** (1 / 3)))


def _codes(column: Column) -> Indices:
    """Labels as they are, and numbers or dates by quartile, with the missing ones apart."""
    values = column.values
    if column.labels:
        return values.astype(np.intp)
    ordered = np.sort(values[~np.isnan(values)])
    edges = (
        ordered[[int(share * len(ordered)) for share in _QUARTILES]] if len(ordered) else ordered
    )
    # A value that is an edge by itself gets its own code, or a column of two values might get one.
    codes = edges.searchsorted(values, "left") + edges.searchsorted(values, "right")
    return np.where(np.isnan(values), 2 * len(_QUARTILES) + 1, codes)


def exposures(exits: Exits, strata: Sequence[Indices]) -> Floats:
    """Each row's `exposure` under the curve of its stratum; 0 for a row in none."""
    exposure = np.zeros(len(exits.time))
    for rows in strata:
        exposure[rows] = CensoringCurve(exits.take(rows)).exposure
    return exposure


def _parts(exits: Exits, rows: Indices, test: LogRank) -> list[Indices]:
    """The rows by value. Values with too few rows for a curve stay together, unless they stand out.

    If even together they are too few, they join the value whose censoring is the most typical.
    """
    values = _rows_by_code(rows, test.codes)
    clear = NormalDist().inv_cdf(1 - LEVEL / 2 / len(values))
    parts: list[Indices] = []
    rest = [rows[:0]]
    for code in np.argsort(-np.abs(test.z)):
        stands_alone = test.z[code] > clear or _reaches_horizon(exits, values[code])
        (parts if stands_alone else rest).append(values[code])
    together = np.sort(np.concatenate(rest))
    if not len(together):
        return parts
    if parts and not _reaches_horizon(exits, together) and _reaches_horizon(exits, parts[-1]):
        together = np.sort(np.concatenate([together, parts.pop()]))
    return [*parts, together]


def _split(
    exits: Exits, rows: Indices, score: Floats, columns: Sequence[Column], used: list[str]
) -> Iterator[Indices]:
    ranges = score_ranges(exits, rows, score)
    if columns:
        lost, exposure = exits.lost[rows].astype(np.float64), exposures(exits, ranges)[rows]
        tests = [(log_rank(each.take(rows), lost, exposure), each.name) for each in columns]
        for test, name in sorted(tests, key=lambda pair: pair[0].p_value):
            if test.p_value * len(columns) < LEVEL and len(parts := _parts(exits, rows, test)) > 1:
                used.append(name)
                for part in parts:
                    yield from _split(exits, part, score, columns, used)
                return
    yield from (each for each in ranges if _reaches_horizon(exits, each))


def strata_of(exits: Exits, score: Floats, columns: Sequence[Column]) -> Strata:
    """`score` and the `columns` are in the order of `exits`."""
    used: list[str] = []
    rows = list(_split(exits, np.arange(len(score)), score, columns, used))
    return Strata(rows, tuple(dict.fromkeys(used)))
