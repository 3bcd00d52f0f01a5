"""The form that shows how a file is read, and the `Choices` that it sends back.

Its core is a table of the columns, each with a menu of roles. What the form sends is what it shows:
each doubt has its own answers, and picking one sets the controls that it is about
(`site/files.js`).
"""

import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from textwrap import shorten
from typing import Any

from caliblab.data.cells import TRUTH, label_key
from caliblab.data.roles import ROLES
from caliblab.data.scales import SCALES
from caliblab.io.columns.choices import SEVERAL, SHORT_FORMS, SPECS
from caliblab.io.columns.keys import LISTED
from caliblab.io.errors import Answer
from caliblab.io.formats.tables import unique_names
from caliblab.io.reader import Choices, ReadError, Table
from caliblab.render.html import Html, details, note, table, tag

# The choices that the table makes. The keys of a join have menus of their own.
_IN_TABLE = [name for name, spec in SPECS.items() if spec.holds and name != "id"]
_ROLE_OPTIONS = {
    "": "No role",
    "y_true": "Outcome",
    **{f"y_prob {name}": f"Model: {each.several}" for name, each in SCALES.items()},
    "features": "Feature",
    "class_outcomes": "One of the outcomes",
    **{name: role.label for name, role in ROLES.items() if name in _IN_TABLE},
}
_ROLE_OPTIONS |= {
    name: SPECS[name].label.removesuffix(" column")
    for name in _IN_TABLE
    if name not in (*_ROLE_OPTIONS, "y_prob")
}
_OTHER_CONTROLS = [name for name in SPECS if name not in (*_IN_TABLE, *SHORT_FORMS, "scale")]
# A choice belongs to the columns that it was made for.
_DEPENDS_ON = {
    "positive": ("y_true", "y_prob"),
    "predicted": ("y_prob",),
    "classes": ("y_true", "y_prob"),
    "above": ("y_true",),
    "blank": ("y_true",),
    "calibration": ("split",),
    "date_order": ("time",),
    "answers": ("y_true",),
    "id_also": ("id",),
    "horizon": ("follow_up",),
    "censored": ("follow_up", "y_true"),
    "censoring": ("follow_up",),
}
# What an answer that changes the outcome settles afresh, whether it names these or not.
_OF_THE_OUTCOME = ("y_true", "class_outcomes", "multilabel", "rows")
_WITH_THE_OUTCOME = ("y_true", "y_prob", "scale", "class_outcomes", "predicted", "cluster")
_FILTER_FROM = 20
_FIRST_VALUES = 44  # characters


def choices_from(form: Sequence[tuple[str, str]]) -> Choices:
    """What the form showed, as its controls were left, and then any `answer` from elsewhere."""
    sent = dict(form)
    first = shown = Choices(**_with_tuples(sent.get("shown", "{}")))
    picked = [_with_tuples(value) for key, value in form if key.startswith("doubt")]
    for changes in picked:
        shown = replace(shown, **changes)
    chosen = {name: _received(name, sent[name]) for name in _OTHER_CONTROLS if name in sent}
    if roles := [(key.partition(" ")[2], role) for key, role in form if key.startswith("role")]:
        chosen |= _from_table(roles, shown)
        chosen |= {name: name in sent for name in _OTHER_CONTROLS if not SPECS[name].placeholder}
    choices = replace(shown, **chosen)
    for name, columns in _DEPENDS_ON.items():
        ticked = [each for each in picked if name in each]
        # Which of two names is the event does not depend on the model. Which of 0 and 1 does.
        if name == "positive" and ticked and label_key(choices.positive or "") not in TRUTH:
            columns = ("y_true",)
        made = shown if any(each.keys() & columns for each in ticked) else first
        before = [(set(made.each(each)), set(choices.each(each))) for each in columns]
        replaced = any(old and not old & new for old, new in before)
        if replaced and getattr(choices, name) == getattr(made, name):
            choices = replace(choices, **{name: getattr(Choices, name)})
    for answer in (value for key, value in form if key == "answer"):
        choices = replace(choices, **_with_tuples(answer))
    return choices


