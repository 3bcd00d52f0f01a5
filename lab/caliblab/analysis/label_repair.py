"""The one repair of many labels, and what it does on rows that it has not seen."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from caliblab.analysis.folds import Plan, plan_of
from caliblab.analysis.refitting import ALL_NOISE
from caliblab.analysis.rows import ModelRows, rows_of
from caliblab.analysis.time.periods import tested_periods
from caliblab.calibrators.by_label import BlendByLabel, in_steps
from caliblab.calibrators.maps import log_odds
from caliblab.data.arrays import Bools, Floats, Indices, dot, sigmoid, totals
from caliblab.data.memo import memo
from caliblab.data.predictions import Predictions
from caliblab.data.steps import Steps
from caliblab.data.table import ScoreTable, concatenate
from caliblab.uncertainty.beta import student_quantile
from caliblab.uncertainty.interval import Interval
from caliblab.uncertainty.stretches import places
from caliblab.variance.sample_size import MIN_EVENTS

_ALL = "all labels"


class LabelRows(NamedTuple):
    """Of one label's rows: those to judge, those to fit on, and those of the repair to ship."""

    judged: Bools
    fitting: Bools
    latest: Bools


@memo
def shared_plan(data: Predictions, seed: int) -> tuple[ModelRows, Plan]:
    """A row's labels are related, so they share a fold. Their sums decide which."""
    score, events = np.zeros(len(data)), np.zeros(len(data))
    for name, column in data.scores.items():
        score += np.nan_to_num(column)
        events += data.outcomes[name]
    summed = {_ALL: score / len(data.scores)}
    rows = replace(data, scores=summed, outcome=events > events.mean(), outcomes={})
    given = rows_of(replace(rows, unlabelled=None, scales={}), _ALL)
    return given, plan_of(given, seed)


def _table(data: Predictions, name: str, rows: Bools) -> ScoreTable:
    """Of rows that are scored and have weight. A fit takes no account of clusters."""
    return replace(data.model(name), columns={}).table(name, rows)


def fitted(data: Predictions, labels: Mapping[str, LabelRows]) -> BlendByLabel:
    tables = {name: in_steps(_table(data, name, rows.latest))[0] for name, rows in labels.items()}
    return BlendByLabel().fit_labels(tables)


def _fold_repairs(
    data: Predictions, labels: Mapping[str, LabelRows], plan: Plan
) -> Steps[list[BlendByLabel | None]]:
    folds, parts = max(len(plan), int(plan.fold.max()) + 1), {}
    for name, rows in labels.items():
        parts[name] = in_steps(_table(data, name, rows.fitting), plan.fold[rows.fitting], folds)
        yield
    repairs: list[BlendByLabel | None] = []
    for training in plan.training:
        tables = {
            name: concatenate([own[fold] for fold in training]) if training else None
            for name, own in parts.items()
        }
        repairs.append(BlendByLabel().fit_labels(tables) if any(tables.values()) else None)
        yield
    return repairs


def held_out_change(
    data: Predictions, labels: Mapping[str, LabelRows], seed: int
) -> Steps[Interval]:
    """The repair's change in log loss, as a share of the raw loss and averaged over the labels.

    Every label counts alike, however rare, unless its total loss is under `MIN_EVENTS`. It then
    counts less, since a share of so little would be all noise.
    """
    given, plan = shared_plan(data, seed)
    repairs = yield from _fold_repairs(data, labels, plan)
    weights = data.weights
    if not data.weights_are_counts:
        weights = weights / weights.mean()
    tests = [plan.test(fold) for fold in range(len(plan))]
    change, raw = np.zeros(len(data)), 0.0
    for at, (name, rows) in enumerate(labels.items()):
        logit = log_odds(data.scores[name], data.logits)
        repaired = logit.copy()
        for repair, test in zip(repairs, tests, strict=True):
            if repair:
                common = repair.map_.log_odds(logit[test], logits=True)
                repaired[test] = repair.shifts_[at] + repair.slopes_[at] * common
        sign = np.where(data.outcomes[name], 1.0, -1.0)
        old, new = (
            np.where(rows.judged, -np.log(sigmoid(sign * each).clip(data.eps)), 0)
            for each in (logit, repaired)
        )
        scale = max(loss := dot(weights, old), MIN_EVENTS)
        change += (new - old) / scale
        raw += loss / scale
        yield
    if not raw:
        return Interval(0.0)
    found = _total(change[given.judged] / raw, weights[given.judged], given.test)
    return found.widened(ALL_NOISE) if plan.cross_fits else found


def _units(rows: Predictions) -> list[Indices]:
    """Each way in which rows may depend on one another: by cluster, and by period."""
    units = [rows.columns["cluster"].values] if "cluster" in rows.columns else []
    if "time" in rows.columns:
        units.append(places(tested_periods(rows).starts, rows.columns["time"].values))
    return units


def _total(values: Floats, weights: Floats, rows: Predictions) -> Interval:
    """The weighted sum, with the widest sandwich interval that any of the `_units` gives."""
    total = dot(weights, values)
    deviation = weights * (values - total / weights.sum())
    squares = deviation**2 / weights if rows.weights_are_counts else deviation**2
    spreads = [(float(squares.sum()), rows.counts()[0])]
    for unit in _units(rows):
        sums = totals(unit, deviation)
        spreads.append((dot(sums, sums), int(np.count_nonzero(np.bincount(unit)))))
    if min(count for _, count in spreads) < 2:
        return Interval(total)
    margin = max(student_quantile(n - 1) * math.sqrt(spread * n / (n - 1)) for spread, n in spreads)
    return Interval(total, total - margin, total + margin)
