"""The answer, in a few sentences and figures."""

import math

from caliblab import spelling
from caliblab.analysis.methods import RAW
from caliblab.analysis.settings import Costs
from caliblab.analysis.study import Study
from caliblab.analysis.verdict import Verdict, verdict_of
from caliblab.render.cells import Spell
from caliblab.render.controls import download_button
from caliblab.render.html import join, tag, tiles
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


def _about_costs(study: Study, costs: Costs) -> str:
    if not study.class_slices:
        return f"a false alarm costs {costs.fp:g}, a miss {costs.fn:g}"
    mistakes = "your cost matrix" if costs.matrix else "each mistake costs 1"
    return mistakes + (f", abstaining {costs.abstain}" if costs.abstain else "")


def _about_rows(study: Study) -> str:
    if study.class_slices:
        return f"{len(study.class_slices):,} classes"
    rate = spelling.percent(study.raw.prevalence)
    if study.raw.squares is None:
        return f"{spelling.count(study.raw.positives)} positive ({rate})"
    return f"{rate} positive by weight"


def _verdict(view: View) -> str:
    study, costs = view.study, view.settings.costs
    verdict = verdict_of(study, costs)
    judged = "Judged on", f"{spelling.count(study.row_count)} rows", _about_rows(study)
    figures = tiles(judged, _gap(verdict), *_repair(verdict, _about_costs(study, costs)))
    offered = view.live and verdict.repair != RAW
    download = download_button("Download the repair", "repair", class_="primary")
    headline = tag("span", study.name, ": ", class_="model"), verdict.headline
    return join(
        [
            tag("p", *headline, class_=f"headline {verdict.status}"),
            tag("p", " ".join(verdict.sentences), class_="lead"),
            tag("div", figures, download if offered else "", class_="summary"),
        ]
    )


SECTION = Section("verdict", "Verdict", 10, lambda view: view.panel(_verdict))
