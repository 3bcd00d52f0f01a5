"""index.html, with the default view already in it."""

import base64
import hashlib
import json
from pathlib import Path

from caliblab.render.document import document, stylesheet
from caliblab.render.html import Html, join, note, tag
from caliblab.web.limits import MAX_BYTES, TOO_LARGE
from caliblab.web.resources import artifacts_dir, site_dir
from caliblab.web.session import Session

_POLICY = (
    "default-src 'self'; script-src 'self' 'wasm-unsafe-eval' {script}; worker-src 'self' blob:; "
    "style-src {style}; base-uri 'none'; form-action 'none'; object-src 'none'"
)
# The one script that must work when the others fail to load.
_LOADER = """import(%s).catch(() => {
  const [text, retry] = ["status-text", "retry"].map((id) => document.getElementById(id));
  document.documentElement.dataset.state = "error";
  text.parentElement.className = "speaking failed";
  text.textContent = "Python could not start. The page's scripts failed to load.";
  Object.assign(retry, { hidden: false, onclick: () => location.reload() });
});"""
_TAGLINE = (
    "When your classifier says 80%, does it happen 80% of the time? Measure it, repair it, cost it."
)


def _allowed(inline: str) -> str:
    """The policy's source that lets exactly this inline text run."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(inline.encode()).digest()).decode()}'"


def _header() -> Html:
    button = tag("button", "Open your predictions", type="button", id="open", class_="primary")
    return tag("header", tag("h1", "caliblab"), tag("p", _TAGLINE), button)


def _dialog() -> Html:
    def field(key: str, label: str, element: str, **attributes: object) -> Html:
        control = tag(element, id=key, **attributes)
        return tag("div", tag("label", label, for_=key), control, class_="field")

    box = {"rows": 4, "placeholder": "outcome,probability\n1,0.82\n0,0.35", "required": True}
    return tag(
        "dialog",
        tag("h2", "Open your predictions", id="dialog-title"),
        tag(
            "p",
            "One row for each case: what happened, and the probability that your model gave it. "
            "Use rows that the model was not trained on. Nothing is uploaded.",
        ),
        field(
            "file",
            "Predictions file",
            "input",
            type="file",
            data_limit=MAX_BYTES,
            data_too_large=TOO_LARGE,
        ),
        note(
            "CSV or other delimited text (gzipped too), xlsx or JSON. "
            f"Up to {MAX_BYTES // 10**6} MB. You can also drop it on the page."
        ),
        tag(
            "details",
            tag("summary", "I have separate rows to fit repairs on"),
            field(
                "calibration-file", "Calibration rows, with the same columns", "input", type="file"
            ),
            note("Choose these first: the analysis starts as soon as it has the predictions."),
        ),
        tag(
            "form",
            field("pasted", "Or paste rows, with their header", "textarea", **box),
            tag(
                "div",
                tag("button", "Analyse pasted rows", id="use-pasted"),
                tag("button", "Close", formnovalidate=True),
                class_="downloads",
            ),
            method="dialog",
        ),
        aria_labelledby="dialog-title",
    )


def _status() -> Html:
    return tag(
        "div",
        tag("span", id="status-text", role="status"),
        tag("progress", id="progress", aria_label="Progress", hidden=True),
        tag("button", "Cancel", type="button", id="cancel", hidden=True),
        tag("button", "Retry", type="button", id="retry", hidden=True),
        id="status",
    )


def index_html(assets: str) -> str:
    """`assets` is the relative address of the folder that holds everything else."""
    session = Session((artifacts_dir() / "adult.json").read_text("utf-8"), blocking=True)
    shown = session.follow_link({})["fragments"]
    style = stylesheet() + Path(__file__).with_name("lab.css").read_text("utf-8")
    script = _LOADER % json.dumps(f"./{assets}main.js")
    modules = sorted(
        {path.name for path in site_dir().glob("*.js")} - {"worker.js", "runtime.js", "messages.js"}
    )
    head = [
        tag("meta", name="description", content=_TAGLINE),
        tag("link", rel="icon", href=f"{assets}icon.svg"),
        *(tag("link", rel="modulepreload", href=assets + module) for module in modules),
        tag("script", Html(script), type="module"),
        tag("style", Html(style)),
    ]
    without_script = tag(
        "noscript", note("The controls need JavaScript. This is the default view.")
    )
    notices = tag("a", "Licences of the software on this page", href=f"{assets}licenses.txt")
    body = tag(
        "div",
        _header(),
        tag("aside", shown["sidebar"], id="sidebar", aria_label="Settings"),
        tag(
            "main",
            without_script,
            tag("div", id="refusal"),
            tag("div", id="source"),
            tag("div", shown["results"], id="results"),
            id="main",
            tabindex=-1,
        ),
        tag("footer", "Computed in your browser, by Python and NumPy. ", notices, _status()),
        class_="lab",
    )
    return document(
        "caliblab: can you trust your classifier's probabilities?",
        _POLICY.format(style=_allowed(style), script=_allowed(script)),
        join(head),
        join([body, _dialog(), tag("div", id="tip", hidden=True, aria_hidden="true")]),
        data_state="loading",
    )
