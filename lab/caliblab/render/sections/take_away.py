"""What a reader can leave with. The page's `web/downloads.py` makes the files."""

from caliblab.analysis.methods import RAW, label_of
from caliblab.analysis.recommend import shipped_method
from caliblab.render.controls import download_button
from caliblab.render.html import Html, join, lead, note, tag
from caliblab.render.view import Section, View

_CALIBRATOR = {"json": "JSON", "python": "Python", "javascript": "JavaScript", "sql": "SQL"}
_RESULTS = {"report": "Report (HTML)", "figures": "Figures (SVG)", "results": "Results (JSON)"}


def _row(title: str, kinds: dict[str, str], *others: str) -> Html:
    buttons = (download_button(label, kind) for kind, label in kinds.items())
    return tag(
        "div",
        tag("h3", title),
        *buttons,
        *others,
        class_="downloads",
        role="group",
        aria_label=title,
    )


def _shipped(view: View) -> str:
    study = view.study
    if study.no_repair_reason:
        return lead(study.no_repair_reason)
    method = shipped_method(study.recommendation, view.settings.ship)
    advice = "."
    if study.recommendation.method == RAW:
        advice = ", although the advice is to leave this model as it is."
    rows = "all rows" if view.analysis.predictions.calibration is None else "the calibration rows"
    forms = _CALIBRATOR if study.kind == "binary" else {"json": "JSON"}
    return join(
        [
            lead(f"The calibrator is the {label_of(method)} fit to {rows}{advice}"),
            _row("Calibrator", forms | {"recalibrated": "Recalibrated file"}),
        ]
    )


def _layout(view: View) -> str:
    if not view.live:
        return ""
    repairs = {method: label_of(method) for method in view.study.methods[1:]}
    return join(
        [
            view.controls(
                view.control.select("ship", "Repair to ship", {"": "The best one"} | repairs)
            ),
            view.panel(_shipped),
            _row("Results", _RESULTS, tag("button", "Copy link", type="button", id="copy-link")),
            note("Files are made on this machine. A link holds the settings, never your data."),
        ]
    )


SECTION = Section("take-away", "Take away", 80, _layout)
