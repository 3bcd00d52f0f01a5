"""A study's validation table: over all of its test rows, and group by group."""

import math
from dataclasses import dataclass
from typing import Any

from caliblab.analysis.binary.study import BinaryStudy
from caliblab.analysis.grades import back_test
from caliblab.analysis.groups import sliced_by
from caliblab.analysis.probability_lists import probabilities_in
from caliblab.analysis.settings import Settings
from caliblab.analysis.slices import Slice
from caliblab.analysis.study import Study
from caliblab.data.memo import memo
from caliblab.data.table import PooledTable
from caliblab.uncertainty.interval import Interval
from caliblab.uncertainty.line import oe_interval, slope_interval
from caliblab.uncertainty.random_effects import RandomEffects, random_effects
from caliblab.uncertainty.validation import Validation, threshold_free, validation_of


@dataclass(frozen=True)
class GroupValidation:
    name: str
    rows: float
    events: float
    oe_ratio: Interval
    calibration_slope: Interval


@dataclass(frozen=True)
class Forest:
    """The groups in the order of their labels. A summary is None with too few intervals to pool."""

    column: str
    groups: tuple[GroupValidation, ...]
    oe_ratio: RandomEffects | None
    calibration_slope: RandomEffects | None


def risk_threshold(study: Study, settings: Settings) -> float:
    """The one that was given, or that of the costs; NaN if they imply no single threshold."""
    if given := probabilities_in(settings.risk_threshold, "risk_threshold"):
        return given[0]
    single = isinstance(study, BinaryStudy) and not study.cost_columns
    return study.costs(settings).threshold if single else math.nan


@memo
def _counts(study: Study) -> tuple[float, float]:
    return study.rows.counts()


def measures_of(study: Study) -> dict[str, Interval]:
    """The slow part of the table, which no setting changes."""
    return threshold_free(study.raw)


def validation_table(study: Study, settings: Settings) -> Validation:
    return validation_of(study.raw, *_counts(study), risk_threshold(study, settings))


def _validated(group: Slice, table: PooledTable) -> GroupValidation:
    # A group that is one cluster, such as a hospital, is judged as that very cluster.
    if table.clusters and len(table.clusters.weight) == 1:
        table = table.clustered(None)
    slope = slope_interval(table)
    return GroupValidation(group.name, group.rows, group.events, oe_interval(table), slope)


@memo
def forest_of(study: Study) -> Forest | None:
    """None without a group column."""
    if (column := study.rows.groups) is None:
        return None
    sliced = sliced_by(study, "group")
    ordered = sorted(sliced.slices, key=lambda group: group.position)
    groups = tuple(_validated(group, sliced.tables[group.name]) for group in ordered)
    return Forest(
        column.name,
        groups,
        random_effects([group.oe_ratio for group in groups], ratios=True),
        random_effects([group.calibration_slope for group in groups]),
    )


def validation_fields(study: Study, settings: Settings) -> dict[str, Any]:
    """What a `ModelReport` holds of all this."""
    test = back_test(study, settings.grade_edges, settings.period)
    return {
        "validation": validation_table(study, settings),
        "validation_by_group": forest_of(study),
        "grades": test.grades if test else (),
    }
