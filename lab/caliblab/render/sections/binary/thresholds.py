"""Other ways to set the threshold: by net benefit, over all cost ratios, or by capacity."""

import numpy as np

from caliblab import spelling
from caliblab.analysis.binary import decisions
from caliblab.analysis.binary.study import BinaryStudy
from caliblab.analysis.methods import RAW, label_of
from caliblab.render.axes import Axis
from caliblab.render.benefit import benefit_figure
from caliblab.render.costs import cost_fields
from caliblab.render.html import figure, join, note, side_by_side, tag
from caliblab.render.methods import style_of
from caliblab.render.plot import Plot
from caliblab.render.rows import are_weights, share_of_rows
from caliblab.render.view import Section, View


def _murphy_figure(view: View) -> str:
    thresholds, curves = decisions.murphy_curves(view.study_as(BinaryStudy), view.methods)
    x = Axis("False-positive share of the two costs", 0, thresholds[-1])
    y = Axis("Cost per 100", 0, max(curve.max() for curve in curves.values()), nice=True)
    plot = Plot("murphy", "Cost across all cost ratios", x, y, right=100)
    for method, curve in curves.items():
        plot.line(thresholds, curve, style_of(method), label_of(method))
    caption = (
        "Unsure of your costs? This Murphy diagram tries other ratios, with costs that sum to 1."
    )
    return figure(plot.svg(), caption)


def _benefit_figure(view: View) -> str:
    study = view.study_as(BinaryStudy)
    return benefit_figure("net-benefit", study, view.methods, (), view.costs.threshold)


def _benefit_at_threshold(view: View) -> str:
    study, threshold = view.study_as(BinaryStudy), view.costs.threshold
    if threshold == 1:
        return tag("p", "Net benefit is undefined at a threshold of 1.")
    repair = study.repair
    found = decisions.benefit_curves(study, (RAW, repair), np.array([threshold])).values
    raw, repaired, all_treated = (
        spelling.score(found[m][0]) for m in (RAW, repair, decisions.TREAT_ALL)
    )
    after = "" if repair == RAW else f" ({repaired} after the repair)"
    return tag(
        "p",
        f"At the threshold of these costs, {spelling.probability(threshold)}, the net benefit is "
        f"{raw}{after}, against {all_treated} for treating all.",
    )


def _capacity(view: View) -> str:
    share = view.settings.capacity
    study = view.study_as(BinaryStudy)
    found = decisions.capacity_at(study, share)
    whole = "weight" if are_weights(study) else "rows"
    opening = f"If you can review {spelling.percent(share)} of the {whole}, "
    if not found.flagged:
        return tag("p", opening, "no threshold fits: more rows than that share the highest score.")
    return tag(
        "p",
        opening,
        "take the raw scores from ",
        tag("strong", spelling.threshold(found.threshold, study.raw.given, inclusive=True)),
        f" up. That is {share_of_rows(study, found.flagged, found.share_flagged)}, "
        f"of which {spelling.percent(found.precision)} "
        f"are positive, and it finds {spelling.percent(found.recall)} of all positives.",
    )


def _across_costs(view: View) -> str:
    figures = view.panel(_benefit_figure), view.panel(_murphy_figure)
    return join([cost_fields(view), view.panel(_benefit_at_threshold), side_by_side(*figures)])


def _by_capacity(view: View) -> str:
    slider = view.control.slider("capacity", "Share that you can review", 0.001, 0.5, 0.001)
    ranking = note("This needs only the ranking, which recalibration does not improve.")
    return join([view.controls(slider), view.panel(_capacity), ranking])


BENEFIT = Section("net-benefit", "Net benefit", 10, _across_costs)
CAPACITY = Section("capacity", "A fixed capacity", 20, _by_capacity)
