"""Intervals for statistics that sort rows into a few kinds, such as flagged and not.

Kinds are laid out as `class_sums` gives them: [weights, squares] by [positive, negative] by kind.
"""

from collections.abc import Callable, Sequence

import numpy as np

from caliblab.data.arrays import Floats, Indices, dot
from caliblab.data.memo import memo
from caliblab.data.table import PooledTable, ScoreTable, concatenate
from caliblab.uncertainty.interval import Interval, score_reach
from caliblab.variance.clusters import cluster_factors
from caliblab.variance.sample_size import effective_events, too_few
from caliblab.variance.weights import class_sums, class_units, heavy_units

# A fold's raw table, its repaired scores row by row, and whether those never fall.
Pair = tuple[ScoreTable, Floats, bool]


@memo
def _together(first: ScoreTable, *others: ScoreTable) -> ScoreTable:
    """Folds are joined once, however often a slider moves."""
    return concatenate([first, *others])


def kinds_interval(
    tables: Sequence[ScoreTable], kinds: Floats, values: Floats, kind_of_rows: Callable[[], Indices]
) -> Interval:
    """The mean of a value that each class takes in each kind. An empty kind still adds doubt.

    Only clusters need `kind_of_rows`, for the rows of one table after another.
    """
    weight, squares = np.maximum(kinds, 0)
    total = float(weight.sum())
    mean = float((weight * values).sum()) / total
    if too_few(*map(sum, zip(*map(effective_events, tables), strict=True))):
        return Interval(mean)
    unit = np.array([[max(units)] for units in zip(*map(heavy_units, tables), strict=True)])
    pull = values - mean
    seen_unit = np.minimum(squares / np.where(weight > 0, weight, np.inf), unit)
    effect = lump = 1.0
    if tables[0].clusters:
        if_positive, if_negative = np.broadcast_to(values, weight.shape).take(
            kind_of_rows(), axis=1
        )
        whole = _together(*tables) if len(tables) > 1 else tables[0]
        effect, lump = cluster_factors(whole, if_positive, if_negative, mean)
    down, up = score_reach(
        effect * squares * pull**2, lump * unit * pull, effect * seen_unit * pull
    )
    return Interval(mean, mean - down / total, mean + up / total)


def with_rest(table: ScoreTable, kinds: Floats) -> Floats:
    """The kinds, then one for all the other rows."""
    weights = np.array([table.positives, table.negatives])
    rest = np.array([weights, weights * class_units(table)]) - kinds.sum(axis=2)
    return np.concatenate([kinds, rest[:, :, None]], axis=2)


def kind_of_moves(pairs: Sequence[Pair], low: float, high: float) -> Indices:
    """For each row, 0 if its repair moves it into `(low, high]`, 1 if out of it, and else 2."""
    was = np.concatenate([(low < raw.score) & (raw.score <= high) for raw, _, _ in pairs])
    now = np.concatenate([(low < repaired) & (repaired <= high) for _, repaired, _ in pairs])
    return np.where(was == now, 2, was)


def moves(pair: Pair, low: float, high: float) -> Floats:
    """The sums of the kinds that `kind_of_moves` gives; binary searches, if the repair rises."""
    raw, repaired, monotone = pair
    if not (monotone and isinstance(raw, PooledTable)):
        kind = kind_of_moves([pair], low, high)
        masks = [(kind == moved).astype(np.float64) for moved in (0, 1)]
        columns = raw.positive, raw.negative, *raw.squared_weights
        sums = [[dot(column, mask) for mask in masks] for column in columns]
        return with_rest(raw, np.reshape(sums, (2, 2, 2)))
    ranges = np.array([score.searchsorted([low, high], "right") for score in (repaired, raw.score)])
    starts, stops = ranges.T
    # Of each range, the parts below and above the other range.
    other_starts, other_stops = np.minimum(np.maximum(ranges.T[:, ::-1], starts), stops)
    parts = class_sums(raw, np.array([starts, other_stops]), np.array([other_starts, stops]))
    return with_rest(raw, parts[:, :, 0] + parts[:, :, 1])


def gains(if_positive: float, if_negative: float) -> Floats:
    """The values for the kinds of `moves`, from what a row of each class gains by moving in."""
    return np.array([[gain, -gain, 0.0] for gain in (if_positive, if_negative)])