def _from_table(roles: Sequence[tuple[str, str]], shown: Choices) -> dict[str, Any]:
    chosen: dict[str, Any] = {}
    for name in _IN_TABLE:
        columns = tuple(
            dict.fromkeys(column for column, role in roles if role.partition(" ")[0] == name)
        )
        before = shown.each(name)
        if name in SEVERAL or (columns and SPECS[name].repeats):
            chosen[name] = before if set(before) == set(columns) else columns
        elif columns:  # the shell keeps a role to one column
            chosen[name] = next((each for each in columns if each not in before), columns[0])
        elif before:  # taken away, and so not to be found again unasked
            chosen[name] = None if name == "y_true" else ""
    scale_of = {column: role.partition(" ")[2] for column, role in roles if " " in role}
    scales = tuple(scale_of[column] for column in chosen["y_prob"])
    chosen["scale"] = scales[0] if {*scales} - {"probability"} else None
    if len(set(scales)) > 1 or (scales and scales == shown.scale):  # each was vouched for
        chosen["scale"] = scales
    return chosen


def _received(name: str, value: str) -> Any:
    """In a menu of keys, "" leaves the choice to the reader, and "=name" makes it."""
    if name in SEVERAL:
        return tuple(filter(None, map(str.strip, value.split(";"))))
    if not value:
        return None
    return value[1:] if SPECS[name].placeholder == "COL" else value


def _with_tuples(text: str) -> dict[str, Any]:
    return {name: tuple(v) if isinstance(v, list) else v for name, v in json.loads(text).items()}


def _control_values(choices: Choices, columns: Sequence[str]) -> dict[str, str | bool]:
    """What each control shows, by its name. A column's second role is under "role2"."""
    roles: dict[str, list[str]] = {column: [] for column in columns}
    for name in _IN_TABLE:
        for column in filter(roles.__contains__, choices.each(name)):
            scale = choices.scale_of(column) or "probability"
            roles[column].append(f"y_prob {scale}" if name == "y_prob" else name)
    values: dict[str, str | bool] = {}
    for column, held in roles.items():
        values[f"role {column}"], values[f"role2 {column}"] = [*held, "", ""][:2]
    for name in _OTHER_CONTROLS:
        value = getattr(choices, name)
        if SPECS[name].placeholder == "COL" and isinstance(value, str):
            value = f"={value}"
        values[name] = "; ".join(value) if name in SEVERAL else "" if value is None else value
    return values


def choices_form(
    which: str,
    file: Table | None,
    labels: Table | None,
    choices: Choices,
    question: ReadError | None,
    unused: Collection[str] = (),
    outcomes_button: str = "",
) -> Html:
    """`which` is "shown" for the analysed file, and "refused" for one that is waiting.

    `labels` is a second file, of outcomes. The `unused` choices get no control.
    """
    answers = question.answers if question else ()
    best = replace(choices, **answers[0].changes) if answers else choices
    first_values = _first_values(file, labels, best)
    values = _control_values(best, list(first_values))
    menus = {
        "id": {"=": "None: pair the rows in order"} if labels else {},
        "labels_id": {},
        "sheet": {sheet: sheet for sheet in (file.sheets if file else ())},
    }
    for name, each in ("id", file), ("labels_id", labels):
        menus[name] |= {
            f"={column}": column for column in (each.columns if each and labels else ())
        }
    menus |= {
        name: {each: each for each in SPECS[name].options}
        for name in _OTHER_CONTROLS
        if SPECS[name].options
    }
    asked = question.fields if question else ()
    if answers:  # these set the controls, but for a horizon that only the user knows
        asked = tuple(name for name in asked if name == "horizon")
    controls = {
        name: _control(f"{which}-{name}", name, values[name], menus.get(name), name in asked)
        for name in _OTHER_CONTROLS
        if menus.get(name, True) and name not in unused
    }
    first = [
        controls.pop(name)
        for name in list(controls)
        if name in asked or (values[name] and not answers)
    ]
    parts = [
        _table(first_values, values) if first_values else "",
        tag("div", *first, class_="controls") if first else "",
    ]
    buttons = [tag("button", "Analyse", type="submit", class_="primary")]
    if outcomes_button:
        buttons.append(tag("button", outcomes_button, type="button", data_add_labels=True))
    return tag(
        "form",
        *(_doubts(question, choices, best, list(first_values)) if question and answers else ()),
        *(reversed(parts) if question else parts),  # what is asked for stands by the question
        details("More choices", tag("div", *controls.values(), class_="controls")),
        tag("input", type="hidden", name="shown", value=json.dumps(asdict(best))),
        tag("div", *buttons, class_="downloads"),
        data_file=which,
    )


