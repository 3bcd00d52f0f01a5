"""What a user can say about a file, and the error that asks for it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, Literal, NamedTuple

_MOST_ANSWERS = 8


class Spec(NamedTuple):
    """One choice, from which its flag, its control and the reading of its column all follow."""

    label: str
    about: str
    # What stands for the value in a usage line. A switch has none.
    placeholder: str = ""
    # For a choice that names a column, what that holds.
    holds: Literal["scores", "labels", "identifiers", "amounts", "times"] | None = None
    # The column's key in `Rows.columns`, if it stays with the rows.
    role: str = ""
    options: tuple[str, ...] = ()


def _choice(default: Any, spec: Spec) -> Any:
    return field(default=default, metadata={"spec": spec})


def _column(label: str, about: str, holds: Any = "labels", role: str = "") -> Any:
    return _choice(None, Spec(label, about, "COL", holds, role))


def _text(label: str, about: str, placeholder: str, options: tuple[str, ...] = ()) -> Any:
    return _choice(None, Spec(label, about, placeholder, options=options))


def _switch(label: str, about: str) -> Any:
    return _choice(False, Spec(label, about))


_SCORES = Spec("Score columns", "the scores: a column for each model or class", "COL", "scores")
_CLASSES = Spec("Classes, in order", "each score column's class, if its name lacks it", "NAME")
_OUTCOMES = Spec("Outcomes by class", "a 0/1 outcome column for each class", "COL", "labels")
_MISSING = Spec("Missing-value codes", "values that mean missing, such as -999", "CODE")


@dataclass(frozen=True, kw_only=True)
class Choices:
    """How to read a table. None leaves a choice to the reader; "" turns an optional column off."""

    y_true: str | None = _column("Outcome column", "the outcome column")
    y_prob: tuple[str, ...] = _choice((), _SCORES)
    positive: str | None = _text("Positive label", "the outcome's positive label", "LABEL")
    predicted: str | None = _column(
        "Predicted label column", "the predicted label, of which the score is the confidence"
    )
    group: str | None = _column("Group column", "also judge each value by itself", role="group")
    time: str | None = _column("Time column", "when each prediction was made", "times", "time")
    cluster: str | None = _column(
        "Cluster column", "an identifier that related rows share", "identifiers", "cluster"
    )
    grade: str | None = _column("Grade column", "rating grades, to back-test", role="grade")
    cost_fp_column: str | None = _column(
        "False-positive cost column", "each row's cost of a false positive", "amounts", "cost_fp"
    )
    cost_fn_column: str | None = _column(
        "False-negative cost column", "each row's cost of a false negative", "amounts", "cost_fn"
    )
    split: str | None = _column("Split column", "tells rows to fit repairs on from rows to judge")
    calibration: str | None = _text(
        "Split value to fit on", "the split's value on rows to fit repairs on, or none", "VALUE"
    )
    weight: str | None = _column("Weight column", "sample weights", "amounts")
    positives: str | None = _column("Count of positives", "if pre-counted, positives", "amounts")
    rows: str | None = _column("Count of rows", "if pre-counted, rows", "amounts")
    id: str | None = _column("Key column", "joins a second file's outcomes", "identifiers")
    class_outcomes: tuple[str, ...] = _choice((), _OUTCOMES)
    classes: tuple[str, ...] = _choice((), _CLASSES)
    above: str | None = _text("Positive if above", "an outcome above this is positive", "NUMBER")
    blank: str | None = _text(
        "A blank outcome is", "what a blank outcome means", "KIND", ("negative", "missing")
    )
    date_order: str | None = _text(
        "Order in dates", "day first or month first", "ORDER", ("dmy", "mdy")
    )
    missing: tuple[str, ...] = _choice((), _MISSING)
    sheet: str | None = _text("Sheet", "the sheet of a workbook", "NAME")
    encoding: str | None = _text("Text encoding", "if not UTF-8, UTF-16 or Windows-1252", "NAME")
    percent: bool = _switch("Scores are percentages", "the scores run from 0 to 100")
    logits: bool = _switch("Scores are logits", "the scores are logits")
    skip_invalid: bool = _switch("Leave out invalid rows", "leave out invalid rows, and count them")
    weights_are_counts: bool = _switch("Weights count rows", "each weight is a number of rows")

    def __post_init__(self) -> None:
        for name, spec in SPECS.items():
            if spec.options and (value := getattr(self, name)) not in (None, *spec.options):
                raise ReadError(f"{spec.label} {' or '.join(spec.options)}, not {value!r}.", [name])

    def named(self) -> set[str]:
        """Every chosen column."""
        return {*self.y_prob, *self.class_outcomes, *self.columns().values()}

    def refuse(self, choices: Iterable[str], reason: str) -> None:
        """A choice that has no effect is an error."""
        if made := [name for name in choices if getattr(self, name)]:
            raise ReadError(f"The choice “{SPECS[made[0]].label}” has no effect: {reason}.", made)

    def columns(self) -> dict[str, str]:
        """The single chosen columns, by the choice that names each."""
        return {choice: name for choice in COLUMN_CHOICES if (name := getattr(self, choice))}


SPECS: dict[str, Spec] = {each.name: each.metadata["spec"] for each in fields(Choices)}
SEVERAL = tuple(each.name for each in fields(Choices) if each.default == ())
COLUMN_CHOICES = tuple(name for name, spec in SPECS.items() if spec.holds and name not in SEVERAL)


class Answer(NamedTuple):
    """One way to go on: what it means, the choices that it changes, and some values to judge by."""

    meaning: str
    changes: Mapping[str, Any]
    values: str = ""


class ReadError(ValueError):
    """A file that cannot be read as it stands.

    `fields` names the `Choices` that could resolve it, and `candidates` holds values for the first
    of them. Where the sensible `answers` are known, the likeliest is first. The message names no
    flag and no control: each door adds its own.
    """

    def __init__(
        self,
        message: str,
        fields: Iterable[str] = (),
        candidates: Iterable[str] = (),
        answers: Iterable[Answer] = (),
    ) -> None:
        super().__init__(message)
        self.fields = tuple(fields)
        self.candidates = tuple(candidates)
        self.answers = tuple(answers)


def question(message: str, answers: Sequence[Answer], *other_fields: str) -> ReadError:
    named = list(dict.fromkeys([*(f for answer in answers for f in answer.changes), *other_fields]))
    given = [answer.changes.get(named[0]) for answer in answers if named]
    values = (each for value in given for each in (value if isinstance(value, tuple) else [value]))
    candidates = dict.fromkeys(value for value in values if isinstance(value, str))
    return ReadError(message, named, candidates, answers[:_MOST_ANSWERS])
