"""The validation table of a cohort. Expected events and the scores' spread are those of all rows.

An interval for weighted rows takes the weights as known. Estimating them makes a statistic less
noisy, not more, so the main intervals are rescaled by the ratio of the two standard errors.
"""

import math
from dataclasses import astuple

import numpy as np

from caliblab.data.arrays import Floats, Indices, dot, totals
from caliblab.data.memo import memo
from caliblab.data.table import PooledTable, RowValues
from caliblab.follow_up.cohort import Cohort
from caliblab.metrics.scores import squared_errors
from caliblab.uncertainty.counts import mean_probability, rate_interval
from caliblab.uncertainty.curve_errors import curve_errors
from caliblab.uncertainty.interval import Interval
from caliblab.uncertainty.line import oe_interval
from caliblab.uncertainty.means import auc_influence
from caliblab.uncertainty.validation import (
    FollowUp,
    Validation,
    accuracy_and_line,
    net_benefit_interval,
    scaled_brier_influence,
)
from caliblab.variance.sample_size import withheld_reason


@memo
def _pooled(cohort: Cohort) -> PooledTable:
    return cohort.table.pooled()


@memo
def _places(cohort: Cohort) -> Indices:
    """The pooled row of each known row."""
    return _pooled(cohort).given.searchsorted(cohort.table.given)


def _by_row(cohort: Cohort, values: RowValues) -> Floats:
    """From values by pooled row and outcome, those of the cohort's rows about their mean."""
    table, place = cohort.table, _places(cohort)
    own = np.where(table.positive > 0, values[0][place], values[1][place])
    by_row = np.zeros(len(cohort.rows))
    by_row[cohort.known] = own - dot(own, table.total) / table.weight
    return by_row


def _standard_error(cohort: Cohort, influence: Floats) -> float:
    if cluster := cohort.rows.columns.get("cluster"):
        influence = totals(cluster.values, influence)
    return math.sqrt(dot(influence, influence))


def _noise_ratio(cohort: Cohort, values: RowValues) -> float:
    """The standard error of a weighted mean, over what it would be if the weights were known."""
    by_row = _by_row(cohort, values)
    known = _standard_error(cohort, cohort.weight * by_row)
    return _standard_error(cohort, cohort.influence(by_row)) / known if known > 0 else 1.0


def observed_risk(cohort: Cohort) -> Interval:
    """With one curve this is Aalen and Johansen's estimate, or without competing events 1 − KM."""
    table = _pooled(cohort)
    risk = rate_interval(table)
    if withheld_reason(table):
        return risk
    return risk.widened(_noise_ratio(cohort, (np.ones(len(table)), np.zeros(len(table)))))


def oe_ratio(cohort: Cohort) -> Interval:
    """The observed risk over the mean probability of all rows, the lost ones included."""
    table, everyone = _pooled(cohort), cohort.everyone
    weighted, expected = oe_interval(table), mean_probability(everyone)
    if math.isnan(weighted.estimate) or not table.positives:
        return Interval(*(end / (expected or math.nan) for end in astuple(observed_risk(cohort))))
    ratio = table.prevalence / expected
    low, high = weighted.low / weighted.estimate, weighted.high / weighted.estimate
    power = 1.0
    if not withheld_reason(table):
        # The influences on ln O:E, of the weighted rows alone and of all rows.
        share = table.score / mean_probability(table)
        known = cohort.weight * _by_row(cohort, (1 / table.prevalence - share, -share))
        observed = np.full(len(table), 1 / table.prevalence), np.zeros(len(table))
        full = cohort.influence(_by_row(cohort, observed))
        full[cohort.kept] -= everyone.total * (everyone.score / expected - 1)
        power = _standard_error(cohort, full) / _standard_error(cohort, known)
    return Interval(ratio, ratio * low**power, ratio * high**power)


@memo
def follow_up_of(cohort: Cohort) -> FollowUp:
    rows, exits, kept = cohort.rows, cohort.exits, cohort.kept
    assert rows.outcome is not None
    assert rows.horizon is not None
    events, lost, followed = (
        int(np.count_nonzero(kept & each)) for each in (rows.outcome, exits.lost, exits.followed)
    )
    return FollowUp(
        column=rows.columns["follow_up"].name,
        horizon=rows.horizon,
        censoring=rows.censoring,
        curves=len(cohort.strata),
        parted_by=cohort.parted_by,
        rows=int(kept.sum()),
        events=events,
        competing=int(kept.sum()) - events - lost - followed,
        censored=lost,
        followed=followed,
        set_aside=int((~kept).sum()),
        observed_risk=observed_risk(cohort),
        expected_risk=mean_probability(cohort.everyone),
    )


@memo
def cohort_measures(cohort: Cohort) -> dict[str, Interval]:
    """As `threshold_free` gives them for plain rows."""
    table = _pooled(cohort)
    found = accuracy_and_line(table) | {"oe_ratio": oe_ratio(cohort)}
    found |= curve_errors(table, over=cohort.everyone.pooled())
    if withheld_reason(table):
        return found
    for name, values, lowest in (
        ("brier", squared_errors(table), 0.0),
        ("scaled_brier", scaled_brier_influence(table), -math.inf),
        ("auc", auc_influence(table), 0.0),
    ):
        found[name] = found[name].widened(_noise_ratio(cohort, values)).clipped(lowest, 1)
    return found


def cohort_validation(cohort: Cohort, threshold: float) -> Validation:
    table, follow_up = _pooled(cohort), follow_up_of(cohort)
    return Validation(
        follow_up.rows,
        follow_up.events,
        **cohort_measures(cohort),
        net_benefit=net_benefit_interval(table, threshold),
        threshold=threshold,
        withheld=withheld_reason(table),
        follow_up=follow_up,
    )
