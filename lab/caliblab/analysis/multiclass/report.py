"""What a report adds for many classes. Its binned entries are the top label's."""

from collections.abc import Mapping
from dataclasses import dataclass

from caliblab.analysis.binary.measures import measure_of
from caliblab.analysis.findings import findings_of
from caliblab.analysis.findings.classes import class_reliabilities
from caliblab.analysis.findings.finding import Finding, Kind
from caliblab.analysis.models import Analysis
from caliblab.analysis.multiclass.decisions import aggregated
from caliblab.analysis.multiclass.sets import SetsReport, sets_of
from caliblab.analysis.multiclass.study import MatrixStudy
from caliblab.analysis.report import MethodReport, ModelReport, method_fields, model_fields
from caliblab.analysis.settings import Settings
from caliblab.metrics.binned import ReliabilityTable
from caliblab.multiclass.decisions import MulticlassDecision


@dataclass(frozen=True, eq=False, kw_only=True)
class MatrixMethodReport(MethodReport):
    """`measure` holds the settings' formula under each aggregation."""

    accuracy: float
    decision: MulticlassDecision
    measure: Mapping[str, float]


@dataclass(frozen=True, eq=False)
class ClassReport:
    """One class's raw probability against the rest."""

    finding: Finding
    ece: float
    reliability: ReliabilityTable


@dataclass(frozen=True, eq=False, kw_only=True)
class MulticlassReport(ModelReport[MatrixMethodReport]):
    classes: Mapping[str, ClassReport]
    sets: SetsReport | None


def multiclass_report(
    analysis: Analysis, study: MatrixStudy, settings: Settings
) -> MulticlassReport:
    measure = measure_of(study, settings.formula)
    methods = {
        method: MatrixMethodReport(
            **method_fields(study, method, settings), measure=aggregated(study, method, measure)
        )
        for method in study.methods
    }
    in_order = sorted(findings_of(study).about(Kind.CLASS), key=lambda one: one.position)
    classes = {}
    reliabilities = class_reliabilities(study, settings.bins, settings.binning)
    for one, binned in zip(in_order, reliabilities, strict=True):
        classes[one.name] = ClassReport(one, binned.ece, binned)
    sets = sets_of(study, settings) if settings.coverage.strip() or settings.by_class else None
    return MulticlassReport(
        **model_fields(analysis, study, settings), methods=methods, classes=classes, sets=sets
    )
