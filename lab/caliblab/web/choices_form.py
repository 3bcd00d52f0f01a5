"""The form that shows how a file is read, and the `Choices` that it sends back."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from caliblab.io.columns.choices import COLUMN_CHOICES, SEVERAL, SPECS
from caliblab.io.reader import Choices, ReadError, Table
from caliblab.render.html import Html, table, tag

_SWITCHES = [name for name, spec in SPECS.items() if not spec.placeholder]
_TEXTS = [name for name in SPECS if name not in (*COLUMN_CHOICES, *SEVERAL, *_SWITCHES)]
# A label belongs to the column that it was chosen for.
_DEPENDS_ON = {"positive": "y_true", "calibration": "split"}
_PREVIEW_COLUMNS = 12


def choices_from(form: Sequence[tuple[str, str]]) -> Choices:
    """In a menu of columns, "" leaves the choice to the reader, and "=name" makes it."""
    sent = dict(form)
    chosen: dict[str, Any] = {name: sent[name][1:] for name in COLUMN_CHOICES if sent.get(name)}
    chosen |= {name: sent[name] for name in _TEXTS if sent.get(name)}
    chosen |= {name: name in sent for name in _SWITCHES}
    for label, column in _DEPENDS_ON.items():
        untouched = sent.get(label) == sent.get(f"was_{label}")
        if untouched and sent.get(column) != sent.get(f"was_{column}"):
            chosen.pop(label, None)
    scores = tuple(value for name, value in form if name == "y_prob")
    return Choices(y_prob=scores, missing=tuple(sent.get("missing", "").split()), **chosen)


class _Fields:
    def __init__(self, prefix: str, choices: Choices, question: ReadError | None) -> None:
        self._prefix, self._choices = prefix, choices
        self.asked = question.fields if question else ()
        self._candidates = question.candidates if question else ()

    def value(self, name: str) -> str:
        value = getattr(self._choices, name)
        if name in COLUMN_CHOICES:
            return "" if value is None else f"={value}"
        return " ".join(value) if name == "missing" else value or ""

    def _classes(self, name: str) -> str:
        return "field asked" if name in self.asked else "field"

    def _labelled(self, name: str, element: str, *options: str, **attributes: str) -> Html:
        key = f"{self._prefix}-{name}"
        control = tag(element, *options, id=key, name=name, **attributes)
        return tag(
            "div", tag("label", SPECS[name].label, for_=key), control, class_=self._classes(name)
        )

    def menu(self, name: str, options: dict[str, str]) -> Html:
        chosen = self.value(name)
        items = (
            tag("option", text, value=key, selected=key == chosen) for key, text in options.items()
        )
        return self._labelled(name, "select", *items)

    def column(self, name: str, columns: Sequence[str]) -> Html:
        """A menu of columns, which the likely ones lead if this is the question."""
        likely = self._candidates if self.asked[:1] == (name,) else ()
        options = {"": "Choose…" if likely else "Automatic"}
        options |= {f"={column}": column for column in likely if column in columns}
        options |= {} if name == "y_true" else {"=": "None"}
        return self.menu(name, options | {f"={each}": each for each in columns})

    def text(self, name: str, candidates: Sequence[str] = ()) -> Html:
        if self.asked[:1] == (name,) and name != "missing":
            candidates = self._candidates
        if candidates:
            return self.menu(name, {"": "Choose…"} | {each: each for each in candidates})
        return self._labelled(name, "input", type="text", value=self.value(name))

    def switch(self, name: str) -> Html:
        box = tag("input", type="checkbox", name=name, checked=getattr(self._choices, name))
        return tag("div", tag("label", box, SPECS[name].label), class_="field choices switch")

    def scores(self, columns: Sequence[str]) -> Html:
        chosen = self._choices.y_prob
        box = partial(tag, "input", type="checkbox", name="y_prob")
        boxes = (tag("label", box(value=each, checked=each in chosen), each) for each in columns)
        classes = f"{self._classes('y_prob')} choices"
        return tag("fieldset", tag("legend", SPECS["y_prob"].label), *boxes, class_=classes)


def choices_form(
    which: str, file: Table | None, choices: Choices, question: ReadError | None
) -> Html:
    """`which` is "shown" for the analysed file, and "refused" for one that is waiting."""
    fields, columns = _Fields(which, choices, question), file.columns if file else ()
    controls = {"y_prob": fields.scores(columns)}
    controls |= {name: fields.column(name, columns) for name in COLUMN_CHOICES}
    for name in (*_TEXTS, "missing"):
        controls[name] = fields.text(name, file.sheets if file and name == "sheet" else ())
    controls |= {name: fields.switch(name) for name in _SWITCHES}
    first = fields.asked or ("y_true", "positive", "group", "split", "weight", "y_prob")
    main = [controls.pop(name) for name in first if name in controls]
    before = (
        tag("input", type="hidden", name=f"was_{name}", value=fields.value(name))
        for pair in _DEPENDS_ON.items()
        for name in pair
    )
    more = tag("div", *controls.values(), class_="controls"), _preview(file)
    return tag(
        "form",
        tag("div", *main, class_="controls"),
        tag("details", tag("summary", "More choices, and the first rows"), *more),
        *before,
        tag("p", tag("button", "Analyse", type="submit", class_="primary")),
        data_file=which,
    )


def _preview(file: Table | None) -> str:
    if not (file and file.preview):
        return ""
    rows = ([cell[:40] for cell in row[:_PREVIEW_COLUMNS]] for row in file.preview)
    return table(
        "First rows",
        [name or "(no name)" for name in file.columns[:_PREVIEW_COLUMNS]],
        rows,
        labels=0,
    )
