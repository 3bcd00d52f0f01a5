"""The validation table of a paper: calibration, accuracy and net benefit, each with an interval."""

import math
from dataclasses import dataclass

import numpy as np

from caliblab.data.memo import memo
from caliblab.data.notebook import Tabular
from caliblab.data.table import PooledTable, RowValues
from caliblab.metrics.scores import squared_errors
from caliblab.uncertainty.categories import range_interval
from caliblab.uncertainty.curve_errors import curve_errors
from caliblab.uncertainty.interval import Interval
from caliblab.uncertainty.line import intercept_interval, oe_interval, slope_interval
from caliblab.uncertainty.means import auc_interval, mean_interval
from caliblab.variance.sample_size import withheld_reason


@dataclass(frozen=True)
class FollowUp:
    """What had become of the `rows` by the `horizon`. The four counts after `rows` add up to it.

    Censoring has so many Kaplan-Meier `curves`, which differ by score and by the columns
    `parted_by`. Rows are `set_aside` where almost none with their values of those were followed.
    """

    column: str
    horizon: float
    censoring: str
    curves: int
    parted_by: tuple[str, ...]
    rows: int
    events: int
    competing: int
    censored: int
    followed: int
    set_aside: int
    observed_risk: Interval
    expected_risk: float


@dataclass(frozen=True)
class Validation(Tabular):
    """`rows` and `events` are counted whatever their importance, and the rest is weighted.

    `calibration_intercept` holds the slope at 1. `net_benefit` is at `threshold`, and NaN without
    one. With too few events, `withheld` says why the intervals' ends are NaN.
    """

    rows: float
    events: float
    oe_ratio: Interval
    calibration_intercept: Interval
    calibration_slope: Interval
    ici: Interval
    e50: Interval
    e90: Interval
    brier: Interval
    scaled_brier: Interval
    auc: Interval
    net_benefit: Interval
    threshold: float
    withheld: str
    follow_up: FollowUp | None = None


def scaled_brier_influence(table: PooledTable) -> RowValues:
    """Per-row values whose mean is 1 − Brier / π(1 − π), and whose variance is that ratio's."""
    rate = table.prevalence
    chance, (if_positive, if_negative) = rate * (1 - rate), squared_errors(table)
    share = table.mean(if_positive, if_negative) / chance
    return (
        1 - share - (if_positive - share * (1 - rate) ** 2) / chance,
        1 - share - (if_negative - share * rate**2) / chance,
    )


def _scaled_brier(table: PooledTable) -> Interval:
    if not (table.positives and table.negatives):
        return Interval(math.nan)
    return mean_interval(table, *scaled_brier_influence(table)).clipped(-math.inf, 1)


def net_benefit_interval(table: PooledTable, threshold: float) -> Interval:
    if not threshold < 1:
        return Interval(math.nan)
    treated_from = int(table.cut(threshold, flag_ties=True))
    values = np.array([[1, 0], [-threshold / (1 - threshold), 0]])
    return range_interval(table, treated_from, len(table), values)


def accuracy_and_line(table: PooledTable) -> dict[str, Interval]:
    """The measures that are fitted to, or averaged over, the rows that have an outcome."""
    return {
        "calibration_intercept": intercept_interval(table),
        "calibration_slope": slope_interval(table),
        "brier": mean_interval(table, *squared_errors(table)).clipped(0, 1),
        "scaled_brier": _scaled_brier(table),
        "auc": auc_interval(table),
    }


@memo
def threshold_free(table: PooledTable) -> dict[str, Interval]:
    """The slow part of a `Validation`, which is all but the net benefit."""
    return {"oe_ratio": oe_interval(table)} | curve_errors(table) | accuracy_and_line(table)


def validation_of(table: PooledTable, rows: float, events: float, threshold: float) -> Validation:
    return Validation(
        rows,
        events,
        **threshold_free(table),
        net_benefit=net_benefit_interval(table, threshold),
        threshold=threshold,
        withheld=withheld_reason(table),
        follow_up=None,
    )
