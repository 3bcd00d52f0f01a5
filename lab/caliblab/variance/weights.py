"""What weights mean for noise.

A count of 5 is five independent rows. An importance weight of 5 is one row, whose outcome moves
five units of weight at once. A class's *unit* is the weight that one independent row stands for.
"""

import math

import numpy as np

from caliblab.data.arrays import Floats, Indices, dot, running_sum
from caliblab.data.memo import memo
from caliblab.data.table import PooledTable, ScoreTable

# Set by hand. Weights are surely tied to the outcome only past this many standard errors.
_SURE_ERRORS = 3


@memo
def class_units(table: ScoreTable) -> tuple[float, float]:
    """Σw² / Σw for the positives, and for the negatives: the weight of one effective row."""
    if not table.squares:
        return 1.0, 1.0
    positive, negative = (float(column.sum()) for column in table.squares)
    either = (positive + negative) / table.weight
    return (
        positive / table.positives if positive else either,
        negative / table.negatives if negative else either,
    )


def cubed_weights(table: ScoreTable) -> tuple[Floats, Floats]:
    """As `squared_weights`; exact unless unequal weights share a score."""
    if not table.squares:
        return table.positive, table.negative
    positive, negative = (
        squares * (squares / np.where(weight > 0, weight, np.inf))
        for squares, weight in zip(table.squares, (table.positive, table.negative), strict=True)
    )
    return positive, negative


@memo
def heavy_units(table: ScoreTable) -> tuple[float, float]:
    """Σw³ / Σw² for each class: the weight of the rows that make its variance.

    A small class may by luck hold no heavy row, so it is taken to be as uneven as the other.
    """
    if not table.squares:
        return 1.0, 1.0
    units = class_units(table)
    sides = zip(cubed_weights(table), table.squares, units, strict=True)
    uneven = max(float(cubes.sum() / (squares.sum() or 1) / unit) for cubes, squares, unit in sides)
    return units[0] * uneven, units[1] * uneven


@memo
def _squares_below(table: PooledTable) -> tuple[Floats, Floats]:
    positive, negative = table.squared_weights
    return running_sum(positive), running_sum(negative)


def class_sums(table: PooledTable, cuts: Indices) -> Floats:
    """[Weight, squared weight] by [positive, negative] by the range of rows between two cuts."""
    sums = table.between(cuts[:-1], cuts[1:])
    weights = [sums.positive, np.maximum(sums.total - sums.positive, 0)]
    if not table.squares:
        return np.array([weights, weights])
    return np.array([weights, [np.diff(below[cuts]) for below in _squares_below(table)]])


@memo
def unit_ratios(table: ScoreTable) -> tuple[float, float]:
    """How much heavier positives are than negatives of like score: as seen, and at the least.

    Each class's rows count by the size of their residuals, which gives both the same mix of scores.
    """
    if not table.squares:
        return 1.0, 1.0
    units, noise = [], 0.0
    sides = (table.positive, table.negative), table.squared_weights, (1 - table.score, table.score)
    for weight, squares, residual in zip(*sides, strict=True):
        first, second = dot(weight, residual), dot(squares * residual, residual)
        if not (first and second):
            return 1.0, 1.0
        units.append(dot(squares, residual) / first)
        noise += second / first / first
    seen = math.log(units[0] / units[1])
    sure = math.copysign(max(abs(seen) - _SURE_ERRORS * math.sqrt(noise), 0), seen)
    return math.exp(seen), math.exp(sure)


def null_variance(table: ScoreTable) -> Floats:
    """The variance of each row's weighted residual if its probability is right.

    Weights that undo the undersampling of a class depend on the outcome, so a row would not have
    kept its weight under the other one. Where that is in doubt, the larger variance is taken.
    """
    score, rest = table.score, 1 - table.score
    if not table.squares:
        return score * rest * table.total
    factors = [(rest * ratio + score) / (score * ratio + rest) for ratio in unit_ratios(table)]
    variance: Floats = score * rest * np.add(*table.squares) * np.maximum(*factors)
    return variance


@memo
def variance_below(table: PooledTable) -> Floats:
    return running_sum(null_variance(table))
