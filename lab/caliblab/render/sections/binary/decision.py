"""What acting on the probabilities costs, before and after each repair."""

import math

import numpy as np

from caliblab import spelling
from caliblab.analysis.binary import decisions
from caliblab.analysis.binary.study import BinaryStudy
from caliblab.analysis.methods import RAW, label_of
from caliblab.render import cells
from caliblab.render.axes import Axis
from caliblab.render.html import figure, join, lead, note, side_by_side, table, tag
from caliblab.render.methods import method_name, style_of
from caliblab.render.plot import Plot
from caliblab.render.view import Section, View

_COLUMNS = (
    "Method",
    "Predicted positives",
    "False positives",
    "False negatives",
    "Expected cost per 100",
    "Observed cost per 100",
    "Observed delta",
    "Flags raw scores from",
)


def _subject(view: View) -> tuple[BinaryStudy, tuple[str, ...]]:
    study = view.study_as(BinaryStudy)
    return study, study.shown(view.settings.methods)


def _decision_lead(view: View) -> str:
    costs = view.settings.costs
    raw = view.study_as(BinaryStudy).decision(RAW, costs)
    return lead(
        f"If a false alarm costs {costs.fp:g} and a miss {costs.fn:g}, flag a row when its "
        "probability is above the threshold of ",
        tag("strong", spelling.probability(raw.threshold)),
        f". The raw model expects that to cost {spelling.cost(raw.expected_cost)} per 100 "
        f"decisions; on the outcomes it costs {spelling.cost(raw.observed_cost)}.",
    )


def _cost_figure(view: View) -> str:
    (study, methods), costs = _subject(view), view.settings.costs
    threshold, (thresholds, curves) = costs.threshold, decisions.cost_curves(study, methods, costs)
    x = Axis("Threshold", 0, thresholds[-1])
    y = Axis("Observed cost per 100", 0, 1.1 * max(c.max() for c in curves.values()), nice=True)
    plot = Plot("cost", "Observed cost against the threshold", x, y, right=100)
    plot.rule(threshold, "your threshold")
    for method, curve in curves.items():
        plot.line(thresholds, curve, style_of(method), label_of(method))
    for method in methods:
        plot.dots(threshold, study.decision(method, costs).observed_cost, style_of(method))
    return figure(plot.svg(), "A calibrated model's cost is lowest at your threshold.")


def _murphy_figure(view: View) -> str:
    thresholds, curves = decisions.murphy_curves(*_subject(view))
    x = Axis("False-positive share of the two costs", 0, thresholds[-1])
    y = Axis("Cost per 100", 0, max(curve.max() for curve in curves.values()), nice=True)
    plot = Plot("murphy", "Cost across all cost ratios", x, y, right=100)
    for method, curve in curves.items():
        plot.line(thresholds, curve, style_of(method), label_of(method))
    caption = (
        "Unsure of your costs? This Murphy diagram tries other ratios, with costs that sum to 1."
    )
    return figure(plot.svg(), caption)


def _decision_row(view: View, study: BinaryStudy, method: str) -> list[str]:
    costs = view.settings.costs
    decision, raw = study.decision(method, costs), study.decision(RAW, costs)
    counts = decision.predicted_positive, decision.false_positives, decision.false_negatives
    interval = decisions.cost_with_interval(study, method, costs)
    row = [
        method_name(method),
        *map(spelling.count, counts),
        spelling.cost(decision.expected_cost),
        cells.with_interval(spelling.cost(decision.observed_cost), interval, spelling.cost),
    ]
    if method == RAW:
        return [*row, "", ""]
    change = decision.observed_cost - raw.observed_cost
    paired = study.cost_delta(method, costs)
    start = decisions.raw_threshold(study, method, costs)
    from_score = "no such score" if math.isnan(start) else spelling.probability(start)
    return [*row, cells.delta_with_interval(change, paired, spelling.cost), from_score]


def _decision_table(view: View) -> str:
    study, methods = _subject(view)
    return table("Decisions", _COLUMNS, [_decision_row(view, study, method) for method in methods])


def _benefit_figure(view: View) -> str:
    study, methods = _subject(view)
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


def _layout(view: View) -> str:
    control = view.control
    capacity = [
        tag("h3", "A fixed capacity"),
        view.controls(control.slider("capacity", "Share that you can review", 0.001, 0.5, 0.001)),
        view.panel(_capacity),
        note("This needs only the ranking, which recalibration does not improve."),
    ]
    return join(
        [
            view.controls(
                control.number("cost_fp", "False-positive cost"),
                control.number("cost_fn", "False-negative cost"),
            ),
            view.panel(_decision_lead),
            side_by_side(view.panel(_cost_figure), view.panel(_murphy_figure)),
            view.panel(_decision_table),
            note(
                "Expected cost believes the probabilities; observed cost counts the mistakes. The "
                "last column gives each repair's decision as a threshold on the raw score."
            ),
            side_by_side(
                tag(
                    "div",
                    tag("h3", "Net benefit"),
                    *map(view.panel, (_benefit_at_threshold, _benefit_figure)),
                ),
                tag("div", *capacity),
            ),
        ]
    )


SECTION = Section("decision", "Decision", 50, _layout)
