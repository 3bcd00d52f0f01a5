"""Is the model right for every group?"""

import math

from caliblab import spelling
from caliblab.analysis.binary.models import Analysis
from caliblab.analysis.groups import Group, GroupStudy, direction_of, group_study, ranking_of
from caliblab.metrics.binned import reliability_of
from caliblab.render import cells
from caliblab.render.diagram import binned_diagram, diagram_axes
from caliblab.render.html import Html, details, join, lead, note, table, tag
from caliblab.render.methods import style_of
from caliblab.render.view import Section, View
from caliblab.uncertainty.interval import MIN_EVENTS

_DRAWN, _LISTED, _MOST_LISTED = 6, 12, 500
_HEADER = "Finding", "Rows", "Events", "Mean probability", "Observed rate", "Gap", "ECE"
_NOTE = (
    "Scores are raw. The gap is the observed rate minus the mean probability. One 95% interval in "
    "twenty misses 0 by chance, so the findings rest on p-values adjusted for the number of groups "
    f"(Holm). A group is too small unless {MIN_EVENTS} rows of each class were seen or predicted."
)


def _summary(study: GroupStudy) -> str:
    small = sum(group.too_small for group in study.groups)
    faulty = sum(group.miscalibrated for group in study.groups)
    tested = len(study.groups) - small
    if not tested:
        return f"No group of “{study.column}” is large enough to judge."
    share = "all" if faulty == tested else f"{faulty:,} of the" if faulty else "any of the"
    where = "the one group" if tested == 1 else f"{share} {tested:,} groups"
    where += f" of “{study.column}”"
    if small:
        where += f" that can be judged ({small:,} more {'is' if small == 1 else 'are'} too small)"
    if not faulty:
        return f"There is no evidence of miscalibration in {where}."
    if study.standout is None:
        return f"The model is miscalibrated in {where}. None is clearly worse than the whole."
    return f"The model is miscalibrated in {where}. “{study.standout.name}” stands out."


def _name(group: Group) -> Html:
    return tag("span", group.name, class_="group", title=group.name)


def _finding(group: Group) -> str:
    if group.too_small:
        return "too small to judge"
    if not group.miscalibrated:
        return "no fault found"
    return f"{direction_of(group)} by {spelling.points(group.size)} points"


def _row(group: Group) -> list[str]:
    test = "" if group.too_small else tag("small", spelling.p_value(group.adjusted_p_value))
    chance = tag("small", f"by chance {spelling.score(group.chance_ece)}")
    return [
        _name(group),
        join([tag("strong" if group.miscalibrated else "span", _finding(group)), test]),
        spelling.count(group.rows),
        spelling.count(group.events),
        spelling.score(group.mean_probability),
        spelling.score(group.observed_rate),
        cells.with_interval(cells.delta(group.gap.estimate, better=0), group.gap),
        "–" if math.isnan(group.ece) else join([spelling.score(group.ece), chance]),
    ]


def _table(name: str, study: GroupStudy, start: int = 0) -> Html:
    return table(name, (study.column, *_HEADER), map(_row, study.groups[start:]), labels=2)


def _worst_groups(view: View[Analysis]) -> str:
    settings, analysis = view.settings, view.analysis
    bins = settings.bins, settings.binning
    ranking = ranking_of(analysis, analysis.study(settings.model).name)
    worst = group_study(analysis, settings.model, *bins, _LISTED)
    assert ranking is not None
    assert worst is not None
    # Small multiples share their axes.
    axes = diagram_axes(analysis.study(settings.model).raw, settings.axis)
    figures = []
    for group in worst.groups[:_DRAWN]:
        if not group.too_small:
            rows = ranking.tables[group.name]
            about = f"group-{group.name}", group.name, rows, reliability_of(rows, *bins)
            caption = tag("figcaption", _name(group), tag("small", _finding(group)))
            figures.append(tag("figure", caption, binned_diagram(*about, style_of("raw"), axes)))
    return join(
        [
            lead(_summary(ranking.study)),
            tag("div", *figures, class_="multiples") if figures else "",
            _table("Groups, worst first", worst),
            note(_NOTE),
        ]
    )


def _other_groups(view: View[Analysis]) -> str:
    settings = view.settings
    options = settings.model, settings.bins, settings.binning, _MOST_LISTED
    study = view.later(group_study, view.analysis, *options)
    if study is None:
        return note(tag("span", "computing…", class_="pending"))
    cut = f"These are the first {_MOST_LISTED} groups; the JSON report lists them all."
    whole = len(study.groups) < _MOST_LISTED
    return join([_table("The other groups", study, _LISTED), "" if whole else note(cut)])


def _layout(view: View[Analysis]) -> str:
    groups = view.analysis.predictions.groups
    if groups is None:
        return ""
    worst = view.panel(_worst_groups)
    if len(groups.labels) <= _LISTED:
        return worst
    return join([worst, details("The other groups", view.panel(_other_groups))])


SECTION = Section("subgroups", "Subgroups", 40, _layout)
