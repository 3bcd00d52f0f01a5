"""A gate for CI and for tests: every model must keep the verdict, or limits that you set."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from inspect import signature
from typing import Any, NamedTuple

import numpy as np

from caliblab.analysis.binary.scores import grouped_scores, row_scores
from caliblab.analysis.groups import sliced_by
from caliblab.analysis.methods import ALL_METHODS, RAW
from caliblab.analysis.models import Analysis
from caliblab.analysis.settings import Settings
from caliblab.analysis.study import Study
from caliblab.analysis.task import Task
from caliblab.analysis.verdict import verdict_of
from caliblab.api import Report, analyze
from caliblab.data.checks import check_choice, check_range, listed, quoted
from caliblab.data.predictions import Predictions
from caliblab.data.serial import plain, to_json
from caliblab.data.table import PooledTable
from caliblab.metrics.binned import reliability_of
from caliblab.metrics.line import calibration_line_of
from caliblab.render.text import columns, paragraph
from caliblab.uncertainty.line import oe_interval

CHECK_VERSION = 1


class Limit(NamedTuple):
    about: str
    # Past this, a maximum could never fail and a minimum never pass.
    highest: float = 1e300


LIMITS = {
    "min_oe_ratio": Limit("observed over expected events: under 1, probabilities are too high"),
    "max_oe_ratio": Limit("over 1, they are too low"),
    "min_slope": Limit("calibration slope: under 1, probabilities are too extreme"),
    "max_slope": Limit("over 1, they are too timid"),
    "max_ece": Limit("expected calibration error", 1),
    "max_mce": Limit("the largest gap in any bin", 1),
    "max_brier": Limit("Brier score"),
    "max_log_loss": Limit("log loss"),
    "max_mcb": Limit("the part of the Brier score that is due to miscalibration"),
    "min_auc": Limit("area under the ROC curve", 1),
    "min_rows": Limit("rows that the model is judged on, in all"),
}
# With many classes these take the whole matrix, and a group has only its top label.
_OF_ALL_CLASSES = {"max_brier", "max_log_loss", "max_mcb", "min_auc"}
_OF_ANALYZE = signature(analyze).parameters


@dataclass(frozen=True)
class Condition:
    """`name` is a key of `LIMITS`, or "verdict", or "scores" for a column that is unusable."""

    model: str
    name: str
    kept: bool
    group: str | None = None
    limit: float = math.nan
    found: float = math.nan
    reason: str = ""


@dataclass(frozen=True, repr=False)
class Check:
    """What the gate found. It is true if every condition is kept."""

    conditions: tuple[Condition, ...]
    notes: tuple[str, ...]

    def __bool__(self) -> bool:
        return all(condition.kept for condition in self.conditions)

    def to_json(self) -> str:
        head = {"format": "caliblab-check", "version": CHECK_VERSION, "passed": bool(self)}
        return to_json(head | plain(self))

    def __repr__(self) -> str:
        rows, sentences = [["Model", "Limit", "Found", "Result"]], []
        for each in self.conditions:
            who = each.model if each.group is None else f"{each.model}, {each.group}"
            result = "ok" if each.kept else "FAILED"
            if each.reason:
                sentences.append(paragraph(f"{who}: {result}. {each.reason}"))
            else:
                found = "undefined" if math.isnan(each.found) else f"{each.found:.8g}"
                rows.append([who, f"{each.name.replace('_', '-')} {each.limit:.8g}", found, result])
        table = [columns(rows)] if len(rows) > 1 else []
        return "\n\n".join(
            filter(None, ["\n".join(map(paragraph, self.notes)), *table, *sentences])
        )


def check(
    data: Any = None,
    y_prob: Any = None,
    *,
    verdict: bool = False,
    method: str = RAW,
    **options: Any,
) -> Check:
    """Raise an `AssertionError` unless every model passes, as `caliblab check` does.

    Takes what `analyze` takes, such as `(y_true, y_prob, groups=...)`, or a report from it.
    With no limits, or with `verdict=True`, a model fails if it or one of its groups is
    miscalibrated by enough to matter, or if there are too few events to tell.

    The limits are `min_oe_ratio`, `max_oe_ratio`, `min_slope`, `max_slope`, `max_ece`, `max_mce`,
    `max_brier`, `max_log_loss`, `max_mcb`, `min_auc` and `min_rows`. They hold in each group too,
    and with `method` are for the scores after that repair.
    """
    __tracebackhide__ = True  # pytest then shows the caller's line
    limits = {name: options.pop(name) for name in [*options] if name not in _OF_ANALYZE}
    check_limits(limits, verdict, method)
    if isinstance(data, Report) and (options or y_prob is not None):
        raise ValueError(f"{min(options, default='y_prob')}= has no effect on a finished report")
    report = data if isinstance(data, Report) else analyze(data, y_prob, **options)
    if not (result := check_of(report, limits, verdict=verdict, method=method)):
        raise AssertionError(f"the calibration check failed\n\n{result}")
    return result


def check_limits(limits: Mapping[str, float], verdict: bool, method: str) -> None:
    check_choice(method, "method", ALL_METHODS)
    for name, limit in limits.items():
        check_choice(name, "a limit", LIMITS)
        if LIMITS[name].highest < float(limit) <= 100:
            raise ValueError(f"{name} must be from 0 to 1, not in percent, got {limit:g}")
        check_range(limit, name, 0, LIMITS[name].highest)
    if method != RAW and (verdict or not limits):
        raise ValueError("the verdict is on the raw scores: judge a repair by limits alone")


def check_of(
    report: Report,
    limits: Mapping[str, float],
    *,
    verdict: bool = False,
    method: str = RAW,
    passed_over: Mapping[str, str] | None = None,
) -> Check:
    """`passed_over` has the reason for each column that looks like a model and was not read.

    The caller has run `check_limits`, before the long work of making the report.
    """
    analysis, settings = report.analysis, report.settings
    notes = list(analysis.predictions.source.notes)
    unusable = {name: _unusable(analysis, name) for name in analysis.names}
    conditions = [
        Condition(name, "scores", False, reason=f"The column cannot be judged: {reason}.")
        for name, reason in (unusable | dict(passed_over or {})).items()
        if reason
    ]
    for study in (analysis.study(name) for name in analysis.names if not unusable[name]):
        if verdict or not limits:
            conditions.append(_verdict_condition(study, settings))
        elif method == RAW and not _verdict_condition(study, settings).kept:
            notes.append(f"The verdict on {quoted(study.name)} is not checked, and would fail.")
        if not limits:
            continue
        found = _calibration(study.table(method), settings) | {"rows": study.row_count}
        found |= study.scores(method, settings.bins, settings.binning)
        conditions += _kept(study.name, None, limits, found)
        if study.rows.groups and (of_groups := {k: limits[k] for k in limits if k != "min_rows"}):
            conditions += _group_conditions(study, of_groups, method, settings)
            if small := [one.name for one in sliced_by(study, "group").slices if one.too_small]:
                notes.append(f"Too small to judge for {quoted(study.name)}: {listed(small)}.")
    return Check(tuple(conditions), tuple(notes))


def _unusable(analysis: Analysis, model: str) -> str:
    """Why a model must not pass, whatever its figures; "" if its scores are sound."""
    if isinstance(data := analysis.predictions, Predictions):
        rows = data.take(data.split(np.ones(len(data), dtype=bool))[0])
        expected, found = rows.counts()[0], rows.take(~np.isnan(rows.scores[model])).counts()[0]
        scores_in_row = sum(~np.isnan(column) for column in rows.scores.values())
        if rows.positives is not None and np.max(scores_in_row) == 1:
            expected /= len(rows.scores)  # pooling gives each model its own copy of the rows
        if 2 * found < expected:
            return f"it has a score for only {found:,.0f} of {expected:,.0f} rows"
    return "it is constant" if len(analysis.study(model).raw) == 1 else ""


def _verdict_condition(study: Study, settings: Settings) -> Condition:
    verdict = verdict_of(study, study.costs(settings))
    kept = not verdict.matters and verdict.status != "too_few"
    return Condition(study.name, "verdict", kept, reason=str(verdict))


def _calibration(table: PooledTable, settings: Settings) -> dict[str, float]:
    binned = reliability_of(table, settings.bins, settings.binning)
    return {
        "oe_ratio": oe_interval(table).estimate,
        "slope": calibration_line_of(table).slope,
        "ece": binned.ece,
        "mce": binned.mce,
    }


def _group_conditions(
    study: Study, limits: Mapping[str, float], method: str, settings: Settings
) -> Iterator[Condition]:
    if method != RAW:
        raise ValueError(
            "limits for each group are on the raw scores: drop the groups or the method"
        )
    if study.task is Task.MULTICLASS and (wide := limits.keys() & _OF_ALL_CLASSES):
        raise ValueError(
            f"with many classes a group is judged on its top label, not by {min(wide)}"
        )
    sliced = sliced_by(study, "group")
    names = sorted(group.name for group in sliced.slices if not group.too_small)
    if not names:
        yield Condition(study.name, "scores", False, reason="No group is large enough to judge.")
    for name in names:
        table = sliced.tables[name]
        scores = row_scores(table, study.eps) | grouped_scores(table)._asdict()
        yield from _kept(study.name, name, limits, scores | _calibration(table, settings))


def _kept(
    model: str, group: str | None, limits: Mapping[str, float], scores: Mapping[str, float]
) -> Iterator[Condition]:
    """A statistic that is undefined keeps no limit."""
    for name, limit in limits.items():
        side, _, statistic = name.partition("_")
        found = scores[statistic]
        kept = found <= limit if side == "max" else found >= limit
        yield Condition(model, name, bool(kept), group, limit, found)
