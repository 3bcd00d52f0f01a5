"""Intervals for the ambiguity metrics, and per-row influences for pairing them."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from caliblab.data.arrays import dot
from caliblab.data.table import PooledTable, RowValues
from caliblab.metrics.ambiguity import (
    band_edges,
    check_beta,
    f_score,
    flagged_sums,
    precision_times_recall,
    random_f_area,
    threshold_widths,
)
from caliblab.uncertainty.categories import Pair, crossing_interval, range_interval
from caliblab.uncertainty.interval import Interval
from caliblab.uncertainty.means import mean_interval, undefined
from caliblab.variance.clusters import student_factor
from caliblab.variance.weights import class_units

_RELATIVE_STEP = 1e-4  # of a central difference, whose error is then about 1e-8


def _half_open_band(delta: float, center: float) -> tuple[float, float]:
    low, high = band_edges(delta, center)
    return math.nextafter(low, -1), high


def mass_interval(table: PooledTable, delta: float, center: float = 0.5) -> Interval:
    start, stop = table.cut(np.array(_half_open_band(delta, center))).tolist()
    return range_interval(table, start, stop, np.array([[1.0, 0.0], [1.0, 0.0]])).clipped(0, 1)


def mass_delta_interval(pairs: Sequence[Pair], delta: float, center: float = 0.5) -> Interval:
    """Repaired AA_Mass minus raw, over the rows of every fold."""
    return crossing_interval(pairs, _half_open_band(delta, center), (1, 1))


def _shortfall_influence(
    table: PooledTable,
    area: float,
    area_slopes: RowValues,
    chance: Callable[[float], float],
) -> RowValues:
    """Values for (1 − area) / (1 − chance), from the area's slope in each row's weight."""
    prevalence = table.prevalence
    room = 1 - chance(prevalence)
    value = (1 - area) / room
    step = prevalence * _RELATIVE_STEP
    drift = value * (chance(prevalence + step) - chance(prevalence - step)) / (2 * step)
    centre = min(max(value, 0.0), 1.0)
    # The areas hang on the positives with high scores, so those are Student's degrees of freedom.
    high_positives = dot(table.positive, table.score) / class_units(table)[0]
    scale = float(student_factor(high_positives)) / room
    if_positive, if_negative = (
        centre + scale * (drift * (outcome - prevalence) - table.weight * slope)
        for outcome, slope in zip((1, 0), area_slopes, strict=True)
    )
    return if_positive, if_negative


def aa_pr_influence(table: PooledTable, rule: str = "exact") -> RowValues:
    """Per-row values whose mean is AA_PR, and whose variance is AA_PR's."""
    widths = threshold_widths(table.score, rule)
    if not table.positives:
        return undefined(table)
    hits, flagged = flagged_sums(table)
    product = precision_times_recall(hits, flagged, table.positives)
    area = dot(widths, product)
    # A row counts among the flagged at every threshold up to its own score.
    by_flag = np.cumsum(-widths * product / flagged)
    by_hit = (2 * np.cumsum(widths * hits / flagged) - area) / table.positives
    return _shortfall_influence(table, area, (by_flag + by_hit, by_flag), lambda share: share / 2)


def aa_f_influence(table: PooledTable, beta: float = 1.0, rule: str = "exact") -> RowValues:
    """Per-row values whose mean is AA_F1, and whose variance is AA_F1's."""
    check_beta(beta)
    widths = threshold_widths(table.score, rule)
    if not table.positives:
        return undefined(table)
    hits, flagged = flagged_sums(table)
    f = f_score(hits, flagged, table.positives, beta)
    slope = widths / (beta**2 * table.positives + flagged)
    by_flag = np.cumsum(-slope * f)
    by_hit = (1 + beta**2) * np.cumsum(slope) + beta**2 * by_flag[-1]
    slopes = by_flag + by_hit, by_flag
    return _shortfall_influence(table, dot(widths, f), slopes, lambda p: random_f_area(p, beta))


def aa_pr_interval(table: PooledTable, rule: str = "exact") -> Interval:
    return mean_interval(table, *aa_pr_influence(table, rule)).clipped(0, 1)


def aa_f_interval(table: PooledTable, beta: float = 1.0, rule: str = "exact") -> Interval:
    return mean_interval(table, *aa_f_influence(table, beta, rule)).clipped(0, 1)
