"""The numbers behind a reliability diagram, beyond its bins."""

import numpy as np

from caliblab.analysis.binary.study import Study
from caliblab.analysis.diagnosis import diagnosis_of
from caliblab.arrays import Floats
from caliblab.memo import memo
from caliblab.metrics.binned import ReliabilityTable
from caliblab.metrics.corp import CorpCurve, corp_curve, corp_of
from caliblab.metrics.smooth import SmoothCurve, smooth_curve
from caliblab.table import PooledTable
from caliblab.uncertainty.band import Band, consistency_band

# Narrower kernels than this draw noise, however well calibrated the model is. Rare events need
# one as narrow as their rate, or the crowd of rows near 0 drags the curve under the diagonal.
_LEAST_BANDWIDTH = 0.01


def edges_of(binned: ReliabilityTable) -> Floats:
    return np.append(binned.lower, 1.0)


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
    return corp_curve(study.table(method))


@memo
def miscalibration_of(study: Study, method: str) -> float:
    """The MCB of the very curve that is drawn."""
    return corp_of(study.table(method)).miscalibration


@memo
def corp_band_of(study: Study, method: str) -> Band:
    return consistency_band(study.table(method), study.seed)


@memo
def smooth_curve_of(study: Study, method: str) -> SmoothCurve:
    rate = study.raw.prevalence
    least = min(_LEAST_BANDWIDTH, rate, 1 - rate)
    bandwidth = max(diagnosis_of(study, method).smooth_ece, least)
    return smooth_curve(study.table(method), bandwidth)
