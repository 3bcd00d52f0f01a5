"""The answer, in a few sentences and figures."""

import math

from caliblab import spelling
from caliblab.analysis.binary.models import Analysis
from caliblab.analysis.methods import RAW
from caliblab.analysis.summary import model_verdict
from caliblab.analysis.verdict import Verdict
from caliblab.render.cells import Spell
from caliblab.render.html import Html, join, tag, tiles
from caliblab.render.methods import method_name
from caliblab.render.view import Section, View
from caliblab.uncertainty.interval import Interval

Tile = tuple[str, str, str]


def _under(interval: Interval, spell: Spell) -> str:
    if math.isnan(interval.low):
        return "too few events for an interval"
    return f"95%: {spelling.span(interval.low, interval.high, spell)}"


def _gap(verdict: Verdict) -> Tile:
    size = verdict.finding.size
    # A gap far below its own upper bound is not worth its extra digits.
    estimate = 0.0 if size.estimate < size.high / 20 else size.estimate
    shown = "Unknown" if verdict.status == "too_few" else f"{spelling.points(estimate)} points"
    return "Average gap", shown, _under(size, spelling.points)


def _repair(verdict: Verdict, costs: str) -> list[Tile]:
    saving, share = verdict.saving, verdict.brier_share_removed
    if verdict.repair == RAW or saving is None:
        return [("Repair", "None", "the scores stay as they are")]
    removed = f"Brier score {spelling.percent(abs(share))} {'lower' if share >= 0 else 'higher'}"
    saved = spelling.cost(saving.estimate)
    if saving.low != saving.high:
        saved = "Unclear" if saving.low <= 0 <= saving.high else saved
        costs = f"{_under(saving, spelling.cost)}; {costs}"
    return [
        ("Repair", method_name(verdict.repair), removed),
        ("Cost saved per 100 decisions", saved, costs),
    ]


def verdict_html(model: str, verdict: Verdict, costs: str, rows: float, about_rows: str) -> Html:
    """`costs` says in a few words what the saving is counted in."""
    judged = "Judged on", f"{spelling.count(rows)} rows", about_rows
    headline = tag("span", model, ": ", class_="model"), verdict.headline
    return join(
        [
            tag("p", *headline, class_=f"headline {verdict.status}"),
            tag("p", " ".join(verdict.sentences), class_="lead"),
            tiles(judged, _gap(verdict), *_repair(verdict, costs)),
        ]
    )


def _verdict(view: View[Analysis]) -> str:
    settings = view.settings
    study = view.analysis.study(settings.model)
    costs = f"a false alarm costs {settings.cost_fp:g}, a miss {settings.cost_fn:g}"
    verdict = model_verdict(view.analysis, study.name, settings.cost_fp, settings.cost_fn)
    rate = spelling.percent(study.raw.prevalence)
    events = f"{rate} positive by weight"
    if study.raw.squares is None:
        events = f"{spelling.count(study.raw.positives)} positive ({rate})"
    return verdict_html(study.name, verdict, costs, view.analysis.row_count(study.name), events)


SECTION = Section("verdict", "Verdict", 10, lambda view: view.panel(_verdict))
