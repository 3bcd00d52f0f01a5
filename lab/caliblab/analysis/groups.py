"""Calibration group by group: a model can be right overall and wrong for everyone."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from caliblab.analysis.slices import (
    Slice,
    ranked,
    rows_by_label,
    slice_of,
    small_gap,
    with_ece,
)
from caliblab.analysis.study import Study
from caliblab.data.arrays import Floats, Indices
from caliblab.data.memo import memo
from caliblab.data.predictions import Column, Predictions
from caliblab.data.table import PooledTable
from caliblab.uncertainty.interval import LEVEL
from caliblab.uncertainty.size import chance_error, miscalibration_size

LEAST_ROWS, REMAINDER = 10, "(small groups)"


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


def _without_small_groups(column: Column, rows: Floats) -> Column:
    """The groups, with those of a few rows as one: their names may well be identifiers."""
    counts = np.bincount(column.values, rows, len(column.labels))
    named = [at for at in np.flatnonzero(counts >= LEAST_ROWS) if column.labels[at] != REMAINDER]
    position = np.full(len(column.labels), len(named))
    position[named] = np.arange(len(named))
    labels = (*(column.labels[at] for at in named), REMAINDER)
    return Column(column.name, position[column.values], labels)


def split_by(rows: Predictions, role: str) -> Iterator[tuple[str, int, Indices]]:
    """Each label that a column holds, its position among the labels, and its rows."""
    column = rows.columns[role]
    if role == "group":
        column = _without_small_groups(column, rows.row_counts()[0])
    return ((column.labels[position], position, own) for position, own in rows_by_label(column))


@memo
def sliced_by(study: Study, role: str) -> Sliced:
    """The test rows by the labels of one of their columns; empty without that column."""
    slices, tables = [], {}
    for name, position, own in split_by(study.rows, role) if role in study.rows.columns else ():
        rows = study.rows.take(own)
        tables[name] = rows.table(study.name).pooled()
        slices.append(slice_of(name, position, *rows.counts(), tables[name]))
    return Sliced(ranked(slices), tables)


@memo
def standout_group(study: Study) -> Slice | None:
    """The worst group that is worse than the whole, by enough to matter and by more than luck."""
    groups, tables = sliced_by(study, "group")

    def stands_out(group: Slice) -> bool:
        table, excess = tables[group.name], group.size - miscalibration_size(study.raw).estimate
        noise = math.sqrt(2) * chance_error(table)
        luck = math.erfc(excess / noise) * len(groups) if noise else 0.0
        return excess >= small_gap(study.raw.prevalence) and luck < LEVEL

    return next((group for group in groups if group.miscalibrated and stands_out(group)), None)


def group_study(
    study: Study, bins: int = 10, binning: str = "uniform", most: int | None = None
) -> GroupStudy | None:
    """The model's groups, or the `most` worst of them; None without a group column."""
    if (column := study.rows.groups) is None:
        return None
    (groups, tables), standout = sliced_by(study, "group"), standout_group(study)

    def binned(group: Slice) -> Slice:
        return with_ece(group, tables[group.name], bins, binning)

    return GroupStudy(column.name, tuple(map(binned, groups[:most])), standout and binned(standout))
