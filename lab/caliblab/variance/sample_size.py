"""How many independent rows the data are worth, and when they are too few for an interval."""

import math

from caliblab.data.table import ScoreTable
from caliblab.variance.weights import class_units

# The usual rule of thumb for a normal approximation to a count: ten of each outcome.
MIN_EVENTS = 10
_ROUNDING = 1e-6  # ten equal weights can come to 9.999999999999998 effective rows


def effective_rows(weight: float, squared_weight: float) -> float:
    """Kish's (1965) effective sample size, (Σw)² / Σw², from those two sums.

    Where weights count rows, each row weighs 1, so both sums are the number of rows.

    >>> effective_rows(1 + 3, 1**2 + 3**2)
    1.6
    """
    return weight * (weight / squared_weight) if squared_weight else 0.0


def class_sizes(table: ScoreTable) -> tuple[float, float]:
    """The `effective_rows` of the positives, and of the negatives."""
    positive_unit, negative_unit = class_units(table)
    return table.positives / positive_unit, table.negatives / negative_unit


def effective_events(table: ScoreTable) -> tuple[float, float]:
    """`class_sizes`, with at most one row of each class for a cluster."""
    positives, negatives = class_sizes(table)
    if table.clusters is None:
        return positives, negatives
    with_positive, with_negative = table.clusters.holding
    return min(positives, with_positive), min(negatives, with_negative)


def whole_rows(rows: float) -> int:
    """An effective number of rows, rounded down."""
    return math.floor(rows + _ROUNDING)


def too_few(positives: float, negatives: float) -> bool:
    return whole_rows(min(positives, negatives)) < MIN_EVENTS


def withheld_reason(table: ScoreTable) -> str:
    """Why the table gets no intervals, or "" if it does."""
    positives, negatives = class_sizes(table)
    if too_few(positives, negatives):
        have = "the weighted rows are worth" if table.squares else "there are"
        return (
            f"Intervals need at least {MIN_EVENTS} rows of each class; {have} "
            f"{whole_rows(positives):,} positive and {whole_rows(negatives):,} negative."
        )
    if table.clusters and too_few(*table.clusters.holding):
        positives, negatives = table.clusters.holding
        return (
            f"Intervals need each class in at least {MIN_EVENTS} clusters; the positives are in "
            f"{positives:,} and the negatives in {negatives:,}."
        )
    return ""
