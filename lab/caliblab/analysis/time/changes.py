"""The test of change in words and figures: what the rows showed before it, and since."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from caliblab.analysis.study import Study
from caliblab.analysis.time.periods import spell_time
from caliblab.data import spelling
from caliblab.data.arrays import Bools
from caliblab.data.memo import memo
from caliblab.metrics.line import calibration_line_of
from caliblab.uncertainty.counts import mean_probability
from caliblab.uncertainty.stretches import Times

_NOTABLE_SLOPE = 0.1


@dataclass(frozen=True)
class Side:
    """The rows on one side of a change. `oe_ratio` is observed events over expected ones."""

    oe_ratio: float
    slope: float


@dataclass(frozen=True)
class ChangeReport:
    """`uncertainty.change.Change`, with its times spelled out. Only a `found` change has them."""

    found: bool
    p_value: float
    sentence: str
    gradual: bool = False
    onset: str = ""
    earliest: str = ""
    latest: str = ""
    recent: str = ""
    before: Side | None = None
    since: Side | None = None


def _side(study: Study, rows: Bools) -> Side:
    table = study.rows.table(study.name, rows)
    mean = mean_probability(table)
    return Side(table.prevalence / mean if mean else math.nan, calibration_line_of(table).slope)


def _about(value: Any, time: Times) -> str:
    """Among weeks of rows, the time of day would be false precision."""
    if time.dtype.kind == "M" and time.max() - time.min() > np.timedelta64(14, "D"):
        value = value.astype("M8[D]")
    return spell_time(value)


def _from_to(before: float, since: float) -> str:
    return f"from {spelling.fixed(before, 2)} to {spelling.fixed(since, 2)}"


@memo
def change_report(study: Study) -> ChangeReport | None:
    """None without a time column."""
    if (change := study.change) is None:
        return None
    test = spelling.p_value(change.p_value)
    if not change.found:
        calm = f"There is no evidence of a lasting change in calibration ({test})."
        return ChangeReport(False, change.p_value, change.withheld or calm)
    time = study.rows.columns["time"].values
    values = change.onset, change.earliest, change.latest, change.recent
    onset, earliest, latest, recent = (_about(value, time) for value in values)
    before, since = _side(study, time < change.onset), _side(study, time >= change.recent)
    when = f"has been drifting since about {onset}" if change.gradual else f"changed around {onset}"
    moved = f"events went {_from_to(before.oe_ratio, since.oe_ratio)} times those expected"
    if abs(since.slope - before.slope) >= _NOTABLE_SLOPE:
        moved += f", and the slope {_from_to(before.slope, since.slope)}"
    sentence = f"Calibration {when} ({test}): {moved}."
    return ChangeReport(
        True,
        change.p_value,
        sentence,
        change.gradual,
        onset,
        earliest,
        latest,
        recent,
        before,
        since,
    )


def change_sentence(study: Study) -> str:
    """For the verdict: the change and what it means for the repair, or "" if none was found."""
    if (report := change_report(study)) is None or not report.found:
        return ""
    if study.recent is None or study.no_repair_reason:
        return report.sentence
    time = study.rows.columns["time"].values
    first = _about(study.recent.rows.columns["time"].values.min(), time)
    return f"{report.sentence} So the saved repair rests on the rows from {first} on."
