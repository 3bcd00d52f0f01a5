"""Calibration group by group: a model can be right overall and wrong for everyone."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from caliblab.analysis.slices import (
    LEVEL,
    Slice,
    ranked,
    rows_by_label,
    slice_of,
    small_gap,
    with_ece,
)
from caliblab.analysis.study import Study
from caliblab.memo import memo
from caliblab.table import PooledTable
from caliblab.uncertainty.interval import MIN_EVENTS
from caliblab.uncertainty.size import chance_error, miscalibration_size


@dataclass(frozen=True)
class GroupStudy:
    """`groups` run from worst to best, then those too small. `standout` is for the verdict."""

    column: str
    groups: tuple[Slice, ...]
    standout: Slice | None


class Sliced(NamedTuple):
    """A column's slices, worst first and without ECE, and each one's table by its name."""

    slices: tuple[Slice, ...]
    tables: dict[str, PooledTable]
    family: int


@memo
def sliced_by(study: Study, role: str) -> Sliced:
    """The test rows by the labels of one of their columns; empty without that column."""
    if (column := study.rows.columns.get(role)) is None:
        return Sliced((), {}, 0)
    slices, tables = [], {}
    for position, places in rows_by_label(column):
        name, rows = column.labels[position], study.rows.take(places)
        tables[name] = rows.table(study.name).pooled()
        slices.append(slice_of(name, position, *rows.counts(), tables[name]))
    # A run of events can be what makes a slice fit to judge, so all that had the rows for it count.
    family = sum(one.rows >= MIN_EVENTS or not one.too_small for one in slices)
    return Sliced(ranked(slices, family), tables, family)


@memo
def standout_group(study: Study) -> Slice | None:
    """The worst group that is worse than the whole, by enough to matter and by more than luck."""
    groups, tables, family = sliced_by(study, "group")

    def stands_out(group: Slice) -> bool:
        table, excess = tables[group.name], group.size - miscalibration_size(study.raw).estimate
        noise = math.sqrt(2) * chance_error(table)
        luck = math.erfc(excess / noise) * family if noise else 0.0
        return excess >= small_gap(study.raw.prevalence) and luck < LEVEL

    return next((group for group in groups if group.miscalibrated and stands_out(group)), None)


def group_study(
    study: Study, bins: int = 10, binning: str = "uniform", most: int | None = None
) -> GroupStudy | None:
    """The model's groups, or the `most` worst of them; None without a group column."""
    if (column := study.rows.groups) is None:
        return None
    (groups, tables, _), standout = sliced_by(study, "group"), standout_group(study)

    def binned(group: Slice) -> Slice:
        return with_ece(group, tables[group.name], bins, binning)

    return GroupStudy(column.name, tuple(map(binned, groups[:most])), standout and binned(standout))
