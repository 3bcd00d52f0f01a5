"""Intervals for a mean whose rows fall into a few categories, such as flagged and not flagged.

The rows of one class in one category all have one value, so the mean is a sum of a few counts. Each
count gets a Poisson score interval, which has some width even where the count is 0.
"""

from collections.abc import Callable, Sequence

import numpy as np

from caliblab.data.arrays import Floats, Indices, totals
from caliblab.data.memo import memo
from caliblab.data.table import PooledTable, ScoreTable, concatenate
from caliblab.uncertainty.interval import Interval, score_margins
from caliblab.variance.clusters import ClusterFactors, cluster_factors
from caliblab.variance.sample_size import effective_events, too_few
from caliblab.variance.weights import class_sums, heavy_units

# A fold's raw table, its repaired scores row by row, and whether those never fall.
Pair = tuple[ScoreTable, Floats, bool]


def range_interval(table: PooledTable, start: int, stop: int, values: Floats) -> Interval:
    """The mean of a value that depends on whether a row lies from `start` up to `stop`.

    `values` is laid out as [positive, negative] by [inside, outside].
    """
    below, inside, above = class_sums(table, np.array([0, start, stop, len(table)])).T

    def category_of_rows() -> Indices:
        category = np.ones(len(table), np.intp)
        category[start:stop] = 0
        return category

    return _interval([table], np.array([inside, below + above]).T, values, category_of_rows)


def crossing_interval(
    pairs: Sequence[Pair],
    ends: tuple[float, float],
    gains: tuple[float, float],
    *,
    one_way: bool = False,
) -> Interval:
    """The change in a mean as repairs move scores into the range `(low, high]`, or out of it.

    `gains` is what a positive and a negative row add by moving in. With `one_way`, rows are known
    to cross in one direction only, so once some have crossed, the other direction adds no width.
    """
    (low, high), tables = ends, [raw for raw, _, _ in pairs]
    whole, repaired = _joined(*tables), np.concatenate([score for _, score, _ in pairs])
    before, after = ((low < score) & (score <= high) for score in (whole.score, repaired))
    category = np.where(before == after, 2, before)  # 0 moves in, 1 moves out and 2 stays
    columns = whole.positive, whole.negative, *whole.squared_weights
    sums = np.reshape([totals(category, column, 3) for column in columns], (2, 2, 3))
    values = np.outer(gains, [1.0, -1.0, 0.0])
    crossed = sums[0].any(axis=0)
    if one_way and crossed[:2].any():
        values[:, ~crossed] = 0
    return _interval(tables, sums, values, lambda: category)


@memo
def _joined(first: ScoreTable, *others: ScoreTable) -> ScoreTable:
    """Folds are joined once, however often a slider moves."""
    return concatenate([first, *others])


def _interval(
    tables: Sequence[ScoreTable],
    sums: Floats,
    values: Floats,
    category_of_rows: Callable[[], Indices],
) -> Interval:
    """`sums` is laid out as [weight, squared weight] by [positive, negative] by category.

    `category_of_rows` takes a pass over the rows, and only clusters need it.
    """
    weight, squares = np.maximum(sums, 0)
    total = float(weight.sum())
    mean = float((weight * values).sum()) / total
    if too_few(*np.sum([effective_events(table) for table in tables], axis=0)):
        return Interval(mean)
    factors = ClusterFactors()
    if tables[0].clusters:
        if_positive, if_negative = values[:, category_of_rows()]
        factors = cluster_factors(_joined(*tables), if_positive, if_negative, mean)
    unseen_weight = np.max([heavy_units(table) for table in tables], axis=0)[:, None]
    seen_weight = np.minimum(squares / np.where(weight > 0, weight, np.inf), unseen_weight)
    deviation = values - mean
    down, up = score_margins(
        factors.variance * squares * deviation**2,
        factors.unseen_event * unseen_weight * deviation,
        factors.variance * seen_weight * deviation,
    )
    return Interval(mean, mean - down / total, mean + up / total)
