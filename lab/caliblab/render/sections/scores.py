"""Every score before and after each repair."""

import math

from caliblab import spelling
from caliblab.analysis.binary import Analysis
from caliblab.analysis.caveats import fit_summary, judged_on, score_caveats
from caliblab.analysis.diagnosis import diagnosis_of
from caliblab.analysis.methods import RAW
from caliblab.analysis.recommend import Recommendation
from caliblab.analysis.study import SCORES_WITH_INTERVALS, Study
from caliblab.render import cells
from caliblab.render.glossary import DIAGNOSES, SCORES, term
from caliblab.render.html import Html, details, join, lead, note, table, tag
from caliblab.render.methods import method_name
from caliblab.render.view import Section, View


def _score_cells(view: View[Analysis], study: Study, method: str, key: str) -> list[str]:
    """The method's value and, for a repair, its change."""
    binning = view.settings.bins, view.settings.binning
    value, raw = (study.scores(each, *binning)[key] for each in (method, RAW))
    if math.isnan(value):
        return [cells.undefined("one class only"), *([] if method == RAW else [cells.delta(value)])]
    shown, better = spelling.score(value), SCORES[key].better
    if key not in SCORES_WITH_INTERVALS:
        return [shown] if method == RAW else [shown, cells.delta(value - raw, better=better)]
    shown = cells.with_interval(shown, view.later(study.interval, method, key))
    if method == RAW:
        return [shown]
    paired = view.later(study.delta_interval, method, key)
    return [shown, cells.delta_with_interval(value - raw, paired, better=better)]


def delta_header(methods: tuple[str, ...]) -> list[str]:
    return [
        title
        for method in methods
        for title in ([method_name(method)] if method == RAW else [method_name(method), "Delta"])
    ]


def _score_table(view: View[Analysis]) -> str:
    study = view.analysis.study(view.settings.model)
    methods = study.shown(view.settings.methods)
    rows = [
        [term(SCORES[key]), *(c for m in methods for c in _score_cells(view, study, m, key))]
        for key in SCORES
    ]
    return table("Scores", ["Score", *delta_header(methods)], rows)


def _score_lead(view: View[Analysis]) -> str:
    study = view.analysis.study(view.settings.model)
    raw = study.unbinned_scores(RAW)
    share = spelling.percent(raw["mcb"] / raw["brier"] if raw["brier"] else 0.0)
    return lead(
        f"The Brier score is {spelling.score(raw['brier'])}, against {spelling.score(raw['unc'])} "
        f"for always predicting the event rate. No repair that keeps the ranking could remove more "
        f"than {share} of it. ",
        judged_on(study),
    )


def _score_notes(view: View[Analysis]) -> str:
    study = view.analysis.study(view.settings.model)
    methods = study.shown(view.settings.methods)
    fits = " ".join(fit_summary(study, method) for method in methods[1:])
    caveats = " ".join(score_caveats(study, methods))
    return join(
        [tag("p", fits) if fits else "", note("Small figures are 95% intervals. ", caveats)]
    )


def _diagnosis_table(view: View[Analysis]) -> str:
    study = view.analysis.study(view.settings.model)
    methods = study.shown(view.settings.methods)
    found = [view.later(diagnosis_of, study, method) for method in methods]

    def cell(value: float) -> str:
        if math.isnan(value):
            return cells.undefined("these scores admit no fit")
        return spelling.score(value)

    rows = [
        [term(meaning), *(cell(getattr(each, key)) if each else "computing…" for each in found)]
        for key, meaning in DIAGNOSES.items()
    ]
    return table("Diagnosis", ["Statistic", *map(method_name, methods)], rows)


def recommendation_table(recommendation: Recommendation) -> Html:
    rows = [
        (
            method_name(method),
            cells.delta_with_interval(change.estimate, change),
            "recommended" if method == recommendation.method else "",
        )
        for method, change in recommendation.log_loss_changes.items()
    ]
    rule = note(
        "Cross-validated on the calibration rows alone. Among the repairs whose whole interval "
        "lies below 0, the simplest within one standard error of the best is chosen."
    )
    return join([table("Choice of repair", ["Repair", "Change in log loss", "Choice"], rows), rule])


def _repair_choice(view: View[Analysis]) -> str:
    study = view.analysis.study(view.settings.model)
    if study.no_repair_reason:
        return note(study.no_repair_reason)
    return recommendation_table(study.recommendation)


def _layout(view: View[Analysis]) -> str:
    return join(
        [
            *map(view.panel, (_score_lead, _score_table, _score_notes)),
            details("Slope, intercept and other diagnoses", view.panel(_diagnosis_table)),
            details("How the repair was chosen", view.panel(_repair_choice)),
        ]
    )


SECTION = Section("scores", "Scores", 30, _layout)
