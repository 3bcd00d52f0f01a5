"""What a report adds for two classes."""

from dataclasses import dataclass

from caliblab.analysis.binary.ambiguity import Ambiguity, ambiguity_of
from caliblab.analysis.binary.by_group import GroupRepair, group_repair
from caliblab.analysis.binary.by_segment import SegmentRepair, segment_repair
from caliblab.analysis.binary.decisions import (
    OneThreshold,
    capacity_at,
    cost_with_interval,
    one_threshold,
    raw_threshold,
)
from caliblab.analysis.binary.measures import Tuning, measure_of, tuning_of
from caliblab.analysis.binary.study import BinaryStudy
from caliblab.analysis.diagnosis import Diagnosis, diagnosis_of
from caliblab.analysis.methods import RAW
from caliblab.analysis.models import Analysis
from caliblab.analysis.report import MethodReport, ModelReport, method_fields, model_fields
from caliblab.analysis.settings import Settings
from caliblab.decisions.capacity import Capacity
from caliblab.decisions.cost import Decision


@dataclass(frozen=True, eq=False, kw_only=True)
class BinaryMethodReport(MethodReport):
    rel: float
    res: float
    diagnosis: Diagnosis
    decision: Decision
    ambiguity: Ambiguity
    raw_threshold: float | None
    one_threshold: OneThreshold | None


@dataclass(frozen=True, eq=False, kw_only=True)
class BinaryReport(ModelReport[BinaryMethodReport]):
    prevalence: float
    group_repair: GroupRepair | None
    segment_repair: SegmentRepair | None
    capacity: Capacity
    measure: Tuning


def _method_report(study: BinaryStudy, method: str, settings: Settings) -> BinaryMethodReport:
    fields, costs = method_fields(study, method, settings), study.costs(settings)
    fields["intervals"]["cost"] = cost_with_interval(study, method, costs)
    return BinaryMethodReport(
        **fields,
        diagnosis=diagnosis_of(study, method),
        ambiguity=ambiguity_of(study, method, settings, [settings.delta]),
        one_threshold=one_threshold(study, method, costs),
        raw_threshold=None if method == RAW else raw_threshold(study, method, costs),
    )


def binary_report(analysis: Analysis, study: BinaryStudy, settings: Settings) -> BinaryReport:
    measure = measure_of(analysis, settings.formula)
    return BinaryReport(
        **model_fields(analysis, study, settings),
        methods={method: _method_report(study, method, settings) for method in study.methods},
        prevalence=study.raw.prevalence,
        group_repair=group_repair(study) if settings.by_group else None,
        segment_repair=segment_repair(study) if settings.by_segment else None,
        capacity=capacity_at(study, settings.capacity),
        measure=tuning_of(study, measure, study.shown(settings.methods)),
    )
