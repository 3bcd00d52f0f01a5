"""The form that shows how a file is read, and the `Choices` that it sends back."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from caliblab.io.columns.choices import COLUMN_CHOICES, SEVERAL, SPECS, Answer
from caliblab.io.reader import Choices, ReadError, Table
from caliblab.render.html import Html, join, table, tag

_USUAL = ("y_true", "positive", "group", "time", "cluster", "split", "y_prob")
# A choice belongs to the columns that it was made for.
_DEPENDS_ON = {
    "positive": ("y_true", "y_prob", "predicted"),
    "predicted": ("y_true", "y_prob"),
    "classes": ("y_true", "y_prob"),
    "above": ("y_true",),
    "blank": ("y_true",),
    "calibration": ("split",),
    "date_order": ("time",),
}
_PREVIEW_COLUMNS = 12
_FILTER_FROM = 20


def choices_from(form: Sequence[tuple[str, str]]) -> Choices:
    """The controls' values. The ticked answer counts unless a control was changed instead."""
    sent = dict(form)
    chosen = {name: _received(name, [v for key, v in form if key == name]) for name in SPECS}
    shown = chosen | _with_tuples(sent.get("shown", "{}"))
    changed = {name for name in SPECS if _differs(name, chosen[name], shown[name])}
    for name, columns in _DEPENDS_ON.items():
        if name not in changed and changed.intersection(columns):
            chosen[name] = getattr(Choices, name)
    if not changed:
        chosen = shown | _with_tuples(sent.get("answer", "{}"))
    return Choices(**chosen)


def _received(name: str, values: list[str]) -> Any:
    """In a menu of columns, "" leaves the choice to the reader, and "=name" makes it."""
    if not SPECS[name].placeholder:
        return bool(values)
    if name in SEVERAL and not SPECS[name].holds:
        return tuple(filter(None, map(str.strip, ";".join(values).split(";"))))
    if name in SEVERAL:
        return tuple(values)
    if SPECS[name].repeats and len(named := tuple(filter(None, (v[1:] for v in values)))) > 1:
        return named
    values = [value for value in values if value]
    return values[-1][name in COLUMN_CHOICES :] if any(values) else None


def _with_tuples(text: str) -> dict[str, Any]:
    return {name: tuple(v) if isinstance(v, list) else v for name, v in json.loads(text).items()}


def _differs(name: str, value: Any, other: Any) -> bool:
    """Ticked boxes come back in the file's order."""
    return bool(set(value) != set(other) if name == "y_prob" else value != other)


class _Controls:
    def __init__(self, prefix: str, choices: Choices, question: ReadError | None) -> None:
        self._prefix, self._choices = prefix, choices
        self.asked = question.fields if question and not question.answers else ()

    def of(self, name: str, columns: Sequence[str], sheets: Sequence[str]) -> Html:
        spec, value = SPECS[name], getattr(self._choices, name)
        if not spec.placeholder:
            box = tag("input", type="checkbox", name=name, checked=value)
            return tag("div", tag("label", box, spec.label), class_="field choices switch")
        if name in COLUMN_CHOICES:
            options = {"": "Automatic"} | ({} if name == "y_true" else {"=": "None"})
            options |= {f"={column}": column for column in columns}
            chosen = [f"={each}" for each in self._choices.each(name)]
            if spec.repeats and chosen:  # one more menu, for a further column
                return join(
                    [self._menu(name, options, v, at) for at, v in enumerate([*chosen, ""])]
                )
            return self._menu(name, options, "" if value is None else f"={value}")
        if spec.holds:
            return self._boxes(name, columns, value)
        if known := spec.options or (sheets if name == "sheet" else ()):
            return self._menu(name, {"": "Automatic"} | {each: each for each in known}, value or "")
        if name in SEVERAL:
            return self._field(name, "input", value="; ".join(value), placeholder="one; another")
        return self._field(name, "input", value=value or "")

    def _classes(self, name: str) -> str:
        return "field asked" if name in self.asked else "field"

    def _field(
        self, name: str, element: str, *options: str, at: int = 0, **attributes: str
    ) -> Html:
        key, kind = (
            f"{self._prefix}-{name}{at or ''}",
            {"type": "text"} if element == "input" else {},
        )
        control = tag(element, *options, id=key, name=name, **kind, **attributes)
        label = tag("label", f"{SPECS[name].label} {at + 1}" if at else SPECS[name].label, for_=key)
        return tag("div", label, control, class_=self._classes(name))

    def _menu(self, name: str, options: dict[str, str], chosen: str, at: int = 0) -> Html:
        items = (tag("option", text, value=v, selected=v == chosen) for v, text in options.items())
        return self._field(name, "select", *items, at=at)

    def _boxes(self, name: str, columns: Sequence[str], chosen: Sequence[str]) -> Html:
        parts = [tag("legend", SPECS[name].label)]
        if len(columns) > _FILTER_FROM:
            hint = "Filter the columns"
            parts.append(
                tag("input", type="search", data_filter=True, aria_label=hint, placeholder=hint)
            )
        ticked = set(chosen)
        for column in columns:
            box = tag("input", type="checkbox", name=name, value=column, checked=column in ticked)
            parts.append(tag("label", box, column))
        return tag("fieldset", *parts, class_=f"{self._classes(name)} choices")


def choices_form(
    which: str,
    file: Table | None,
    choices: Choices,
    question: ReadError | None,
    joined: Sequence[str] = (),
) -> Html:
    """`which` is "shown" for the analysed file, and "refused" for one that is waiting.

    `joined` has the columns of a second file, of outcomes.
    """
    builder = _Controls(which, choices, question)
    columns = list(dict.fromkeys([*(file.columns if file else ()), *joined]))
    idle = {"sheet": not (choices.sheet or (file and file.sheets))}
    controls = {
        name: builder.of(name, columns, file.sheets if file else ())
        for name in SPECS
        if not idle.get(name)
    }
    submit: list[str] = [tag("button", "Analyse", type="submit", class_="primary")]
    if question and question.answers:
        main = _answers(question.answers)
    else:
        first = [controls.pop(name) for name in builder.asked or _USUAL if name in controls]
        main = tag("div", *first, class_="controls")
    if question and "labels" in question.fields and not joined:
        submit += [
            " ",
            tag("button", "Add a file of outcomes", type="button", data_add_labels=True),
        ]
    more = tag("div", *controls.values(), class_="controls"), _preview(file)
    return tag(
        "form",
        main,
        tag("details", tag("summary", "More choices, and the first rows"), *more),
        tag("input", type="hidden", name="shown", value=json.dumps(asdict(choices))),
        tag("p", *submit),
        data_file=which,
    )


def _answers(answers: Sequence[Answer]) -> Html:
    """The likeliest is ticked."""
    options = (
        tag(
            "label",
            tag(
                "input",
                type="radio",
                name="answer",
                value=json.dumps(dict(each.changes)),
                checked=not at,
            ),
            " ",
            tag("strong", each.meaning),
            " ",
            tag("small", each.values),
        )
        for at, each in enumerate(answers)
    )
    return tag("fieldset", *options, class_="answers", aria_label="Possible answers")


def _preview(file: Table | None) -> str:
    if not (file and file.preview):
        return ""
    rows = ([cell[:40] for cell in row[:_PREVIEW_COLUMNS]] for row in file.preview)
    return table("First rows", list(file.columns[:_PREVIEW_COLUMNS]), rows, labels=0)
