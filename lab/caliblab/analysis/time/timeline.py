"""Calibration period by period."""

import math
from collections.abc import Sequence
from dataclasses import astuple, dataclass, replace

import numpy as np

from caliblab.analysis.settings import Costs
from caliblab.analysis.slices import rows_by_label
from caliblab.analysis.study import Study
from caliblab.analysis.time.changes import ChangeReport, change_report
from caliblab.analysis.time.late import Outlook, late_rows, outlook_of
from caliblab.analysis.time.periods import AUTO, Periods, automatic, choices_of, periods_of
from caliblab.analysis.verdict import verdict_of
from caliblab.data import spelling
from caliblab.data.arrays import dot, ratio
from caliblab.data.memo import memo
from caliblab.data.predictions import Column, Predictions
from caliblab.data.table import ScoreTable
from caliblab.metrics.scores import squared_errors
from caliblab.uncertainty.counts import mean_probability
from caliblab.uncertainty.interval import LEVEL, Interval, Z
from caliblab.uncertainty.line import oe_interval, slope_interval
from caliblab.uncertainty.means import mean_interval
from caliblab.uncertainty.stretches import Times, places, time_blocks
from caliblab.variance.sample_size import withheld_reason

_NOT_JUDGED = Interval(math.nan)


@dataclass(frozen=True)
class Period:
    """`rows` and `mean_probability` take in rows with no outcome. A `filling` one is not judged."""

    name: str
    rows: float
    labelled_share: float
    mean_probability: float
    filling: bool = True
    observed: float = math.nan
    expected: float = math.nan
    observed_rate: Interval = _NOT_JUDGED
    oe_ratio: Interval = _NOT_JUDGED
    slope: Interval = _NOT_JUDGED
    brier: Interval = _NOT_JUDGED


@dataclass(frozen=True)
class Timeline:
    """`period` is the length of each of `periods`. A change began in the one named `changed_in`."""

    column: str
    period: str
    periods: tuple[Period, ...]
    change: ChangeReport
    changed_in: str


def _times(study: Study) -> Times:
    """Those of the judged rows, and of the rows that are not judged yet."""
    late = (each.time for each in late_rows(study))
    return np.concatenate([study.rows.columns["time"].values, *late])


@memo
def period_choices(study: Study) -> list[Periods]:
    return choices_of(_times(study))


@memo
def periods_for(study: Study, length: str) -> Periods:
    if length == AUTO:
        # Where events are rare, it is they that a period runs short of.
        rarer = min(study.raw.prevalence, 1 - study.raw.prevalence)
        return automatic(period_choices(study), study.row_count * min(1, 5 * rarer))
    return periods_of(_times(study), length)


def _allowing_for_time(rows: Predictions, model: str) -> ScoreTable:
    """Rows that are close in time are taken to move together, where the period has times enough."""
    table = rows.table(model)
    if table.clusters:
        return table
    blocked = table.clustered(time_blocks(rows.columns["time"].values))
    return table if withheld_reason(blocked) else blocked


def _judged(period: Period, table: ScoreTable) -> Period:
    oe, mean = oe_interval(table), mean_probability(table)
    return replace(
        period,
        filling=False,
        observed=table.positives,
        expected=mean * table.weight,
        observed_rate=Interval(table.prevalence, oe.low * mean, oe.high * mean).clipped(0, 1),
        oe_ratio=oe,
        slope=slope_interval(table),
        brier=mean_interval(table, *squared_errors(table)).clipped(0, 1),
    )


@memo
def _summaries(study: Study, length: str) -> tuple[Period, ...]:
    periods, rows = periods_for(study, length), study.rows
    codes = places(periods.starts, rows.columns["time"].values)
    judged = dict(rows_by_label(Column("", codes, tuple(periods.names))))
    late = sum(
        (each.sums(periods) for each in late_rows(study)), np.zeros((4, len(periods.starts)))
    )
    summaries = []
    for position, name in enumerate(periods.names):
        count, weight, labelled, expected = late[:, position].tolist()
        table, filling = None, labelled > 0
        if position in judged:
            own = rows.take(judged[position])
            table = _allowing_for_time(own, study.name)
            count, expected = count + own.counts()[0], expected + dot(table.total, table.score)
            weight, labelled = weight + table.weight, labelled + table.weight
        period = Period(name, count, labelled / weight, expected / weight)
        summaries.append(period if table is None or filling else _judged(period, table))
    return tuple(summaries)


def _passing_fault(periods: Sequence[Period]) -> str:
    """A sentence on the period that lies furthest from the usual O:E, if that is beyond chance."""
    if len(judged := [each for each in periods if each.oe_ratio.low < each.oe_ratio.high]) < 3:
        return ""
    estimate, low, high = np.array([astuple(each.oe_ratio) for each in judged]).T
    usual = float(np.median(estimate))
    gap = usual - estimate
    z = Z * np.nan_to_num(ratio(gap, np.where(gap > 0, high, low) - estimate), posinf=0)
    # Bonferroni's bound, for having looked at every period.
    if not (count := sum(math.erfc(each / math.sqrt(2)) * len(judged) < LEVEL for each in z)):
        return ""
    worst = judged[int(z.argmax())]
    which = "one period stands out:" if count == 1 else f"{count:,} periods stand out. Most of all,"
    return (
        f" But {which} in {worst.name} there were {spelling.fixed(worst.oe_ratio.estimate, 2)} "
        f"times the expected events, against {spelling.fixed(usual, 2)} as a rule."
    )


def unlabelled_of(study: Study, length: str, costs: Costs) -> Outlook | None:
    """The estimates rest on the repair, where the verdict recommends one."""
    if study.filling is None:
        return None
    return outlook_of(study, periods_for(study, length), verdict_of(study, costs).repair, costs)


def timeline_of(study: Study, length: str = AUTO) -> Timeline | None:
    """None without a time column."""
    if (change := change_report(study)) is None:
        return None
    periods, summaries, changed_in = periods_for(study, length), _summaries(study, length), ""
    if study.change and study.change.found:
        changed_in = periods.names[places(periods.starts, np.array([study.change.onset]))[0]]
    elif study.change and not study.change.withheld:
        change = replace(change, sentence=change.sentence + _passing_fault(summaries))
    column = study.rows.columns["time"].name
    return Timeline(column, periods.length, summaries, change, changed_in)
