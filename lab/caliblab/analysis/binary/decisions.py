"""What acting on the probabilities costs: at the user's threshold, and as curves over others."""

from typing import NamedTuple

import numpy as np

from caliblab.analysis.binary.study import BinaryStudy
from caliblab.analysis.diagrams import score_range
from caliblab.analysis.settings import Costs
from caliblab.arrays import Floats
from caliblab.decisions.benefit import net_benefit_of, treat_all
from caliblab.decisions.capacity import Capacity, capacity_of
from caliblab.decisions.cost import cost_curve
from caliblab.decisions.diagram import murphy_diagram_of
from caliblab.memo import memo
from caliblab.uncertainty.costs import cost_interval
from caliblab.uncertainty.interval import Interval

_POINTS = 100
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
    repaired = study.table(study.recommendation.method)
    highest = max(score_range(repaired, 0.001)[1], 2 * repaired.prevalence)
    return next((top for top in (0.001, 0.01, 0.05, 0.1, 0.25) if highest <= top), 1.0)


def cost_curves(study: BinaryStudy, methods: tuple[str, ...], costs: Costs) -> Curves:
    """The observed cost per 100 rows, at thresholds that include the chosen one."""
    highest = min(1.0, max(useful_threshold(study), 1.25 * costs.threshold))
    # A small threshold would be lost against the axis.
    highest = min(highest, 20 * costs.threshold or 1.0)
    at = np.sort(np.append(thresholds_up_to(highest), costs.threshold))
    return Curves(at, {m: cost_curve(study.table(m), at, costs.fp, costs.fn) for m in methods})


def murphy_curves(study: BinaryStudy, methods: tuple[str, ...]) -> Curves:
    at = thresholds_up_to(useful_threshold(study))
    return Curves(at, {method: murphy_diagram_of(study.table(method), at) for method in methods})


def benefit_curves(study: BinaryStudy, methods: tuple[str, ...], at: Floats) -> Curves:
    """The net benefit of each method, and under `TREAT_ALL` that of flagging every row."""
    values = {method: net_benefit_of(study.table(method), at) for method in methods}
    return Curves(at, values | {TREAT_ALL: treat_all(study.raw.prevalence, at)})


def cost_with_interval(study: BinaryStudy, method: str, costs: Costs) -> Interval:
    return cost_interval(study.table(method), costs.fp, costs.fn)


@memo
def raw_threshold(study: BinaryStudy, method: str, costs: Costs) -> float:
    return study.calibrator(method).raw_threshold(costs.threshold)


def capacity_at(study: BinaryStudy, share: float) -> Capacity:
    return capacity_of(study.raw, share)
