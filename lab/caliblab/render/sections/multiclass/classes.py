"""Is each class's own probability right?"""

from collections.abc import Sequence

from caliblab import spelling
from caliblab.analysis.methods import RAW, label_of
from caliblab.analysis.multiclass.classes import ClassFinding, class_findings, class_named
from caliblab.analysis.multiclass.models import MulticlassAnalysis
from caliblab.metrics.binned import reliability_of
from caliblab.render.diagram import binned_diagram, diagram_axes
from caliblab.render.html import Html, details, join, lead, note, table, tag
from caliblab.render.methods import method_name, style_of
from caliblab.render.view import Section, View
from caliblab.uncertainty.interval import MIN_EVENTS

_DRAWN, _LISTED, _MOST_LISTED = 4, 12, 1_000
_HEADER = "Class", "Finding", "Adjusted test", "Rows", "Mean probability", "Observed rate"
_NOTE = (
    "Each class's raw probability is judged against the rest, over all rows. The tests allow for "
    f"the number of classes (Holm). A class is too small unless at least {MIN_EVENTS} rows of it "
    "were seen or predicted."
)


def _summary(findings: Sequence[ClassFinding]) -> str:
    small = sum(found.too_small for found in findings)
    faulty = sum(found.miscalibrated for found in findings)
    classes, worst = f"the {len(findings):,} classes", findings[0]
    if small == len(findings):
        return f"None of {classes} has enough rows to be judged alone."
    rest = f" Too small to judge: {small:,}." if small else ""
    if not faulty:
        return f"Tested one by one, no fault shows in any of {classes}.{rest}"
    share = "each" if faulty == len(findings) else f"{faulty:,}"
    return (
        f"Tested one by one, a fault shows in {share} of {classes}. The probabilities of "
        f"“{worst.name}” are furthest out: {worst.fault} on average.{rest}"
    )


def _finding(found: ClassFinding) -> str:
    if found.miscalibrated:
        return found.fault
    return "too small to judge" if found.too_small else "no fault found"


def _table(name: str, findings: Sequence[ClassFinding]) -> Html:
    rows = (
        (
            found.name,
            tag("strong" if found.miscalibrated else "span", _finding(found)),
            "–" if found.too_small else spelling.p_value(found.adjusted_p_value),
            spelling.count(found.rows),
            spelling.probability(found.mean_probability),
            spelling.probability(found.observed_rate),
        )
        for found in findings
    )
    return table(name, _HEADER, rows, labels=2)


def _diagram(view: View[MulticlassAnalysis], found: ClassFinding, method: str, title: str) -> Html:
    settings = view.settings
    rows = view.analysis.study().class_table(method, found.position)
    binned = reliability_of(rows, settings.bins, settings.binning)
    names = f"class-{found.position}-{found.name}-{method}", f"{found.name}, {label_of(method)}"
    svg = binned_diagram(*names, rows, binned, style_of(method), diagram_axes(rows, settings.axis))
    caption = tag("figcaption", title, tag("small", f"ECE {spelling.score(binned.ece)}"))
    return tag("figure", caption, svg)


def _worst_classes(view: View[MulticlassAnalysis]) -> str:
    worst = class_findings(view.analysis.study())[:_DRAWN]
    figures = (_diagram(view, one, RAW, tag("span", one.name, title=one.name)) for one in worst)
    return tag("div", *figures, class_="multiples")


def _one_class(view: View[MulticlassAnalysis]) -> str:
    study = view.analysis.study()
    try:
        found = class_named(study, view.settings.class_name)
    except ValueError:
        return note("There is no such class here: choose one from the menu.")
    figures = (_diagram(view, found, method, method_name(method)) for method in study.methods)
    about = tag("p", f"“{found.name}” against the rest, on held-out rows.")
    return join([about, tag("div", *figures, class_="multiples")])


def _layout(view: View[MulticlassAnalysis]) -> str:
    study = view.analysis.study()
    findings = class_findings(study)
    parts = [
        lead(_summary(findings)),
        view.panel(_worst_classes),
        _table("Classes, worst first", findings[:_LISTED]),
        note(_NOTE),
    ]
    if others := findings[_LISTED:_MOST_LISTED]:
        cut = f"These are the first {_MOST_LISTED:,} classes; the JSON report lists them all."
        listing = _table("The other classes", others)
        parts.append(
            details("The other classes", listing, note(cut) if findings[_MOST_LISTED:] else "")
        )
    menu = {"": "The worst"} | {name: name for name in study.classes if name}
    control = view.controls(view.control.select("class_name", "Class", menu))
    return join([*parts, tag("h3", "One class in detail"), control, view.panel(_one_class)])


SECTION = Section("classes", "Classes", 25, _layout)
