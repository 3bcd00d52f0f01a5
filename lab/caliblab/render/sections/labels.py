"""Which of many labels have probabilities that are off?"""

import math

from caliblab.analysis.diagrams import binned_of
from caliblab.analysis.labels import Label, Labels, labels_work
from caliblab.analysis.methods import RAW
from caliblab.data import spelling
from caliblab.render import cells
from caliblab.render.controls import set_button
from caliblab.render.diagram import binned_diagram, diagram_axes
from caliblab.render.html import Html, details, join, lead, note, table, tag
from caliblab.render.methods import style_of
from caliblab.render.sheet import COMPUTING
from caliblab.render.slices import slice_name, tally
from caliblab.render.view import Section, View
from caliblab.variance.sample_size import MIN_EVENTS

_DRAWN, _LISTED, _MOST_LISTED = 4, 12, 1_000
_HEADER = "Label", "Finding", "Events", "Mean probability", "Observed rate", "Brier", "AUC"
_NOTE = (
    "Each label is judged against its own outcome, and the tests allow for how many labels there "
    f"are. A label with fewer than {MIN_EVENTS} events, seen or predicted, has only their count "
    "tested."
)


def _found(view: View) -> Labels | None:
    return view.later(labels_work, view.analysis)


def _diagram(view: View, one: Label) -> Html:
    settings, rows = view.settings, view.analysis.study(one.name).raw
    binned = binned_of(rows, settings.bins, settings.binning)
    name = f"label-{view.analysis.names.index(one.name)}-{one.name}"
    svg = binned_diagram(name, one.name, binned, style_of(RAW), diagram_axes(rows, settings.axis))
    return tag("figure", tag("figcaption", slice_name(one.finding)), svg)


def _row(view: View, one: Label) -> list[str]:
    whole, worst = one.finding, one.worst
    test = spelling.p_value(worst.adjusted_p_value) if worst.miscalibrated else ""
    under = tag("small", test if worst.kind is whole.kind else worst.where.partition("”, ")[2])
    auc = one.raw.auc
    return [
        set_button(one.name, "overview", model=one.name) if view.live else slice_name(whole),
        join([tag("strong" if worst.miscalibrated else "span", worst.finding), under]),
        spelling.count(whole.events),
        *map(spelling.probability, (whole.mean_probability, whole.observed_rate, one.raw.brier)),
        cells.undefined("one outcome") if math.isnan(auc) else spelling.score(auc),
    ]


def _listing(view: View, name: str, labels: tuple[Label, ...]) -> Html:
    listing = table(name, _HEADER, (_row(view, one) for one in labels), labels=2)
    return tag("div", listing, class_="labels")


def _labels_tally(view: View) -> str:
    if (found := _found(view)) is None:
        return COMPUTING
    return lead(tally([one.worst for one in found.labels], "label", "labels"))


def _worst_labels(view: View) -> str:
    if (found := _found(view)) is None:
        return ""
    figures = (_diagram(view, one) for one in found.labels[:_DRAWN])
    return tag("div", *figures, class_="multiples")


def _labels_table(view: View) -> str:
    if (found := _found(view)) is None:
        return ""
    parts = [_listing(view, "Labels, worst first", found.labels[:_LISTED])]
    if others := found.labels[_LISTED:_MOST_LISTED]:
        cut = f"These are the first {_MOST_LISTED:,} labels; the JSON report lists them all."
        rest = note(cut) if found.labels[_MOST_LISTED:] else ""
        parts.append(details("The other labels", _listing(view, "The other labels", others), rest))
    return join(parts)


def _layout(view: View) -> str:
    panels = map(view.panel, (_labels_tally, _worst_labels, _labels_table))
    return join([*panels, note(_NOTE, " Choose a label to see it in full." if view.live else "")])


SECTION = Section("labels", "Labels", 25, _layout)
