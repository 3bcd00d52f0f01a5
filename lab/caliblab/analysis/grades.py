"""The back-test of rating grades: each grade's events against those that it was given."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from caliblab.analysis.findings.finding import rows_by_label
from caliblab.analysis.probability_lists import probabilities_in
from caliblab.analysis.study import Study
from caliblab.analysis.time.timeline import periods_for
from caliblab.data.memo import memo
from caliblab.data.predictions import Column, Predictions
from caliblab.uncertainty.counts import count_test, mean_probability, rate_interval
from caliblab.uncertainty.interval import Interval
from caliblab.uncertainty.stretches import places

RED, AMBER = 0.01, 0.05
MOST_CELLS = 5_000  # grades times periods


@dataclass(frozen=True)
class Grade:
    """One grade, or a grade in one period. `expected` and `observed` events are weighted.

    `p_value` is Jeffreys': a small one says that the probability is too low. The `light` is
    "green", "amber" or "red", or "" where too few clusters allow no test. A `cautious` grade has
    clearly fewer events than expected, which that test does not look for.
    """

    name: str
    rows: float
    mean_probability: float
    expected: float
    observed: float
    observed_rate: Interval
    p_value: float
    light: str
    cautious: bool
    periods: tuple["Grade", ...] = ()


@dataclass(frozen=True)
class BackTest:
    """`grades` are in order of probability. With a time column, `periods` has their names."""

    column: str
    grades: tuple[Grade, ...]
    periods: tuple[str, ...]
    too_many_periods: bool


def _light(p_value: float, excess: float) -> str:
    if math.isnan(p_value):
        return ""
    # Where a small fraction of an event is expected, Jeffreys' p-value is small even with none.
    return "green" if excess <= 0 or p_value >= AMBER else "amber" if p_value >= RED else "red"


def _grade(name: str, rows: Predictions) -> Grade:
    table = rows.table(rows.models[0])
    mean, test = mean_probability(table), count_test(table)
    return Grade(
        name,
        rows.counts()[0],
        mean,
        mean * table.weight,
        table.positives,
        rate_interval(table),
        test.jeffreys,
        _light(test.jeffreys, table.prevalence - mean),
        test.too_high < RED,
    )


def _parts(rows: Predictions, column: Column) -> Iterator[tuple[str, Predictions]]:
    return ((column.labels[label], rows.take(chosen)) for label, chosen in rows_by_label(column))


def _grade_column(study: Study, edges: tuple[float, ...]) -> Column | None:
    """Bins `(a, b]` where there are edges, and otherwise the grades that came with the rows."""
    if not edges:
        return study.rows.columns.get("grade")
    names = tuple(f"{low:.10g} to {high:.10g}" for low, high in pairwise((0, *edges, 1)))
    return Column("Probability", np.searchsorted(edges, study.rows.table(study.name).score), names)


@memo
def back_test(study: Study, grade_edges: str, period: str) -> BackTest | None:
    """None without a grade column or edges. The two texts are the settings of those names."""
    column = _grade_column(study, probabilities_in(grade_edges, "grade_edges"))
    if column is None:
        return None
    periods = periods_for(study, period) if "time" in study.rows.columns else None
    names = tuple(periods.names) if periods else ()
    too_many = len(names) * len(column.labels) > MOST_CELLS

    def with_periods(name: str, rows: Predictions) -> Grade:
        if periods is None or too_many:
            return _grade(name, rows)
        when = Column("Period", places(periods.starts, rows.columns["time"].values), names)
        return replace(_grade(name, rows), periods=tuple(_grade(*p) for p in _parts(rows, when)))

    grades = (with_periods(*part) for part in _parts(study.rows, column))
    ordered = sorted(grades, key=lambda grade: (grade.mean_probability, grade.name))
    return BackTest(column.name, tuple(ordered), () if too_many else names, too_many)
