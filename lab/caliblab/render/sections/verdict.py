"""The answer, in a few sentences and three figures."""

import math

from caliblab import spelling
from caliblab.analysis.binary import Analysis
from caliblab.analysis.methods import RAW
from caliblab.analysis.summary import model_verdict
from caliblab.analysis.verdict import Verdict
from caliblab.render.cells import Spell
from caliblab.render.html import Html, join, tag, tiles
from caliblab.render.methods import method_name
from caliblab.render.view import Section, View
from caliblab.uncertainty.interval import Interval


def _under(interval: Interval, spell: Spell) -> str:
    if math.isnan(interval.low):
        return "too few events for an interval"
    return f"95%: {spelling.span(interval.low, interval.high, spell)}"


def verdict_html(model: str, verdict: Verdict, costs: str) -> Html:
    """`costs` says in a few words what the saving is counted in."""
    size, saving = verdict.finding.size, verdict.saving
    # A gap far below its own upper bound is not worth its extra digits.
    estimate = 0.0 if size.estimate < size.high / 20 else size.estimate
    gap = "Average gap", f"{spelling.points(estimate)} points", _under(size, spelling.points)
    if verdict.repair == RAW or saving is None:
        repair = "Repair", "None", "leave it as it is"
        worth = "Saving per 100 decisions", "–", costs
    else:
        removed = f"Brier score {spelling.percent(abs(verdict.brier_share_removed))}"
        direction = "lower" if verdict.brier_share_removed >= 0 else "higher"
        repair = "Repair", method_name(verdict.repair), f"{removed} {direction}"
        under = f"{_under(saving, spelling.cost)}; {costs}"
        worth = "Saving per 100 decisions", spelling.cost(saving.estimate), under
    headline = tag("span", model, ": ", class_="model"), verdict.headline
    return join(
        [
            tag("p", *headline, class_=f"headline {verdict.status}"),
            tag("p", " ".join(verdict.sentences), class_="lead"),
            tiles(gap, repair, worth),
        ]
    )


def _verdict(view: View[Analysis]) -> str:
    settings = view.settings
    study = view.analysis.study(settings.model)
    costs = f"a false alarm costs {settings.cost_fp:g}, a miss {settings.cost_fn:g}"
    verdict = model_verdict(view.analysis, study.name, settings.cost_fp, settings.cost_fn)
    return verdict_html(study.name, verdict, costs)


SECTION = Section("verdict", "Verdict", 10, lambda view: view.panel(_verdict))
