"""Is the model right for every group?"""

from caliblab.analysis.diagrams import binned_of
from caliblab.analysis.groups import group_study, sliced_by
from caliblab.analysis.methods import RAW
from caliblab.render.diagram import binned_diagram, diagram_axes
from caliblab.render.html import details, join, lead, note, tag
from caliblab.render.methods import style_of
from caliblab.render.slices import slice_name, slice_table, tally
from caliblab.render.view import Section, View
from caliblab.uncertainty.interval import MIN_EVENTS

_DRAWN, _LISTED, _MOST_LISTED = 6, 12, 500
_NOTE = (
    "Scores are raw. The gap is the observed rate minus the mean probability. One 95% interval in "
    "twenty misses 0 by chance, so the findings rest on p-values adjusted for the number of groups "
    f"(Holm). A group is too small unless {MIN_EVENTS} rows of each class were seen or predicted."
)
_TOP_LABEL = "Groups are judged on the top label: an event is a row where it was right. "


def _worst_groups(view: View) -> str:
    study, bins = view.study, (view.settings.bins, view.settings.binning)
    worst, (groups, tables, _) = group_study(study, *bins, _LISTED), sliced_by(study, "group")
    assert worst is not None
    words = tally(groups, f"group of “{worst.column}”", f"groups of “{worst.column}”")
    if worst.standout:
        words += f" “{worst.standout.name}” stands out."
    elif groups[0].miscalibrated:
        words += " None is clearly worse than the whole."
    # Small multiples share their axes.
    axes, figures = diagram_axes(study.raw, view.settings.axis), []
    for group in groups[:_DRAWN]:
        if not group.too_small:
            about = f"group-{group.name}", group.name, binned_of(tables[group.name], *bins)
            caption = tag("figcaption", slice_name(group), tag("small", group.finding))
            figures.append(tag("figure", caption, binned_diagram(*about, style_of(RAW), axes)))
    return join(
        [
            lead(words),
            tag("div", *figures, class_="multiples") if figures else "",
            slice_table("Groups, worst first", worst.column, worst.groups),
            note(_TOP_LABEL if study.class_slices else "", _NOTE),
        ]
    )


def _other_groups(view: View) -> str:
    settings = view.settings
    found = view.later(group_study, view.study, settings.bins, settings.binning, _MOST_LISTED)
    if found is None:
        return note(tag("span", "computing…", class_="pending"))
    cut = f"These are the first {_MOST_LISTED} groups; the JSON report lists them all."
    listing = slice_table("The other groups", found.column, found.groups[_LISTED:])
    return join([listing, "" if len(found.groups) < _MOST_LISTED else note(cut)])


def _layout(view: View) -> str:
    groups = view.analysis.predictions.groups
    if groups is None:
        return ""
    worst = view.panel(_worst_groups)
    if len(groups.labels) <= _LISTED:
        return worst
    return join([worst, details("The other groups", view.panel(_other_groups))])


SECTION = Section("subgroups", "Subgroups", 40, _layout)
