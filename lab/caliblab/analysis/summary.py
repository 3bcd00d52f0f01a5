"""The part of a report that fits a terminal, which costs a fraction of the whole."""

from typing import NamedTuple

from caliblab.analysis.binary.models import Analysis
from caliblab.analysis.caveats import fit_summary, judged_on, score_caveats
from caliblab.analysis.groups import GroupStudy, group_study, standout_sentence
from caliblab.analysis.settings import Settings
from caliblab.analysis.verdict import Verdict, verdict_of


class Summary(NamedTuple):
    """`scores` holds the shown methods' scores by name, and their observed "cost"."""

    rows: float
    verdict: Verdict
    scores: dict[str, dict[str, float]]
    groups: GroupStudy | None
    notes: tuple[str, ...]


def model_verdict(analysis: Analysis, model: str, cost_fp: float, cost_fn: float) -> Verdict:
    verdict = verdict_of(analysis.study(model), cost_fp, cost_fn)
    return verdict.with_standout(standout_sentence(analysis, model))


def model_summary(analysis: Analysis, model: str, settings: Settings) -> Summary:
    study, costs = analysis.study(model), (settings.cost_fp, settings.cost_fn)
    shown, binning = study.shown(settings.methods), (settings.bins, settings.binning)
    fits = (fit_summary(study, method) for method in shown[1:])
    return Summary(
        analysis.row_count(model),
        model_verdict(analysis, model, *costs),
        {
            method: study.scores(method, *binning)
            | {"cost": study.decision(method, *costs).observed_cost}
            for method in shown
        },
        group_study(analysis, model, *binning),
        (judged_on(study), *fits, *score_caveats(study, shown)),
    )
