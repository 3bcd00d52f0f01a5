"""A study's validation table: over all of its test rows, and group by group."""

import math
from dataclasses import dataclass
from typing import Any

from caliblab.analysis.findings.columns import REMAINDER, Part, parts_of
from caliblab.analysis.grades import Grade, back_test
from caliblab.analysis.probability_lists import probabilities_in
from caliblab.analysis.settings import Settings
from caliblab.analysis.study import Study
from caliblab.analysis.task import Task
from caliblab.data.memo import memo
from caliblab.uncertainty.interval import Interval
from caliblab.uncertainty.line import oe_interval, slope_interval
from caliblab.uncertainty.random_effects import RandomEffects, pooled_oe, random_effects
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
    single = study.task is Task.BINARY and not study.cost_columns
    return study.costs(settings).threshold if single else math.nan


@memo
def _counts(study: Study) -> tuple[float, float]:
    return study.rows.counts()


def measures_of(study: Study) -> dict[str, Interval]:
    """The slow part of the table, which no setting changes."""
    return threshold_free(study.raw)


def validation_table(study: Study, settings: Settings) -> Validation:
    return validation_of(study.raw, *_counts(study), risk_threshold(study, settings))


def _validated(study: Study, name: str, part: Part) -> GroupValidation:
    counts = study.rows.take(part.rows).counts()
    return GroupValidation(name, *counts, oe_interval(part.table), slope_interval(part.table))


@memo
def forest_of(study: Study) -> Forest | None:
    """Of the first group column; None without one."""
    if (column := study.rows.groups) is None:
        return None
    parts = parts_of(study, "group")
    groups = tuple(_validated(study, name, part) for name, part in parts.items())
    # The small groups are listed together, but are no one centre to be pooled with the others.
    centres = [group for group in groups if group.name != REMAINDER]
    return Forest(
        column.name,
        groups,
        pooled_oe([parts[group.name].table for group in centres]),
        random_effects([group.calibration_slope for group in centres]),
    )


@dataclass(frozen=True, eq=False, kw_only=True)
class ValidationFields:
    """What a `ModelReport` holds of all this."""

    validation: Validation
    validation_by_group: Forest | None
    grades: tuple[Grade, ...]


def validation_fields(study: Study, settings: Settings) -> dict[str, Any]:
    test = back_test(study, settings.grade_edges, settings.period)
    return {
        "validation": validation_table(study, settings),
        "validation_by_group": forest_of(study),
        "grades": test.grades if test else (),
    }
