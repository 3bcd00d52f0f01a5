"""What the raw test rows show: whether the probabilities are wrong, how, and by how much."""

from dataclasses import dataclass

import numpy as np

from caliblab.analysis.diagnosis import line_of
from caliblab.analysis.methods import RAW
from caliblab.analysis.slices import lean, small_gap
from caliblab.analysis.study import Study
from caliblab.analysis.task import Task
from caliblab.data import spelling
from caliblab.data.memo import memo
from caliblab.data.table import PooledTable
from caliblab.metrics.binned import bin_cuts
from caliblab.uncertainty.bins import bin_intervals
from caliblab.uncertainty.counts import count_test
from caliblab.uncertainty.interval import LEVEL, Interval
from caliblab.uncertainty.omnibus import calibration_test_of
from caliblab.uncertainty.size import miscalibration_size

# An average hides a few rows that are far out. A range of scores is a fault by itself if its whole
# interval misses by this much, at a level so strict that it hardly adds to the false alarms.
WIDE_GAP, _RANGE_LEVEL = 0.05, 0.001
_EDGES = np.array([0, 1, 2, 5, *range(10, 100, 10), 95, 98, 99, 100]) / 100


@dataclass(frozen=True)
class ScoreRange:
    """The rows scored from `lowest` to `highest`."""

    lowest: float
    highest: float
    share_of_rows: float
    mean_probability: float
    observed_rate: float


@dataclass(frozen=True)
class Finding:
    """`size` is the mean gap between probability and true rate.

    Where that is under `small_gap`, `far_out` is the worst range of scores that is not.
    """

    p_value: float
    size: Interval
    small_gap: float
    direction: str
    far_out: ScoreRange | None

    @property
    def detected(self) -> bool:
        return self.p_value < LEVEL or self.far_out is not None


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


def _direction(study: Study, size: float) -> str:
    """Only a tendency that accounts for a good part of the gap is named."""
    table, slope = study.raw, line_of(study, RAW).slope
    parts = [lean(table.prevalence - float(table.expected_below[-1]) / table.weight, size)]
    if abs(slope - 1) > 0.1:
        parts.append("too extreme" if slope < 1 else "too timid")
    return " and ".join(filter(None, parts)) or "too high in some ranges and too low in others"


@memo
def finding_of(study: Study) -> Finding:
    table = study.raw
    size, bar = miscalibration_size(table), small_gap(table.prevalence)
    far_out = None if study.too_few_reason or size.estimate >= bar else _far_out(table)
    p_value = calibration_test_of(table).p_value
    return Finding(p_value, size, bar, _direction(study, size.estimate), far_out)


def _range_sentence(found: ScoreRange) -> str:
    lowest, highest = map(spelling.probability, (found.lowest, found.highest))
    scored = lowest if lowest == highest else f"from {lowest} to {highest}"
    return (
        f"the rows scored {scored} ({spelling.percent(found.share_of_rows)} of all) are far out: "
        f"{spelling.percent(found.mean_probability)} of them should be events, and "
        f"{spelling.percent(found.observed_rate)} are."
    )


def finding_sentence(study: Study, repair_gains: bool) -> str:
    """`repair_gains` is evidence too: that a repair is clearly better on held-out rows."""
    finding = finding_of(study)
    test, size = spelling.p_value(finding.p_value), finding.size
    gap, bound = spelling.points(size.estimate), spelling.points(size.high)
    if finding.far_out:
        words = f"the average gap is small, but {_range_sentence(finding.far_out)}"
    elif finding.detected and not size.estimate > 0:
        words = f"the probabilities are {finding.direction} ({test}), by an amount that is unclear."
    elif finding.detected:
        unsure = size.estimate < finding.small_gap <= size.high
        words = (
            f"the probabilities are {finding.direction}: on average they miss the true rate by "
            f"{gap} percentage points{f', and perhaps by {bound}' * unsure} ({test})."
        )
    elif study.too_few_reason:
        return study.too_few_reason
    elif repair_gains:
        words = f"the test alone is not decisive ({test}), but a repair is clearly better."
    elif size.high < finding.small_gap:
        words = (
            f"the test finds no fault ({test}), and on average the probabilities lie within "
            f"{bound} percentage points of the true rates."
        )
    else:
        words = (
            f"the test finds no fault ({test}), but these rows cannot rule out an average gap of "
            f"{bound} percentage points."
        )
    if study.task is Task.MULTICLASS:
        return f"For the predicted class, {words}"
    return words[0].upper() + words[1:]
