"""Intervals for means of per-row values: losses, their paired differences, and influences."""

import math

import numpy as np

from caliblab.arrays import Floats, dot
from caliblab.metrics.scores import auc_of
from caliblab.table import PooledTable, ScoreTable
from caliblab.uncertainty.interval import Interval, Z, withheld_reason
from caliblab.uncertainty.weights import class_units

RowValues = tuple[Floats, Floats]


def mean_interval(table: ScoreTable, if_positive: Floats, if_negative: Floats) -> Interval:
    """The weighted mean of a value that each row takes if it is positive, or if it is negative."""
    mean = table.mean(if_positive, if_negative)
    if withheld_reason(table) or not math.isfinite(mean):
        return Interval(mean)
    second = third = 0.0
    sides = zip((if_positive, if_negative), table.squared_weights, class_units(table), strict=True)
    for values, squares, unit in sides:
        deviation = values - mean
        spread = squares * deviation * deviation
        second += float(spread.sum())
        third += unit * dot(spread, deviation)
    shift = Z * Z * third / second / 2 if second else 0.0
    reach = math.sqrt(Z * Z * second + shift * shift)
    return Interval(mean, *(mean + (shift + side * reach) / table.weight for side in (-1, 1)))


def auc_influence(table: PooledTable) -> RowValues:
    """Per-row values whose mean is the AUC, and whose variance is the AUC's (DeLong's)."""
    auc = auc_of(table)
    if math.isnan(auc):
        return np.full(len(table), auc), np.full(len(table), auc)
    outranks = (np.cumsum(table.negative) - table.negative / 2) / table.negatives
    outranked = 1 - (table.positive_below[1:] - table.positive / 2) / table.positives
    return (
        auc + (outranks - auc) * (table.weight / table.positives),
        auc + (outranked - auc) * (table.weight / table.negatives),
    )


def auc_interval(table: PooledTable) -> Interval:
    return mean_interval(table, *auc_influence(table)).clipped(0, 1)
