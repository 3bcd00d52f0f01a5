"""Calibration group by group: a model can be right overall and wrong for everyone."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from caliblab import spelling
from caliblab.analysis.binary.models import Analysis
from caliblab.analysis.verdict import LEVEL, finding_of
from caliblab.arrays import Floats, Indices, run_starts
from caliblab.memo import memo
from caliblab.metrics.binned import bin_edges, reliability_of
from caliblab.predictions import Column, Predictions
from caliblab.table import PooledTable
from caliblab.uncertainty.bins import expected_ece
from caliblab.uncertainty.interval import MIN_EVENTS, Interval, too_few
from caliblab.uncertainty.kuiper import calibration_test_of
from caliblab.uncertainty.means import mean_interval
from caliblab.uncertainty.size import miscalibration_size
from caliblab.uncertainty.weights import class_units, variance_below


@dataclass(frozen=True)
class Group:
    """One group's raw scores. `gap` is the observed rate minus the mean probability.

    A group that is `too_small` is not tested. `size`, the mean distance between probability and
    true rate, is estimated for those that the adjusted test finds `miscalibrated`.
    """

    name: str
    rows: float
    events: float
    mean_probability: float
    observed_rate: float
    gap: Interval
    too_small: bool = True
    miscalibrated: bool = False
    p_value: float = math.nan
    adjusted_p_value: float = math.nan
    size: float = math.nan
    ece: float = math.nan
    chance_ece: float = math.nan


@dataclass(frozen=True)
class GroupStudy:
    """`groups` run from worst to best, then those too small. `standout` is for the verdict."""

    column: str
    groups: tuple[Group, ...]
    standout: Group | None


class Ranking(NamedTuple):
    """What needs no bins: the study without ECE, and the table of each group that was tested."""

    study: GroupStudy
    tables: dict[str, PooledTable]


def holm(p_values: Floats, family: int) -> Floats:
    """Holm's p-values, which bound the chance of even one false alarm in a family of tests.

    Members of the family that were not tested count as p = 1.
    """
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(p_values[order] * (family - np.arange(len(order))))
    return adjusted.clip(0, 1)


def _rows_by_group(data: Predictions, model: str, groups: Column) -> Indices:
    """The test rows that the model scored, one group after another."""
    kept = ~np.isnan(data.scores[model])
    if data.weight is not None:
        kept &= data.weight > 0
    if data.calibration is not None:
        kept &= ~data.calibration
    rows = np.flatnonzero(kept)
    # NumPy sorts 16-bit integers by radix, in linear time.
    codes = groups.values[rows].astype(np.min_scalar_type(len(groups.labels)))
    return rows[np.argsort(codes, kind="stable")]


def can_be_judged(table: PooledTable) -> bool:
    """Events that were predicted count too: none seen where fifty were expected is a finding."""
    expected, (positive_unit, negative_unit) = table.expected_below[-1], class_units(table)
    return not too_few(
        max(table.positives, expected) / positive_unit,
        max(table.negatives, table.weight - expected) / negative_unit,
    )


def _counted(
    data: Predictions, model: str, groups: Column
) -> tuple[list[Group], dict[str, PooledTable]]:
    """Every group's counts in one pass, and tables only for those that can be judged."""
    rows = _rows_by_group(data, model, groups)
    whole, codes = data.table(model, rows), groups.values[rows]
    starts = run_starts(codes.astype(np.float64))
    important = whole.squares is not None
    columns = (
        np.ones(len(rows)) if important else whole.total,
        np.sign(whole.positive) if important else whole.positive,
        *(whole.total, whole.positive, whole.total * whole.score),
    )
    sums = np.column_stack([np.add.reduceat(column, starts) for column in columns]).tolist()
    counted, tables = [], {}
    for start, stop, (count, events, weight, positive, expected) in zip(
        starts.tolist(), [*starts[1:].tolist(), len(rows)], sums, strict=True
    ):
        name, mean, rate = groups.labels[codes[start]], expected / weight, positive / weight
        counted.append(Group(name, count, events, mean, rate, Interval(rate - mean)))
        if count >= MIN_EVENTS:
            table = data.table(model, rows[start:stop]).pooled()
            if can_be_judged(table):
                tables[name] = table
    return counted, tables


def _tested(group: Group, table: PooledTable, p_value: float, adjusted: float) -> Group:
    return replace(
        group,
        gap=mean_interval(table, 1 - table.score, -table.score),
        too_small=False,
        miscalibrated=adjusted < LEVEL,
        p_value=p_value,
        adjusted_p_value=adjusted,
        size=miscalibration_size(table).estimate if adjusted < LEVEL else math.nan,
    )


def _severity(group: Group) -> tuple[int, float, str]:
    if group.miscalibrated:
        return 0, -group.size, group.name
    return (2, -group.rows, group.name) if group.too_small else (1, group.p_value, group.name)


@memo
def ranking_of(analysis: Analysis, model: str) -> Ranking | None:
    data, study = analysis.predictions, analysis.study(model)
    if data.groups is None:
        return None
    counted, tables = _counted(data, study.name, data.groups)
    p_values = np.array([calibration_test_of(table, None).p_value for table in tables.values()])
    # A run of events can be what makes a group fit to judge, so all that had the rows for it count.
    family = sum(group.rows >= MIN_EVENTS for group in counted)
    both = np.column_stack([p_values, holm(p_values, family)])
    tests = dict(zip(tables, both.tolist(), strict=True))
    groups = [_tested(g, tables[g.name], *tests[g.name]) if g.name in tests else g for g in counted]
    groups.sort(key=_severity)
    overall = finding_of(study)

    def stands_out(group: Group) -> bool:
        """Worse than the model as a whole, by enough to matter and by more than luck."""
        table, excess = tables[group.name], group.size - overall.size.estimate
        noise = math.sqrt(2 * variance_below(table)[-1]) / table.weight
        luck = math.erfc(excess / noise) * family if noise else 0.0
        return excess >= overall.small_gap and luck < LEVEL

    standout = next((group for group in groups if group.miscalibrated and stands_out(group)), None)
    return Ranking(GroupStudy(data.groups.name, tuple(groups), standout), tables)


def group_study(
    analysis: Analysis,
    model: str = "",
    bins: int = 10,
    binning: str = "uniform",
    most: int | None = None,
) -> GroupStudy | None:
    """The model's groups, or the `most` worst of them; None without a group column."""
    if (ranking := ranking_of(analysis, analysis.study(model).name)) is None:
        return None
    study, tables = ranking

    def binned(group: Group) -> Group:
        if group.too_small:
            return group
        table = tables[group.name]
        chance = expected_ece(table, bin_edges(table, bins, binning))
        return replace(group, ece=reliability_of(table, bins, binning).ece, chance_ece=chance)

    groups = tuple(map(binned, study.groups[:most]))
    return GroupStudy(study.column, groups, study.standout and binned(study.standout))


def direction_of(group: Group) -> str:
    """How a miscalibrated group's probabilities are wrong."""
    if abs(group.gap.estimate) <= group.size / 2:
        return "off"
    return "too low" if group.gap.estimate > 0 else "too high"


def standout_sentence(analysis: Analysis, model: str = "") -> str:
    """The verdict's sentence on the group that stands out, or "" if none does."""
    ranking = ranking_of(analysis, analysis.study(model).name)
    if ranking is None or (group := ranking.study.standout) is None:
        return ""
    return (
        f"The group “{group.name}” stands out: its probabilities are {direction_of(group)} by "
        f"{spelling.points(group.size)} percentage points on average."
    )
