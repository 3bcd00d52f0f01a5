"""Rows whose outcome is blank: whether they are awaited, and what they could explain."""

import math
from typing import Any

import numpy as np

from caliblab.analysis.time.periods import tested_periods
from caliblab.data.arrays import Bools, Floats, Indices, ratio, sigmoid, totals
from caliblab.data.predictions import Predictions, Unlabelled
from caliblab.data.table import PooledTable, ScoreTable, concatenate
from caliblab.metrics.line import calibration_line_of
from caliblab.uncertainty.interval import Z
from caliblab.uncertainty.stretches import places, sorted_times
from caliblab.variance.sample_size import MIN_EVENTS
from caliblab.variance.weights import null_variance

# Blanks are few where they are under this share of the rows, and are then simply left out.
FEW = 0.05
# Unasked, a stretch is taken to be awaiting its outcomes only if it is under this share of all.
_BRIEF = 0.2
# Luck may explain this many standard errors, since the usual level is itself an estimate.
_STANDARD_ERRORS = 3
# Blanks are filled in within this many ranges of scores. More would leave noise that looks firm.
_RANGES = 5


def probabilities_of(rows: Unlabelled) -> Floats:
    (given,) = rows.scores.values()
    return sigmoid(given) if rows.logits else given


def _first_incomplete(rows: Predictions, blanks: Unlabelled) -> Any:
    """The start of the stretch at the end where blanks are more than a few, or None.

    It is where Page's cumulative sum of the blanks beyond that share, run backwards, is highest.
    """
    time = np.concatenate([rows.columns["time"].values, blanks.time])
    times, place = np.unique(time, return_inverse=True)
    weight = np.concatenate([-FEW * rows.weights, (1 - FEW) * blanks.weights])
    excess = totals(place, weight)[::-1].cumsum()[::-1]
    one_row = rows.weights.sum() / rows.counts()[0]
    return times[excess.argmax()] if excess.max() >= MIN_EVENTS * one_row else None


def awaited_rows(rows: Predictions, blanks: Unlabelled) -> Bools:
    """The labelled rows to set aside: those of a last stretch whose outcomes are still arriving.

    Outcomes that come first are seldom a fair sample. The rows are kept if they look like the
    earlier ones, and also if no outcomes for the blanks could make them so.
    """
    none = np.zeros(len(rows), dtype=bool)
    if "time" not in rows.columns or blanks.blank == "missing":
        return none
    if (start := _first_incomplete(rows, blanks)) is None:
        return none
    time = rows.columns["time"].values
    late: Bools = time >= start
    if late.all() or not late.any():
        return none
    # What to expect of them is judged from the rows just before, in case the model has drifted.
    before = sorted_times(time[~late])
    lately = ~late & (time >= before[int((1 - _BRIEF) * len(before))])
    shift = calibration_line_of(rows.table(rows.models[0], lately)).in_the_large
    odds_ratio = math.exp(shift) if math.isfinite(shift) else 1.0

    def usual(score: Floats) -> Floats:
        return score / (score + (1 - score) / odds_ratio)

    come, waiting = rows.table(rows.models[0], late), blanks.take(blanks.time >= start)
    come = come.rescored(usual(come.score))
    excess, error = come.residuals.sum(), math.sqrt(null_variance(come).sum())
    awaited = usual(probabilities_of(waiting))
    missing, due = waiting.weights.sum(), waiting.weights @ awaited
    # The blanks may hold from no events to all, and the whole stretch has its own luck.
    luck = _STANDARD_ERRORS * error * math.sqrt(1 + missing / come.weight)
    explained = due - missing - luck <= excess <= due + luck
    if blanks.blank == "pending":
        return late if explained else none
    brief = come.weight + missing < _BRIEF * (rows.weights.sum() + blanks.weights.sum())
    # Events are known first. A lack of them is taken for waiting only while most rows are blank.
    waits = excess > Z * error or (excess < -Z * error and missing > come.weight)
    return late if brief and waits and explained else none


def in_doubt(rows: Predictions, blanks: Unlabelled) -> tuple[Bools, Bools]:
    """The labelled rows and the blanks of the periods that have outcomes, and many blanks too."""
    period: Indices = np.zeros(len(rows), np.intp)
    blank_period: Indices = np.zeros(len(blanks), np.intp)
    among = np.ones(len(blanks), dtype=bool)
    if time := rows.columns.get("time"):
        starts = tested_periods(rows).starts
        period, blank_period = places(starts, time.values), places(starts, blanks.time).clip(0)
        among = (time.values.min() <= blanks.time) & (blanks.time <= time.values.max())
    labelled = totals(period, rows.weights)
    missing = totals(blank_period, blanks.weights * among, len(labelled))
    incomplete = missing >= FEW * (labelled + missing)
    return incomplete[period], incomplete[blank_period] & among


def kindest_table(rows: Predictions, blanks: Unlabelled) -> PooledTable | None:
    """The rows and the blanks, if those had the outcomes that are kindest to the model.

    In each range of scores, the blanks get as many events as brings the range closest to those
    expected. A fault that this table shows therefore stands whatever the blanks are. It takes rows
    to be counted and independent. None if the blanks are few.
    """
    doubtful, counted = in_doubt(rows, blanks)
    if not counted.any():
        return None
    known, blanks = rows.table(rows.models[0], doubtful), blanks.take(counted)
    score = np.concatenate([known.score, probabilities_of(blanks)])
    weight = np.concatenate([known.total, blanks.weights])
    edges = np.quantile(
        score, np.arange(1, _RANGES) / _RANGES, weights=weight, method="inverted_cdf"
    )
    cell = edges.searchsorted(score)
    total, expected = totals(cell, weight), totals(cell, weight * score)
    events, labelled = (
        totals(cell[: len(known)], each, len(total)) for each in (known.positive, known.total)
    )
    events = expected.clip(events, events + total - labelled)
    filled = ScoreTable(ratio(expected, total), events, total).take(np.flatnonzero(total))
    rest = rows.table(rows.models[0], ~doubtful)
    return concatenate([filled, ScoreTable(rest.score, rest.positive, rest.total)]).pooled()


def mostly_in_doubt(rows: Predictions, blanks: Unlabelled) -> bool:
    """Whether most labelled rows lie among many blanks, so that they may be no fair sample."""
    return bool(np.average(in_doubt(rows, blanks)[0], weights=rows.weight) > 0.5)
