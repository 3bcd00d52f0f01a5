"""What acting on the probabilities costs: at the user's threshold, and as curves over others."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from caliblab.analysis.binary.study import BinaryStudy
from caliblab.analysis.diagrams import score_range
from caliblab.analysis.methods import RAW
from caliblab.analysis.settings import Costs
from caliblab.data import spelling
from caliblab.data.arrays import Floats, dot
from caliblab.data.memo import memo
from caliblab.decisions.benefit import net_benefit_of, treat_all
from caliblab.decisions.capacity import Capacity, capacity_of
from caliblab.decisions.cost import cost_curve, row_costs
from caliblab.decisions.diagram import murphy_diagram_of
from caliblab.uncertainty.costs import cost_interval
from caliblab.uncertainty.interval import Interval
from caliblab.uncertainty.means import mean_interval

# These shape the figures alone, and are set by eye.
_POINTS = 100
_AXIS_ENDS = 0.001, 0.01, 0.05, 0.1, 0.25  # for rare events; the first that is far enough is used
_OUTLYING = 0.001  # the share of the scores that may lie past the axis
_ROOM, _MOST_ROOM = 1.25, 20  # how far the axis runs, in multiples of a marked threshold
TREAT_ALL = "treat all"


class Curves(NamedTuple):
    """Each method's value at each threshold."""

    thresholds: Floats
    values: dict[str, Floats]


def thresholds_up_to(highest: float) -> Floats:
    return np.arange(_POINTS + 1) / _POINTS * highest


@memo
def useful_threshold(study: BinaryStudy) -> float:
    """Above this hardly a row is flagged. It is 1 unless the repaired scores are all small."""
    repaired = study.table(study.repair)
    highest = max(score_range(repaired, _OUTLYING)[1], 2 * repaired.prevalence)
    return next((top for top in _AXIS_ENDS if highest <= top), 1.0)


def axis_end(study: BinaryStudy, marked: float) -> float:
    """Of an axis of thresholds that shows the useful ones, and a marked one."""
    return min(1.0, max(useful_threshold(study), _ROOM * marked))


def cost_curves(study: BinaryStudy, methods: tuple[str, ...], costs: Costs) -> Curves:
    """The observed cost per 100 rows, at thresholds that include the chosen one."""
    # A small threshold would be lost against the axis.
    highest = min(axis_end(study, costs.threshold), _MOST_ROOM * costs.threshold or 1.0)
    at = np.sort(np.append(thresholds_up_to(highest), costs.threshold))
    if study.cost_columns:
        return Curves(at, {m: _one_threshold_curve(study, m, at, costs) for m in methods})
    return Curves(at, {m: cost_curve(study.table(m), at, costs.fp, costs.fn) for m in methods})


def _one_threshold_curve(study: BinaryStudy, method: str, at: Floats, costs: Costs) -> Floats:
    rows, (fp, fn) = study.row_table, study.costs_by_row(costs)
    unflagged_from = at.searchsorted(study.row_probabilities(method))
    extra = np.bincount(unflagged_from, rows.positive * fn - rows.negative * fp, len(at))
    curve: Floats = 100 * (dot(rows.negative, fp) + extra[: len(at)].cumsum()) / rows.weight
    return curve


def murphy_curves(study: BinaryStudy, methods: tuple[str, ...]) -> Curves:
    at = thresholds_up_to(useful_threshold(study))
    return Curves(at, {method: murphy_diagram_of(study.table(method), at) for method in methods})


def benefit_curves(study: BinaryStudy, methods: tuple[str, ...], at: Floats) -> Curves:
    """The net benefit of each method, and under `TREAT_ALL` that of flagging every row."""
    values = {method: net_benefit_of(study.table(method), at) for method in methods}
    return Curves(at, values | {TREAT_ALL: treat_all(study.raw.prevalence, at)})


def cost_with_interval(study: BinaryStudy, method: str, costs: Costs) -> Interval:
    if study.cost_columns:
        return mean_interval(study.row_table, *study.paid(method, costs)).clipped(0, math.inf)
    return cost_interval(study.table(method), costs.fp, costs.fn)


@memo
def raw_threshold(study: BinaryStudy, method: str, costs: Costs) -> float:
    """NaN where no one raw score parts the rows that the repair flags from the others."""
    if study.cost_columns:
        return math.nan
    return float(study.calibrator(method).raw_threshold(costs.threshold))


@dataclass(frozen=True)
class OneThreshold:
    """Where costs differ by row: what it would cost, per 100, to decide all at the mean costs.

    `saving` is that cost minus the one with a threshold for each row.
    """

    threshold: float
    observed_cost: float
    saving: Interval


@memo
def one_threshold(study: BinaryStudy, method: str, costs: Costs) -> OneThreshold | None:
    if not study.cost_columns:
        return None
    flagged, rows = study.row_probabilities(method) > costs.threshold, study.row_table
    paid = 100 * np.array(row_costs(flagged, *study.costs_by_row(costs)))
    saving = mean_interval(rows, *(paid - study.paid(method, costs)))
    return OneThreshold(costs.threshold, rows.mean(*paid), saving)


def row_threshold_sentence(study: BinaryStudy, method: str, costs: Costs) -> str:
    """A threshold for each row against one for all; "" unless costs differ by row."""
    if (one := one_threshold(study, method, costs)) is None:
        return ""
    own, scores = study.decision(method, costs), "raw" if method == RAW else "repaired"
    saving = spelling.cost(one.saving.estimate)
    if not math.isnan(one.saving.low):
        saving += f" (95% interval {spelling.span(one.saving.low, one.saving.high, spelling.cost)})"
    threshold = spelling.threshold(one.threshold, study.table(method).score)
    return (
        "Flag a row when its probability is above its cost of a false positive, divided by the sum "
        f"of its two costs. With that rule the {scores} scores cost "
        f"{spelling.cost(own.observed_cost)} per 100 decisions. With a single threshold of "
        f"{threshold}, which the mean costs give, they cost {spelling.cost(one.observed_cost)}. "
        f"The saving is {saving}."
    )


def capacity_at(study: BinaryStudy, share: float) -> Capacity:
    return capacity_of(study.raw, share)
