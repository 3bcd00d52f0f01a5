"""What weights mean for noise. A counted row is one unit; an important row moves as one lump."""

from collections.abc import Callable
from functools import wraps
from typing import TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from caliblab.arrays import Floats, Indices, running_sum
from caliblab.table import PooledTable, ScoreTable

Table = TypeVar("Table", bound=ScoreTable)
Result = TypeVar("Result")


def per_table(compute: Callable[[Table], Result]) -> Callable[[Table], Result]:
    """Remember a result for as long as its table lives, so that sliders do not feel the rows."""
    results: WeakKeyDictionary[Table, Result] = WeakKeyDictionary()

    @wraps(compute)
    def remembered(table: Table) -> Result:
        if table not in results:
            results[table] = compute(table)
        return results[table]

    return remembered


@per_table
def class_units(table: ScoreTable) -> tuple[float, float]:
    """The weight of one effective positive row, and of one effective negative row."""
    if not table.squares:
        return 1.0, 1.0
    positive, negative = (float(column.sum()) for column in table.squares)
    either = (positive + negative) / table.weight
    return (
        positive / table.positives if positive else either,
        negative / table.negatives if negative else either,
    )


@per_table
def _squares_below(table: PooledTable) -> tuple[Floats, Floats]:
    positive, negative = table.squared_weights
    return running_sum(positive), running_sum(negative)


def class_sums(table: PooledTable, start: Indices | int, stop: Indices | int) -> Floats:
    """Over the rows from `start` up to `stop`: [weights, squared weights] by [positive, negative]."""
    sums = table.between(start, stop)
    weights = [sums.positive, np.maximum(sums.total - sums.positive, 0)]
    if not table.squares:
        return np.array([weights, weights])
    return np.array([weights, [below[stop] - below[start] for below in _squares_below(table)]])


def null_variance(table: ScoreTable) -> Floats:
    """The variance of each row's weighted residual if its probability is right."""
    score = table.score
    spread: Floats = score * (1 - score)
    if not table.squares:
        return spread * table.total
    return spread * (table.squares[0] + table.squares[1])


@per_table
def variance_below(table: PooledTable) -> Floats:
    return running_sum(null_variance(table))
