"""The numbers behind a reliability diagram."""

from typing import NamedTuple

import numpy as np

from caliblab.analysis.study import Study
from caliblab.data.arrays import Floats
from caliblab.data.memo import memo
from caliblab.data.table import PooledTable
from caliblab.metrics import corp, smooth
from caliblab.metrics.binned import ReliabilityTable, reliability_of
from caliblab.metrics.corp import CorpCurve
from caliblab.metrics.smooth import SmoothCurve
from caliblab.uncertainty.band import Band, bin_band, consistency_band
from caliblab.uncertainty.bins import bin_intervals, expected_ece


class Binned(NamedTuple):
    """The bins, what chance alone would show in them, and the ends of each rate's interval."""

    reliability: ReliabilityTable
    ece_if_calibrated: float
    band: Band
    low: Floats
    high: Floats


@memo
def binned_of(table: PooledTable, bins: int, binning: str) -> Binned:
    binned = reliability_of(table, bins, binning)
    edges = np.append(binned.lower, 1.0)
    chance, band = expected_ece(table, edges), bin_band(table, edges)
    return Binned(binned, chance, band, *bin_intervals(table, edges))


def histogram_of(table: PooledTable, edges: Floats) -> Floats:
    """The weight between the edges. The outer bars also hold what lies beyond them."""
    cuts = table.cut(edges)
    cuts[[0, -1]] = 0, len(table)
    return table.between(cuts[:-1], cuts[1:]).total


def score_range(table: PooledTable, tail: float) -> tuple[float, float]:
    """The scores that leave `tail` of the weight below and above, apart from exact 0 and 1."""
    start, stop = int(table.cut(0.0)), int(table.cut(1.0, flag_ties=True))
    if start >= stop:
        return 0.0, 1.0
    first, last = table.total_below[[start, stop]]
    shares = first + (last - first) * np.array([tail, 1 - tail])
    rows = (table.total_below.searchsorted(shares) - 1).clip(start, stop - 1)
    low, high = table.score[rows].tolist()
    return low, high


@memo
def corp_curve_of(study: Study, method: str) -> CorpCurve:
    return corp.corp_curve_of(study.table(method))


@memo
def miscalibration_of(study: Study, method: str) -> float:
    """The MCB of the very curve that is drawn."""
    return corp.corp_of(study.table(method)).miscalibration


@memo
def corp_band_of(study: Study, method: str) -> Band:
    return consistency_band(study.table(method), study.seed)


@memo
def smooth_curve_of(study: Study, method: str) -> SmoothCurve:
    return smooth.smooth_curve_of(study.table(method))