def _first_values(file: Table | None, labels: Table | None, choices: Choices) -> dict[str, str]:
    """By the names that the columns have once the two files are joined."""
    keys = {choices.labels_id, *choices.id_also}
    if file and choices.id != "" and not choices.labels_id:  # any shared name may be the key
        keys.update(file.columns)
    names, texts = [], []
    for each in filter(None, (file, labels)):
        for name, *cells in zip(each.columns, *each.preview, strict=True):
            if each is labels and name in keys:
                continue
            text = ", ".join(cell[:12] or "(blank)" for cell in cells)
            names.append(name)
            texts.append(shorten(text, _FIRST_VALUES, placeholder=" …"))
    found = dict(zip(unique_names(names), texts, strict=True))
    if choices.y_true == LISTED:
        found[LISTED] = "1 if in the file of outcomes, else 0"
    return found


def _table(first_values: Mapping[str, str], values: Mapping[str, str | bool]) -> Html:
    def menus(column: str) -> Html:
        role, second = str(values[f"role {column}"]), str(values[f"role2 {column}"])
        found = [_menu(_ROLE_OPTIONS, role, name=f"role {column}", aria_label=f"Role of {column}")]
        if (
            role in (*ROLES, "features") or second
        ):  # one column may give both costs, or be a group and a grade
            more = {"": "No second role"} | {
                k: v for k, v in _ROLE_OPTIONS.items() if k in (*ROLES, "features", second) and k
            }
            found.append(
                _menu(more, second, name=f"role2 {column}", aria_label=f"Second role of {column}")
            )
        return tag("div", *found)

    rows = ([column, tag("small", text), menus(column)] for column, text in first_values.items())
    parts = [table("Columns", ["Column", "First values", "Role"], rows)]
    parts.append(note("Columns with no role are the features, unless you mark some as such."))
    if len(first_values) > _FILTER_FROM:
        hint = "Filter the columns"
        parts.insert(
            0, tag("input", type="search", data_filter=True, aria_label=hint, placeholder=hint)
        )
    single = [name for name in _IN_TABLE if name not in SEVERAL and not SPECS[name].repeats]
    return tag("div", *parts, class_="columns", data_single=" ".join(single))


def _menu(options: Mapping[str, str], chosen: str | bool, **attributes: str) -> Html:
    items = (tag("option", text, value=v, selected=v == chosen) for v, text in options.items())
    return tag("select", *items, class_=None if chosen else "idle", **attributes)


def _control(
    key: str, name: str, value: str | bool, options: Mapping[str, str] | None, asked: bool
) -> Html:
    label = SPECS[name].label
    if not SPECS[name].placeholder:
        box = tag("input", type="checkbox", name=name, checked=value)
        return tag("div", tag("label", box, label), class_="field choices switch")
    if options is None:
        hint = "one; another" if name in SEVERAL else None
        control = tag("input", type="text", id=key, name=name, value=value, placeholder=hint)
    else:
        control = _menu({"": "Automatic", **options}, value, id=key, name=name)
    return tag(
        "div", tag("label", label, for_=key), control, class_="field asked" if asked else "field"
    )


def _doubts(
    question: ReadError, before: Choices, best: Choices, columns: Sequence[str]
) -> Iterator[Html]:
    """A group of answers for each doubt, with the likeliest ticked."""
    doubts = question.doubts or [question]
    for at, doubt in enumerate(doubts):
        answers = doubt.answers
        kept = {name: getattr(best, name) for name in answers[0].changes}
        departures = [kept, *(_departure(each, answers[0], before) for each in answers[1:])]
        states = [_control_values(replace(best, **each), columns) for each in departures]
        differing = [name for name in states[0] if any(s[name] != states[0][name] for s in states)]
        parts = [tag("legend", str(doubt))] if len(doubts) > 1 else []
        for answer, changes, state in zip(answers, departures, states, strict=True):
            radio = tag(
                "input",
                type="radio",
                name=f"doubt {at}",
                value=json.dumps(changes),
                data_sets=json.dumps({name: state[name] for name in differing}),
                checked=answer is answers[0],
            )
            text = tag("span", answer.meaning, " ", tag("small", answer.values))
            parts.append(tag("label", radio, text))
        name = None if len(doubts) > 1 else "Possible answers"
        yield tag("fieldset", *parts, class_="answers", aria_label=name)
        before = replace(before, **answers[0].changes)


def _departure(answer: Answer, likeliest: Answer, before: Choices) -> dict[str, Any]:
    """The changes to the best reading that undo the likeliest answer, and give this one."""
    undone = [*likeliest.changes]
    if any(answer.changes.get(name) != likeliest.changes.get(name) for name in _OF_THE_OUTCOME):
        undone += _WITH_THE_OUTCOME
    return {name: getattr(before, name) for name in undone} | dict(answer.changes)
