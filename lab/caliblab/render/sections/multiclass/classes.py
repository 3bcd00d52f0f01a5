"""Is each class's own probability right?"""

from caliblab.analysis.diagrams import binned_of
from caliblab.analysis.findings import findings_of
from caliblab.analysis.findings.finding import Finding, Kind
from caliblab.analysis.methods import RAW, label_of
from caliblab.analysis.multiclass.study import MatrixStudy
from caliblab.data import spelling
from caliblab.render.diagram import binned_diagram, diagram_axes
from caliblab.render.html import Html, details, join, lead, note, tag
from caliblab.render.methods import method_name, style_of
from caliblab.render.slices import slice_name, slice_table, tally
from caliblab.render.view import Section, View
from caliblab.variance.sample_size import MIN_EVENTS

_DRAWN, _LISTED, _MOST_LISTED = 4, 12, 1_000
_NOTE = (
    "Each class's raw probability is judged against the rest, over all rows. The tests allow for "
    f"how many classes there are. If a class has fewer than {MIN_EVENTS} rows, and fewer were "
    "predicted, only its number of rows is tested."
)


def _findings(view: View) -> tuple[Finding, ...]:
    return findings_of(view.study).about(Kind.CLASS)


def _diagram(view: View, found: Finding, method: str, title: str) -> Html:
    settings = view.settings
    rows = view.study_as(MatrixStudy).class_table(method, found.position)
    binned = binned_of(rows, settings.bins, settings.binning)
    names = f"class-{found.position}-{found.name}-{method}", f"{found.name}, {label_of(method)}"
    svg = binned_diagram(*names, binned, style_of(method), diagram_axes(rows, settings.axis))
    caption = tag(
        "figcaption", title, tag("small", f"ECE {spelling.score(binned.reliability.ece)}")
    )
    return tag("figure", caption, svg)


def _worst_classes(view: View) -> str:
    worst = _findings(view)[:_DRAWN]
    figures = (_diagram(view, one, RAW, slice_name(one)) for one in worst)
    return tag("div", *figures, class_="multiples")


def _one_class(view: View) -> str:
    study = view.study_as(MatrixStudy)
    found = next(one for one in _findings(view) if view.settings.class_name in ("", one.name))
    figures = (_diagram(view, found, method, method_name(method)) for method in study.methods)
    about = tag("p", f"“{found.name}” against the rest, on held-out rows.")
    return join([about, tag("div", *figures, class_="multiples")])


def _layout(view: View) -> str:
    study = view.study_as(MatrixStudy)
    findings = _findings(view)
    parts = [
        lead(tally(findings, "class", "classes")),
        view.panel(_worst_classes),
        slice_table("Classes, worst first", "Class", findings[:_LISTED], ece=False),
        note(_NOTE),
    ]
    if others := findings[_LISTED:_MOST_LISTED]:
        cut = f"These are the first {_MOST_LISTED:,} classes; the JSON report lists them all."
        listing = slice_table("The other classes", "Class", others, ece=False)
        parts.append(
            details("The other classes", listing, note(cut) if findings[_MOST_LISTED:] else "")
        )
    menu = {"": "The worst"} | {name: name for name in study.classes if name}
    control = view.controls(view.control.select("class_name", "Class", menu))
    return join([*parts, tag("h3", "One class in detail"), control, view.panel(_one_class)])


SECTION = Section("classes", "Classes", 25, _layout)
