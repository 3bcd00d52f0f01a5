"""The whole analysis of a matrix as frozen dataclasses, which have one JSON form."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import cast

from caliblab import spelling
from caliblab.analysis.binary.measures import measure_of
from caliblab.analysis.binary.study import Study
from caliblab.analysis.caveats import fit_summary, judged_on
from caliblab.analysis.diagrams import edges_of
from caliblab.analysis.groups import GroupStudy
from caliblab.analysis.methods import RAW, label_of
from caliblab.analysis.multiclass.classes import ClassFinding, class_findings, class_named
from caliblab.analysis.multiclass.decisions import Pricing, aggregated
from caliblab.analysis.multiclass.study import SCORES_WITH_INTERVALS, MatrixStudy
from caliblab.analysis.recommend import Recommendation
from caliblab.analysis.settings import Settings
from caliblab.analysis.summary import Summary
from caliblab.analysis.verdict import Verdict
from caliblab.metrics.binned import ReliabilityTable, reliability_of
from caliblab.multiclass.decisions import MulticlassDecision
from caliblab.multiclass.rows import class_tables
from caliblab.uncertainty.bins import expected_ece
from caliblab.uncertainty.interval import Interval


@dataclass(frozen=True, eq=False, kw_only=True)
class MatrixMethodReport:
    """The test rows as they are, or after one repair. Binned entries are the top label's.

    `measure` holds the settings' formula under each aggregation. The empty entries are a repair's.
    """

    ece: float
    mce: float
    brier: float
    log_loss: float
    accuracy: float
    auc: float
    mcb: float
    dsc: float
    unc: float
    ece_if_calibrated: float
    certain_and_wrong: float
    reliability: ReliabilityTable
    decision: MulticlassDecision
    measure: Mapping[str, float]
    intervals: Mapping[str, Interval]
    deltas: Mapping[str, Interval] = field(default_factory=dict)
    parameters: Mapping[str, float] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class ClassReport:
    """One class's raw probability against the rest."""

    finding: ClassFinding
    ece: float
    reliability: ReliabilityTable


@dataclass(frozen=True, eq=False, kw_only=True)
class MulticlassReport:
    """In JSON, each entry of `methods` stands directly under the model."""

    rows: float
    eps: float
    cross_fitted: bool
    verdict: Verdict
    recommendation: Recommendation
    methods: Mapping[str, MatrixMethodReport]
    classes: Mapping[str, ClassReport]
    groups: GroupStudy | None
    notes: tuple[str, ...]

    @property
    def raw(self) -> MatrixMethodReport:
        return self.methods[RAW]


def _method_report(pricing: Pricing, method: str, settings: Settings) -> MatrixMethodReport:
    study, binning = pricing.study, (settings.bins, settings.binning)
    binned = study.reliability(method, *binning)
    report = MatrixMethodReport(
        **study.scores(method, *binning),  # type: ignore[arg-type]
        ece_if_calibrated=expected_ece(study.table(method), edges_of(binned)),
        certain_and_wrong=study.certain_and_wrong(method),
        reliability=binned,
        decision=pricing.decision(method, settings.abstain_cost),
        measure=aggregated(study, method, measure_of(study, settings.formula)),
        intervals={score: study.interval(method, score) for score in SCORES_WITH_INTERVALS},
    )
    if method == RAW:
        return report
    deltas = {score: study.delta_interval(method, score) for score in SCORES_WITH_INTERVALS}
    deltas["cost"] = pricing.cost_delta(method, settings.abstain_cost)
    return replace(report, deltas=deltas, parameters=study.calibrator(method).parameters())


def _class_reports(study: MatrixStudy, settings: Settings) -> dict[str, ClassReport]:
    findings = sorted(class_findings(study), key=lambda found: found.position)
    reports = {}
    for found, table in zip(findings, class_tables(study.predictions(RAW)), strict=True):
        binned = reliability_of(table, settings.bins, settings.binning)
        reports[found.name] = ClassReport(found, binned.ece, binned)
    return reports


def fit_notes(study: MatrixStudy) -> list[str]:
    """Which rows the repairs were fitted on, then each repair's numbers."""
    alike = cast(Study, study)  # these sentences read only what the two kinds of study share
    return [judged_on(alike), *(fit_summary(alike, method) for method in study.methods[1:])]


def score_caveats(study: MatrixStudy) -> list[str]:
    wrong = ", ".join(
        f"{label_of(method).lower()} {spelling.count(study.certain_and_wrong(method))}"
        for method in study.methods
    )
    weights = "" if study.table(RAW).squares is None else ", and take weights as importance"
    return [
        "ECE and MCE are those of the top label. The Brier score and its parts are summed over "
        "the classes, and AUC is averaged over those that occur, each against the rest.",
        f"Log loss clips at eps = {study.eps:.3g}. Rows that ruled out their true class: {wrong}.",
        study.too_few_reason or f"Intervals assume independent rows{weights}.",
    ]


def multiclass_report(pricing: Pricing, summary: Summary, settings: Settings) -> MulticlassReport:
    study = pricing.study
    class_named(study, settings.class_name)
    return MulticlassReport(
        rows=summary.rows,
        eps=study.eps,
        cross_fitted=study.cross_fitted,
        verdict=summary.verdict,
        recommendation=study.recommendation,
        methods={method: _method_report(pricing, method, settings) for method in study.methods},
        classes=_class_reports(study, settings),
        groups=summary.groups,
        notes=summary.notes,
    )
