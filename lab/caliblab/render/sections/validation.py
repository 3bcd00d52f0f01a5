"""What a paper reports of a model: the table, the flexible curve, and the groups' forest plots."""

from caliblab.analysis.binary.study import BinaryStudy
from caliblab.analysis.diagrams import smooth_curve_of
from caliblab.analysis.methods import RAW, label_of
from caliblab.analysis.probability_lists import probabilities_in
from caliblab.analysis.task import Task
from caliblab.analysis.validation import (
    Forest,
    forests_of,
    measures_of,
    risk_threshold,
    validation_table,
)
from caliblab.render.benefit import benefit_figure
from caliblab.render.diagram import LARGE, curve_axes, diagram_axes, smooth_diagram
from caliblab.render.forest import MOST_ROWS, forest_figure
from caliblab.render.html import figure, join, lead, note, side_by_side, tag
from caliblab.render.methods import style_of
from caliblab.render.sheet import COMPUTING
from caliblab.render.validation_tables import (
    POOLED,
    groups_sheet,
    methods_by_measure,
    pooled_sheet,
    study_size_sheet,
    validation_sheet,
)
from caliblab.render.view import Section, View

_AXES = {"full": "All the scores", "zoom": "Zoom to the scores", "logit": "Logit, for rare events"}


def _validation_table(view: View) -> str:
    study = view.study
    if view.later(measures_of, study) is None:
        return COMPUTING
    sheet = validation_sheet(study, validation_table(study, view.settings))
    return join([sheet.html(view.live), note(sheet.summary) if sheet.summary else ""])


def _interval_methods(view: View) -> str:
    names: dict[str, list[str]] = {}
    for name, method in methods_by_measure(view.study).items():
        names.setdefault(method, []).append(name)
    lines = (tag("li", tag("b", f"{', '.join(names[each])}. "), f"{each}.") for each in names)
    return tag("ul", *lines, class_="interval-methods")


def _study_size(view: View) -> str:
    sheet = study_size_sheet(view.study)
    return join([tag("h3", "How large a study needs to be"), sheet.html(view.live)])


def _calibration_curve(view: View) -> str:
    study, kind = view.study, view.settings.axis
    curve = view.later(smooth_curve_of, study, RAW)
    axes = curve_axes(curve) if curve and kind == "full" else diagram_axes(study.raw, kind)
    scores = study.given.cohort.everyone.pooled() if study.given.cohort else study.raw
    svg = smooth_diagram("calibration-curve", study.name, scores, curve, style_of(RAW), axes, LARGE)
    caption = (
        "The flexible calibration curve, a restricted cubic spline in the logit, with its "
        "pointwise 95% band. Bars show rows, on a square-root scale."
    )
    return figure(svg, caption)


def _validation(view: View) -> str:
    control = view.control
    threshold = control.text("risk_threshold", "Risk threshold", placeholder="from the costs")
    return join(
        [
            lead("The model as it is, before any repair, in the terms of a validation study."),
            view.controls(
                threshold if view.study.task is Task.BINARY else "",
                control.select("axis", "Axes", _AXES),
            ),
            side_by_side(
                view.panel(_validation_table),
                tag("div", view.panel(_calibration_curve), view.panel(_study_size)),
            ),
            view.disclosure("How the intervals were made", _interval_methods),
        ]
    )


def _decision_curve(view: View) -> str:
    study, settings = view.study_as(BinaryStudy), view.settings
    methods = tuple(method for method in study.methods if method in (RAW, *settings.methods))
    ends = probabilities_in(settings.risk_range, "risk_range")
    return benefit_figure("decision-curve", study, methods, ends, risk_threshold(study, settings))


def _decisions(view: View) -> str:
    if view.study.task is not Task.BINARY:
        return ""
    repairs = {method: label_of(method) for method in view.study.methods if method != RAW}
    controls = view.controls(
        view.control.text("risk_range", "Range of thresholds", placeholder="such as 5%, 35%"),
        view.control.checkboxes("methods", "Also after repair", repairs) if repairs else "",
    )
    return join([controls, view.panel(_decision_curve)])


def _forest(forest: Forest, place: int, live: bool) -> str:
    pooled = pooled_sheet(forest, place)
    plots = [figure(forest_figure(forest, key, place)) for key in POOLED if forest.centres]
    cut = f"The {MOST_ROWS} largest groups are drawn; the summary is of all."
    return join(
        [
            side_by_side(*plots),
            note(cut) if len(forest.centres) > MOST_ROWS else "",
            pooled.html(live) if pooled.rows else tag("p", pooled.summary),
        ]
    )


def _forest_plots(view: View) -> str:
    if (forests := view.later(forests_of, view.study)) is None:
        return COMPUTING
    return join(_forest(forest, place, view.live) for place, forest in enumerate(forests))


def _validation_by_group(view: View) -> str:
    if (forests := view.later(forests_of, view.study)) is None:
        return COMPUTING
    return join(groups_sheet(each, place).html(view.live) for place, each in enumerate(forests))


def _groups(view: View) -> str:
    if view.study.rows.groups is None:
        menu = view.column_menu("group", "Group column")
        hint = note("For forest plots, choose the column that names each row's centre or group.")
        return join([view.controls(menu), hint]) if menu else ""
    return join([view.panel(_forest_plots), view.disclosure("Each group", _validation_by_group)])


TABLE = Section("validation", "Validation", 10, _validation)
DECISIONS = Section("decision-curve", "Decision curve", 30, _decisions)
GROUPS = Section("across-groups", "Across groups", 40, _groups)
