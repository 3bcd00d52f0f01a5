"""Every score before and after each repair."""

import math
from functools import lru_cache

from caliblab import spelling
from caliblab.analysis.caveats import fit_notes, score_caveats
from caliblab.analysis.diagnosis import diagnosis_of
from caliblab.analysis.methods import RAW
from caliblab.analysis.recommend import Recommendation
from caliblab.render import cells
from caliblab.render.glossary import DIAGNOSES, meanings_of, term
from caliblab.render.html import Html, details, join, lead, note, table, tag
from caliblab.render.methods import method_name
from caliblab.render.view import Section, View
from caliblab.uncertainty.interval import Interval


@lru_cache(maxsize=256)
def _score_cells(
    value: float, raw: float | None, better: int, intervals: tuple[Interval | None, ...]
) -> tuple[str, ...]:
    """A value and, for a repair, its change from `raw`. Most stay as they are while bins change."""
    shown = cells.undefined("one class only") if math.isnan(value) else spelling.score(value)
    if intervals:
        shown = cells.with_interval(shown, intervals[0])
    if raw is None:
        return (shown,)
    if intervals:
        return shown, cells.delta_with_interval(value - raw, intervals[1], better=better)
    return shown, cells.delta(value - raw, better=better)


def _delta_header(methods: tuple[str, ...]) -> list[str]:
    return [
        title
        for method in methods
        for title in ([method_name(method)] if method == RAW else [method_name(method), "Delta"])
    ]


def _score_table(view: View) -> str:
    study = view.study
    methods = study.shown(view.settings.methods)
    scores = {m: study.scores(m, view.settings.bins, view.settings.binning) for m in methods}
    rows = []
    for key, meaning in meanings_of(scores[RAW]).items():
        row: list[str] = [term(meaning)]
        for method in methods:
            wanted = [study.interval] if method == RAW else [study.interval, study.delta_interval]
            found = (
                view.later(job, method, key) for job in wanted if key in study.scores_with_intervals
            )
            raw = None if method == RAW else scores[RAW][key]
            row += _score_cells(scores[method][key], raw, meaning.better, tuple(found))
        rows.append(row)
    return table("Scores", ["Score", *_delta_header(methods)], rows)


def _score_lead(view: View) -> str:
    study = view.study
    raw = study.unbinned_scores(RAW)
    share = spelling.percent(raw["mcb"] / raw["brier"] if raw["brier"] else 0.0)
    limit = f"No repair that keeps the ranking could remove more than {share} of it."
    constant = "each class's share" if study.class_slices else "the event rate"
    return lead(
        f"The Brier score is {spelling.score(raw['brier'])}, against {spelling.score(raw['unc'])} "
        f"for always predicting {constant}. ",
        study.no_repair_reason or limit,
    )


def _score_notes(view: View) -> str:
    study = view.study
    methods = study.shown(view.settings.methods)
    caveats = " ".join(score_caveats(study, methods))
    repairs = tag("p", " ".join(fit_notes(study, methods))) if methods[1:] else ""
    return join([repairs, note("Small figures are 95% intervals. ", caveats)])


def _diagnosis_table(view: View) -> str:
    study = view.study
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


def _recommendation_table(recommendation: Recommendation) -> Html:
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


def _repair_choice(view: View) -> str:
    study = view.study
    if study.no_repair_reason:
        return note(study.no_repair_reason)
    return _recommendation_table(study.recommendation)


def _layout(view: View) -> str:
    return join(
        [
            *map(view.panel, (_score_lead, _score_table, _score_notes)),
            details("Slope, intercept and other diagnoses", view.panel(_diagnosis_table)),
            details("How the repair was chosen", view.panel(_repair_choice)),
        ]
    )


SECTION = Section("scores", "Scores", 30, _layout)
