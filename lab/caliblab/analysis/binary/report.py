"""The whole analysis as frozen dataclasses, which have one JSON form."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from caliblab.analysis.binary.ambiguity import Ambiguity, ambiguity_of
from caliblab.analysis.binary.comparison import paired_scores, pairing, rival_of
from caliblab.analysis.binary.measures import Tuning, measure_of, tuning_of
from caliblab.analysis.binary.models import Analysis
from caliblab.analysis.binary.study import SCORES_WITH_INTERVALS, Study
from caliblab.analysis.caveats import wrong_rows
from caliblab.analysis.diagnosis import Diagnosis, diagnosis_of
from caliblab.analysis.diagrams import edges_of
from caliblab.analysis.groups import GroupStudy
from caliblab.analysis.methods import RAW
from caliblab.analysis.recommend import Recommendation
from caliblab.analysis.settings import Settings
from caliblab.analysis.summary import model_summary
from caliblab.analysis.verdict import Verdict
from caliblab.decisions.capacity import Capacity, capacity_of
from caliblab.decisions.cost import Decision
from caliblab.metrics.binned import ReliabilityTable
from caliblab.uncertainty.bins import expected_ece
from caliblab.uncertainty.costs import cost_interval
from caliblab.uncertainty.interval import Interval


@dataclass(frozen=True, eq=False, kw_only=True)
class MethodReport:
    """The test rows as they are, or after one repair. The empty entries are a repair's."""

    ece: float
    mce: float
    brier: float
    log_loss: float
    auc: float
    rel: float
    res: float
    unc: float
    mcb: float
    dsc: float
    ece_if_calibrated: float
    certain_and_wrong: float
    diagnosis: Diagnosis
    reliability: ReliabilityTable
    decision: Decision
    ambiguity: Ambiguity
    intervals: Mapping[str, Interval]
    deltas: Mapping[str, Interval] = field(default_factory=dict)
    parameters: Mapping[str, float] = field(default_factory=dict)
    raw_threshold: float | None = None


@dataclass(frozen=True, eq=False, kw_only=True)
class ModelReport:
    """In JSON, each entry of `methods` stands directly under the model."""

    rows: float
    prevalence: float
    eps: float
    cross_fitted: bool
    verdict: Verdict
    recommendation: Recommendation
    methods: Mapping[str, MethodReport]
    capacity: Capacity
    measure: Tuning
    groups: GroupStudy | None
    # For another model: this model's scores minus its scores, on the rows that both scored.
    versus: Mapping[str, Mapping[str, Interval]]
    notes: tuple[str, ...]

    @property
    def raw(self) -> MethodReport:
        return self.methods[RAW]


def _method_report(study: Study, method: str, settings: Settings) -> MethodReport:
    table, costs = study.table(method), (settings.cost_fp, settings.cost_fn)
    binned = study.reliability(method, settings.bins, settings.binning)
    intervals = {score: study.interval(method, score) for score in SCORES_WITH_INTERVALS}
    report = MethodReport(
        **study.scores(method, settings.bins, settings.binning),  # type: ignore[arg-type]
        ece_if_calibrated=expected_ece(table, edges_of(binned)),
        certain_and_wrong=wrong_rows(study, method),
        diagnosis=diagnosis_of(study, method),
        reliability=binned,
        decision=study.decision(method, *costs),
        ambiguity=ambiguity_of(table, settings, [settings.delta]),
        intervals=intervals | {"cost": cost_interval(table, *costs)},
    )
    if method == RAW:
        return report
    deltas = {score: study.delta_interval(method, score) for score in SCORES_WITH_INTERVALS}
    calibrator = study.calibrator(method)
    return replace(
        report,
        deltas=deltas | {"cost": study.cost_delta(method, *costs)},
        parameters=calibrator.parameters(),
        raw_threshold=calibrator.raw_threshold(report.decision.threshold),
    )


def _versus(analysis: Analysis, model: str, settings: Settings) -> dict[str, dict[str, Interval]]:
    if len(analysis.names) < 2:
        return {}
    rival = rival_of(analysis, model, settings.versus)
    if isinstance(paired := pairing(analysis, model, rival), str):
        return {}
    cost = paired.cost(settings.cost_fp, settings.cost_fn)
    return {rival: paired_scores(analysis, model, rival) | {"cost": cost}}


def model_report(analysis: Analysis, model: str, settings: Settings) -> ModelReport:
    study, summary = analysis.study(model), model_summary(analysis, model, settings)
    measure = measure_of(analysis, settings.formula)
    return ModelReport(
        rows=summary.rows,
        prevalence=study.raw.prevalence,
        eps=study.eps,
        cross_fitted=study.cross_fitted,
        verdict=summary.verdict,
        recommendation=study.recommendation,
        methods={method: _method_report(study, method, settings) for method in study.methods},
        capacity=capacity_of(study.raw, settings.capacity),
        measure=tuning_of(study, measure, tuple(summary.scores)),
        groups=summary.groups,
        versus=_versus(analysis, model, settings),
        notes=summary.notes,
    )
