"""What every report holds, as frozen dataclasses that JSON, text and HTML all read."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from caliblab.analysis.caveats import fit_notes, score_caveats
from caliblab.analysis.comparison import comparison_of
from caliblab.analysis.diagrams import binned_of
from caliblab.analysis.gains import Recommendation, recommendation_of
from caliblab.analysis.groups import GroupStudy, group_study
from caliblab.analysis.methods import RAW
from caliblab.analysis.models import Analysis
from caliblab.analysis.pipeline import whole_verdict_of
from caliblab.analysis.promises import Promise, promise_of
from caliblab.analysis.ranking import rival_of
from caliblab.analysis.segments import segment_search
from caliblab.analysis.settings import Settings
from caliblab.analysis.study import Study
from caliblab.analysis.time.outlook import Outlook, outlook_of
from caliblab.analysis.time.timeline import Timeline, timeline_of
from caliblab.analysis.validation import ValidationFields, validation_fields
from caliblab.analysis.verdict import Verdict
from caliblab.metrics.binned import ReliabilityTable
from caliblab.segments.results import SegmentSearch
from caliblab.uncertainty.interval import Interval


@dataclass(frozen=True, eq=False, kw_only=True)
class MethodReport:
    """The test rows as they are, or after one repair. Only a repair has deltas and parameters."""

    ece: float
    mce: float
    brier: float
    log_loss: float
    auc: float
    unc: float
    mcb: float
    dsc: float
    ece_if_calibrated: float
    certain_and_wrong: float
    reliability: ReliabilityTable
    intervals: Mapping[str, Interval]
    deltas: Mapping[str, Interval]
    parameters: Mapping[str, float]


M = TypeVar("M", bound=MethodReport)


@dataclass(frozen=True, eq=False, kw_only=True)
class Summary:
    """The part of a report that fits a terminal, which costs a fraction of the whole."""

    rows: float
    eps: float
    cross_fitted: bool
    verdict: Verdict
    groups: GroupStudy | None
    other_groups: tuple[GroupStudy, ...]  # those of any further group columns
    segments: SegmentSearch | None
    guarantee: Promise | None
    time: Timeline | None
    unlabelled: Outlook | None


@dataclass(frozen=True, eq=False, kw_only=True)
class ModelReport(Summary, ValidationFields, Generic[M]):
    """In JSON, each entry of `methods` stands directly under the model."""

    notes: tuple[str, ...]
    recommendation: Recommendation
    methods: Mapping[str, M]
    # For another model: this model's scores minus its scores, on the rows that both scored.
    versus: Mapping[str, Mapping[str, Interval]]

    @property
    def raw(self) -> M:
        return self.methods[RAW]


def summary_fields(study: Study, settings: Settings) -> dict[str, Any]:
    """The fields of a `Summary`."""
    bins = settings.bins, settings.binning
    groups = [group_study(study, *bins, key=key) for key in study.rows.keys_of("group")]
    return {
        "rows": study.row_count,
        "eps": study.eps,
        "cross_fitted": study.cross_fitted,
        "verdict": whole_verdict_of(study, study.costs(settings)),
        "groups": groups[0] if groups else None,
        "other_groups": tuple(groups[1:]),
        "segments": segment_search(study) if study.rows.features else None,
        "guarantee": promise_of(study, settings) if settings.guarantee.strip() else None,
        "time": timeline_of(study, settings.period),
        "unlabelled": outlook_of(study, settings.period, study.costs(settings)),
    }


def notes_of(study: Study, settings: Settings) -> tuple[str, ...]:
    """How the scores of the shown repairs came about."""
    shown = study.shown(settings.methods)
    return *fit_notes(study, shown), *score_caveats(study, shown)


def model_fields(analysis: Analysis, study: Study, settings: Settings) -> dict[str, Any]:
    """The fields of any `ModelReport`, but for its methods."""
    fields = summary_fields(study, settings)
    rival = rival_of(analysis, study.name, settings.versus) if analysis.has_rivals else None
    deltas = comparison_of(analysis, study.name, rival, settings).differences if rival else {}
    return {
        **fields,
        **validation_fields(study, settings),
        "notes": notes_of(study, settings),
        "recommendation": recommendation_of(study, fields["verdict"].repair),
        "versus": {rival: deltas} if deltas else {},
    }


def method_fields(study: Study, method: str, settings: Settings) -> dict[str, Any]:
    """The study's scores, and the other fields of any `MethodReport`."""
    binned = binned_of(study.table(method), settings.bins, settings.binning)
    deltas, parameters = {}, {}
    if method != RAW:
        deltas = {key: study.delta_interval(method, key) for key in study.scores_with_intervals}
        deltas["cost"] = study.cost_delta(method, study.costs(settings))
        parameters = study.calibrator(method).parameters()
    return study.scores(method, settings.bins, settings.binning) | {
        "ece_if_calibrated": binned.ece_if_calibrated,
        "certain_and_wrong": study.certain_and_wrong(method),
        "reliability": binned.reliability,
        "decision": study.decision(method, study.costs(settings)),
        "intervals": {key: study.interval(method, key) for key in study.scores_with_intervals},
        "deltas": deltas,
        "parameters": parameters,
    }
