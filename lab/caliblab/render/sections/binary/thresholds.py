"""Other ways to set the threshold: by net benefit, over all cost ratios, or by capacity."""

import numpy as np

from caliblab import spelling
from caliblab.analysis.binary import decisions
from caliblab.analysis.binary.study import BinaryStudy
from caliblab.analysis.methods import RAW, label_of
from caliblab.render.axes import Axis
from caliblab.render.costs import cost_fields
from caliblab.render.html import figure, join, note, side_by_side, tag
from caliblab.render.methods import style_of
from caliblab.render.plot import Plot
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
    study, methods = view.study_as(BinaryStudy), view.methods
    highest, prevalence = decisions.useful_threshold(study), study.raw.prevalence
    thresholds, curves = decisions.benefit_curves(
        study, methods, decisions.thresholds_up_to(highest)[:-1]
    )
    y = Axis("Net true positives per row", -0.2 * prevalence, prevalence, nice=True)
    x = Axis("Threshold", 0, highest)
    plot = Plot("net-benefit", "Net benefit against the threshold", x, y, left=48, right=100)
    plot.line(thresholds, 0 * thresholds, "guide")
    plot.text(0, 0, "Treat none", dx=5, dy=-5)
    plot.line(thresholds, curves[decisions.TREAT_ALL], "guide", "Treat all", inside=True)
    for method in methods:
        plot.line(thresholds, curves[method], style_of(method), label_of(method))
    caption = "A model is worth using at the thresholds where it lies above both dashed lines."
    return figure(plot.svg(), caption)


def _benefit_at_threshold(view: View) -> str:
    study, threshold = view.study_as(BinaryStudy), view.settings.costs.threshold
    if threshold == 1:
        return tag("p", "Net benefit is undefined at a threshold of 1.")
    repair = study.recommendation.method
    found = decisions.benefit_curves(study, (RAW, repair), np.array([threshold])).values
    raw, repaired, all_treated = (
        spelling.score(found[m][0]) for m in (RAW, repair, decisions.TREAT_ALL)
    )
    after = "" if repair == RAW else f" ({repaired} after {label_of(repair)} recalibration)"
    return tag(
        "p",
        f"At your threshold the net benefit is {raw}{after}, against "
        f"{all_treated} for treating all.",
    )


def _capacity(view: View) -> str:
    share = view.settings.capacity
    found = decisions.capacity_at(view.study_as(BinaryStudy), share)
    opening = f"If you can review {spelling.percent(share)} of the rows, "
    if not found.flagged:
        return tag("p", opening, "no threshold fits: more rows than that share the highest score.")
    return tag(
        "p",
        opening,
        "take the raw scores from ",
        tag("strong", spelling.probability(found.threshold)),
        f" up. That is {spelling.count(found.flagged)} rows "
        f"({spelling.percent(found.share_flagged)}), of which {spelling.percent(found.precision)} "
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
