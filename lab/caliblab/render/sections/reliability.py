"""Do events happen as often as the model says?"""

from caliblab import spelling
from caliblab.analysis.diagnosis import diagnosis_of
from caliblab.analysis.diagrams import (
    binned_of,
    corp_band_of,
    corp_curve_of,
    miscalibration_of,
    smooth_curve_of,
)
from caliblab.analysis.methods import DEFAULT_METHODS, label_of
from caliblab.analysis.study import Study
from caliblab.metrics.binned import ReliabilityTable
from caliblab.render.diagram import (
    bin_name,
    binned_diagram,
    corp_diagram,
    diagram_axes,
    smooth_diagram,
)
from caliblab.render.html import Html, details, join, note, table, tag
from caliblab.render.methods import method_name, style_of
from caliblab.render.view import Section, View

_TOP_LABEL = "The top label is a row's most probable class; an event is a row where it was right."
_CAPTIONS = {
    "binned": "Each dot is a bin, sized by its rows; below the diagonal, events are rarer than "
    "predicted. A calibrated model's dots stay in the grey band 95% of the time.",
    "corp": "The curve is the isotonic fit, which needs no bins. At each score, a calibrated "
    "model's curve stays in the grey band 95% of the time.",
    "smooth": "The curve is the observed rate under a Gaussian kernel at least as wide as the "
    "smooth ECE.",
}


def _diagram(view: View, study: Study, method: str) -> tuple[Html, str]:
    """A method's diagram, and the figure that sums it up."""
    settings, rows, style = view.settings, study.table(method), style_of(method)
    about = f"reliability-{method}", label_of(method), rows
    # Logit axes are shared, for comparison. Zoomed ones cannot be: a repair may shrink every score.
    beside = map(study.table, study.shown(settings.methods)) if settings.axis == "logit" else ()
    axes = diagram_axes(rows, settings.axis, *beside)
    if settings.diagram == "corp":
        band = view.later(corp_band_of, study, method)
        summary = f"MCB {spelling.score(miscalibration_of(study, method))}"
        svg = corp_diagram(*about, corp_curve_of(study, method), band, style, axes)
        return svg, summary + ("" if band else ", computing the band…")
    if settings.diagram == "smooth":
        curve = view.later(smooth_curve_of, study, method)
        error = spelling.score(diagnosis_of(study, method).smooth_ece) if curve else "computing…"
        return smooth_diagram(*about, curve, style, axes), f"Smooth ECE {error}"
    binned = binned_of(rows, settings.bins, settings.binning)
    ece, chance = map(spelling.score, (binned.reliability.ece, binned.ece_if_calibrated))
    return binned_diagram(*about[:2], binned, style, axes), f"ECE {ece}; by chance {chance}"


def _diagrams(view: View) -> str:
    study = view.study
    figures: list[str] = []
    for method in study.shown(view.settings.methods):
        svg, summary = _diagram(view, study, method)
        chosen = method == study.recommendation.method and not study.no_repair_reason
        badge: str = tag("span", "recommended", class_="badge") if chosen else ""
        title = tag("figcaption", method_name(method), badge, tag("small", summary))
        figures.append(tag("figure", title, svg))
    caption = f"{_CAPTIONS[view.settings.diagram]} Bars show rows, on a square-root scale."
    settings = view.settings
    if settings.diagram == "binned" and settings.binning == "uniform":
        binned = study.reliability(study.recommendation.method, settings.bins, "uniform")
        if settings.bins > 2 and binned.count.max() > 0.9 * binned.count.sum():
            caption += " One bin holds nearly all rows: try quantile binning with logit axes."
    return join([tag("div", *figures, class_="multiples"), note(caption)])


def _bins_of(tables: dict[str, ReliabilityTable]) -> Html:
    rows: list[tuple[str, ...]] = []
    for method, binned in tables.items():
        columns = binned.lower, binned.upper, binned.mean_probability, binned.observed_rate
        bins = zip(*(column.tolist() for column in (*columns, binned.count)), strict=True)
        for index, (lower, upper, mean, rate, count) in enumerate(bins):
            means = (spelling.score(value) if count else "empty" for value in (mean, rate))
            name = bin_name(lower, upper, index == 0)
            rows.append((label_of(method), name, *means, spelling.count(count)))
    header = "Method", "Bin", "Mean probability", "Observed rate", "Count"
    return table("Reliability table", header, rows, labels=2)


def _bin_table(view: View) -> str:
    settings = view.settings
    study = view.study
    methods = study.shown(settings.methods)
    return _bins_of({m: study.reliability(m, settings.bins, settings.binning) for m in methods})


def _layout(view: View) -> str:
    control = view.control
    kinds = {"binned": "Binned", "corp": "CORP (no bins)", "smooth": "Smooth"}
    axes = {"full": "0 to 1", "zoom": "Zoom to the scores", "logit": "Logit, for rare events"}
    others = {m: label_of(m) for m in view.study.methods if m not in DEFAULT_METHODS}
    return join(
        [
            note(_TOP_LABEL) if view.study.class_slices else "",
            view.panel(_diagrams),
            view.controls(
                control.select("diagram", "Diagram", kinds),
                control.select("axis", "Axes", axes),
                control.checkboxes("methods", "Always show", others) if others else "",
            ),
            details("Bin table", view.panel(_bin_table)),
        ]
    )


SECTION = Section("reliability", "Reliability", 20, _layout)
