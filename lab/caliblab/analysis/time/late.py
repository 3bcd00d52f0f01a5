"""Rows whose outcomes are not all in yet, and what to expect of those that have none."""

import math
from dataclasses import dataclass

import numpy as np

from caliblab.analysis.binary.study import BinaryStudy
from caliblab.analysis.methods import RAW
from caliblab.analysis.settings import Costs
from caliblab.analysis.slices import rows_by_label
from caliblab.analysis.study import Study
from caliblab.analysis.time.filling import FULL
from caliblab.analysis.time.periods import Periods, spell_time
from caliblab.data import spelling
from caliblab.data.arrays import Floats, Indices, sigmoid
from caliblab.data.memo import memo
from caliblab.data.predictions import Column
from caliblab.data.table import ScoreTable
from caliblab.decisions.cost import decision_of
from caliblab.uncertainty.counts import mean_probability
from caliblab.uncertainty.stretches import Times, distinct_times, places

_LONG_HISTORY, _MANY_TIMES = np.timedelta64(180, "D"), 6
_MOSTLY_LABELLED = 0.9


@dataclass(frozen=True)
class Doubt:
    """A caveat on the verdict or, with `withhold`, the reason why there can be none."""

    sentence: str = ""
    withhold: bool = False


@dataclass(frozen=True, eq=False)
class LateRows:
    """One model's rows that are not judged. `count` is how many rows each stands for."""

    labelled: bool
    time: Times
    given: Floats
    probability: Floats
    weight: Floats
    count: Floats

    def sums(self, periods: Periods) -> Floats:
        """By period: rows, weight, labelled weight and expected events."""
        columns = (
            self.count,
            self.weight,
            self.weight * self.labelled,
            self.weight * self.probability,
        )
        period = places(periods.starts, self.time)
        return np.array([np.bincount(period, column, len(periods.starts)) for column in columns])


@dataclass(frozen=True)
class Estimate:
    """Rows with no outcome. `score_shift` is their mean probability minus that of the judged rows.

    `expected_cost` is per 100 rows, and NaN where costs differ by row.
    """

    name: str
    rows: float
    mean_probability: float
    score_shift: float
    expected_events: float
    expected_cost: float


@dataclass(frozen=True)
class Outlook:
    """Estimates that assume that calibration has held: the true rates are those of `method`."""

    method: str
    whole: Estimate
    periods: tuple[Estimate, ...]


@memo
def late_rows(study: Study) -> tuple[LateRows, ...]:
    """The labelled rows of periods that are still filling, then the rows with no outcome."""
    filling = study.filling
    if filling is None or (waiting := filling.unlabelled) is None:
        return ()
    counts = filling.weights_are_counts or filling.positives is not None

    def late(labelled: bool, time: Times, given: Floats, weight: Floats | None) -> LateRows:
        weight = np.ones(len(time)) if weight is None else weight
        kept = ~np.isnan(given) & (weight > 0)
        time, given, weight = time[kept], given[kept], weight[kept]
        probability = sigmoid(given) if filling.logits else given
        count = weight if counts else np.ones(len(time))
        return LateRows(labelled, time, given, probability, weight, count)

    return (
        late(True, filling.columns["time"].values, filling.scores[study.name], filling.weight),
        late(False, waiting.time, waiting.scores[study.name], waiting.weight),
    )


def filling_sentence(study: Study) -> str:
    """What the verdict leaves out, or "" if that is no labelled row."""
    if not (late := late_rows(study)) or not len((rows := late[0]).time):
        return ""
    days = rows.time.astype("M8[D]") if rows.time.dtype.kind == "M" else rows.time
    when = " to ".join(dict.fromkeys(map(spell_time, (days.min(), days.max()))))
    return (
        f"Outcomes are still arriving for {when}, so the {spelling.count(rows.count.sum())} that "
        "have come are not judged: early ones are seldom a fair sample."
    )


def _is_short(time: Times) -> bool:
    """Only over a long history does a low share of outcomes prove to be no matter of waiting."""
    if time.dtype.kind == "M":
        return bool(time.max() - time.min() < _LONG_HISTORY)
    return len(distinct_times(time)) < _MANY_TIMES


def doubt_of(study: Study) -> Doubt:
    """For the verdict, where even the rows that are judged lack many outcomes."""
    share, early = study.rows.source.labelled_share, False
    if late := late_rows(study):
        time, waiting = study.rows.columns["time"].values, late[1]
        among = (time.min() <= waiting.time) & (waiting.time <= time.max())
        share = study.raw.weight / (study.raw.weight + waiting.weight[among].sum())
        early = share < _MOSTLY_LABELLED and _is_short(time)
    if share >= FULL:
        return Doubt()
    fact = f"Only {spelling.percent(share)} of these rows have an outcome"
    if not early:
        return Doubt(f"{fact}, so all this holds only if they are a fair sample.")
    return Doubt(
        f"{fact}, and outcomes that come early are seldom a fair sample. Wait for the rest, or "
        "remove the rows that will never have one.",
        withhold=True,
    )


@memo
def _as_if_labelled(study: BinaryStudy, method: str) -> ScoreTable:
    """The unlabelled rows, with the events that the method's probabilities expect of them."""
    rows = late_rows(study)[1]
    rate = rows.probability if method == RAW else study.calibrator(method).predict(rows.given)
    return ScoreTable(rows.probability, rows.weight * rate, rows.weight)


def outlook_of(study: Study, periods: Periods, method: str, costs: Costs) -> Outlook | None:
    """None if every row has an outcome. Decisions are those of the raw probabilities."""
    if not (late := late_rows(study)) or not len((rows := late[1]).time):
        return None
    assert isinstance(study, BinaryStudy)
    whole, usual = _as_if_labelled(study, method), mean_probability(study.raw)

    def estimate(name: str, chosen: Indices | slice) -> Estimate:
        table = whole.take(chosen)
        mean, cost = mean_probability(table), decision_of(table, costs.fp, costs.fn).observed_cost
        cost = math.nan if study.cost_columns else cost
        count = float(rows.count[chosen].sum())
        return Estimate(name, count, mean, mean - usual, table.positives, cost)

    column = Column("", places(periods.starts, rows.time), tuple(periods.names))
    each = (estimate(column.labels[place], chosen) for place, chosen in rows_by_label(column))
    return Outlook(method, estimate("All", slice(None)), tuple(each))
