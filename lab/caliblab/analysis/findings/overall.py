"""The finding on all test rows together: whether the probabilities are wrong, how, and how much."""

from dataclasses import dataclass

import numpy as np

from caliblab.analysis.findings.finding import Finding, Kind, Place, small_gap
from caliblab.analysis.findings.noise import discounted, shock_effect, tested, unexplained_blanks
from caliblab.analysis.study import Study
from caliblab.data.memo import memo
from caliblab.data.table import PooledTable
from caliblab.metrics.binned import bin_cuts
from caliblab.uncertainty.bins import bin_intervals
from caliblab.uncertainty.counts import count_test
from caliblab.uncertainty.interval import Interval
from caliblab.uncertainty.line import slope_interval
from caliblab.uncertainty.size import miscalibration_size

# An average hides a few rows that are far out. By our convention, a range of scores matters by
# itself if its whole interval misses by this much, and its count of events fails at this level.
WIDE_GAP, _RANGE_LEVEL = 0.05, 0.001
_EDGES = np.array([0, 1, 2, 5, *range(10, 100, 10), 95, 98, 99, 100]) / 100
# A slope within this of 1 is not worth naming, however sure.
NOTABLE_SLOPE = 0.1


@dataclass(frozen=True)
class ScoreRange:
    """The rows scored from `lowest` to `highest`."""

    lowest: float
    highest: float
    share_of_rows: float
    mean_probability: float
    observed_rate: float


@dataclass(frozen=True)
class Overall:
    """More on the finding for all rows. `size` is the mean gap between probability and true rate.

    Where that is under `small_gap`, `far_out` is the worst range of scores that is not.
    """

    p_value: float
    size: Interval
    small_gap: float
    direction: str
    far_out: ScoreRange | None


@memo
def _table(study: Study) -> PooledTable:
    return discounted(study.raw, shock_effect(study))


@memo
def all_rows_finding(study: Study) -> Finding:
    place = Place(Kind.ALL_ROWS, "", "all rows", "over all rows")
    return tested(place, study.rows, _table(study), unexplained_blanks(study))


def _far_out(table: PooledTable) -> ScoreRange | None:
    cuts, (low, high) = bin_cuts(table, _EDGES), bin_intervals(table, _EDGES)
    total, positive, expected = table.between(cuts[:-1], cuts[1:])
    mean = expected / np.where(total > 0, total, np.nan)
    miss = np.nan_to_num(np.maximum(mean - high, low - mean))
    for at in np.argsort(-miss)[: np.count_nonzero(miss >= WIDE_GAP)]:
        rows = table.take(slice(cuts[at], cuts[at + 1]))
        if count_test(rows).p_value * len(miss) < _RANGE_LEVEL:
            figures = *rows.score[[0, -1]], total[at] / table.weight, mean[at]
            return ScoreRange(*map(float, (*figures, positive[at] / total[at])))
    return None


def _direction(finding: Finding, table: PooledTable) -> str:
    """A shape of fault is named only where its own interval shows it."""
    shapes, slope = [], slope_interval(table)
    if finding.direction != "off":
        shapes.append(finding.direction)
    if slope.high < 1 and slope.estimate < 1 - NOTABLE_SLOPE:
        shapes.append("too extreme")
    if slope.low > 1 and slope.estimate > 1 + NOTABLE_SLOPE:
        shapes.append("too timid")
    return " and ".join(shapes) or "off"


@memo
def overall_of(study: Study) -> Overall:
    table, finding = _table(study), all_rows_finding(study)
    size, bar = miscalibration_size(table), small_gap(table.prevalence)
    far_out = None if study.too_few_reason or size.estimate >= bar else _far_out(table)
    return Overall(finding.p_value, size, bar, _direction(finding, table), far_out)
