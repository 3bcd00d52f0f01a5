"""Named sets of rows, such as groups or classes: each summarised and tested, and all ordered."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass, replace

import numpy as np

from caliblab.data import spelling
from caliblab.data.arrays import Floats, Indices
from caliblab.data.predictions import Column
from caliblab.data.table import PooledTable
from caliblab.metrics.binned import bin_edges, reliability_of
from caliblab.uncertainty.bins import expected_ece
from caliblab.uncertainty.counts import count_test, rate_interval
from caliblab.uncertainty.interval import LEVEL, Interval
from caliblab.uncertainty.means import mean_interval
from caliblab.uncertainty.omnibus import calibration_test_of
from caliblab.uncertainty.size import miscalibration_size
from caliblab.variance.sample_size import too_few
from caliblab.variance.weights import class_units

# The top label is tested too, so the classes together get a stricter level.
CLASS_LEVEL = 0.01
# A gap is small under 2 points and, for rare events, under a fifth of the event rate.
SMALL_GAP, SMALL_SHARE_OF_RATE = 0.02, 0.2


@dataclass(frozen=True)
class Slice:
    """One slice's scores. `gap` is the observed rate minus the mean probability.

    `size` is the mean distance between probability and true rate. `miscalibrated` allows for the
    number of slices. One that is `too_small` had only its count of events tested, and passed.
    """

    name: str
    position: int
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

    @property
    def direction(self) -> str:
        return lean(self.gap.estimate, self.size) or "off"

    @property
    def matters(self) -> bool:
        return self.size >= small_gap(self.observed_rate)

    @property
    def finding(self) -> str:
        if not self.miscalibrated:
            return "too small to judge" if self.too_small else "no fault found"
        return self.direction + (f" by {spelling.points(self.size)} points" if self.size else "")


def small_gap(rate: float) -> float:
    """The gap below which a fault is too small to matter, at this event rate."""
    return min(SMALL_GAP, SMALL_SHARE_OF_RATE * min(rate, 1 - rate))


def lean(gap: float, size: float) -> str:
    """Whether the probabilities are too low or too high, if that is most of their fault."""
    return "" if abs(gap) <= size / 2 else "too low" if gap > 0 else "too high"


def rows_by_label(column: Column) -> Iterator[tuple[int, Indices]]:
    """The position of each label that occurs, and its rows."""
    # NumPy sorts 16-bit integers by radix, in linear time.
    order = np.argsort(column.values.astype(np.min_scalar_type(len(column.labels))), kind="stable")
    parts = np.split(order, np.bincount(column.values).cumsum()[:-1])
    return ((position, rows) for position, rows in enumerate(parts) if len(rows))


def _can_be_judged(table: PooledTable) -> bool:
    """Events that were predicted count too: none seen where fifty were expected is a finding."""
    expected, (positive_unit, negative_unit) = table.expected_below[-1], class_units(table)
    return not too_few(
        max(table.positives, expected) / positive_unit,
        max(table.negatives, table.weight - expected) / negative_unit,
    )


def slice_of(name: str, position: int, rows: float, events: float, table: PooledTable) -> Slice:
    """One slice by itself; `ranked` then weighs it against the others."""
    mean, rate = float(table.expected_below[-1]) / table.weight, table.prevalence
    counted = Slice(name, position, rows, events, mean, rate, Interval(rate - mean))
    if not _can_be_judged(table):
        (_, low, high), p_value = astuple(rate_interval(table)), count_test(table).p_value
        gap = Interval(rate - mean, low - mean, high - mean)
        return replace(counted, gap=gap, p_value=p_value, size=abs(gap.estimate))
    return replace(
        counted,
        gap=mean_interval(table, 1 - table.score, -table.score),
        too_small=False,
        p_value=calibration_test_of(table).p_value,
        size=miscalibration_size(table).estimate,
    )


def holm(p_values: Floats) -> Floats:
    """Holm's p-values, which bound the chance of even one false alarm among these tests."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return adjusted.clip(0, 1)


def _severity(one: Slice) -> tuple[int, float, str]:
    if one.miscalibrated:
        return 0, -one.size, one.name
    return (2, -one.rows, one.name) if one.too_small else (1, one.p_value, one.name)


def ranked(slices: Sequence[Slice], level: float = LEVEL) -> tuple[Slice, ...]:
    """The slices under adjusted p-values: from worst to best, then those too small to judge."""
    adjusted = holm(np.array([one.p_value for one in slices])).tolist()
    judged = [
        replace(
            one,
            adjusted_p_value=p_value,
            miscalibrated=p_value < level,
            too_small=one.too_small and not p_value < level,
        )
        for one, p_value in zip(slices, adjusted, strict=True)
    ]
    return tuple(sorted(judged, key=_severity))


def with_ece(one: Slice, table: PooledTable, bins: int, binning: str) -> Slice:
    if one.too_small:
        return one
    chance = expected_ece(table, bin_edges(table, bins, binning))
    return replace(one, ece=reliability_of(table, bins, binning).ece, chance_ece=chance)
