"""A reader's file on the page: reading it, saying what was chosen, and asking what is not plain."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from caliblab.data.predictions import AnyPredictions
from caliblab.io.columns.choices import SPECS, Choices
from caliblab.io.columns.keys import LISTED
from caliblab.io.columns.label_file import LabelledTable
from caliblab.io.formats.documents import ArtifactTable
from caliblab.io.formats.files import Progress
from caliblab.io.formats.tables import unique_names
from caliblab.io.reader import (
    FileTable,
    ReadError,
    Reading,
    open_table,
    read_predictions,
    with_calibration_rows,
)
from caliblab.render.html import Html, details, join, note, tag
from caliblab.web.choices_form import choices_form, choices_from
from caliblab.web.limits import MAX_SCORES, TOO_LARGE

# The choices that are about a further file, and its place among the files.
_OF_FILE = {"calibration_scale": 1, "id_also": 2}


def _wants_outcomes(question: ReadError) -> bool:
    return "labels" in question.fields or ("y_true" in question.fields and not question.answers)


def _for_columns(choices: Choices, columns: list[str]) -> Choices:
    """Less those that name a column of another sheet, or of an earlier file of outcomes."""
    known = {LISTED, *unique_names(columns)}
    named = [name for name, spec in SPECS.items() if spec.placeholder == "COL"]
    stale = [name for name in named if not known.issuperset(choices.each(name))]
    return replace(choices, **{name: getattr(Choices, name) for name in stale})


class Upload:
    """The shell puts the files in `folder`: predictions as "0", and where `names` has a name for
    them, calibration rows as "1" and outcomes as "2".
    """

    reading: Reading

    def __init__(self, folder: Path, names: list[str], form: list[tuple[str, str]]) -> None:
        self._folder, self.names = folder, names
        self._choices = choices_from(form)
        self.table: FileTable | None = None
        self._labels: FileTable | None = None

    def read(self, progress: Callable[[str, float], None]) -> AnyPredictions:
        report, choices = partial(progress, f"Reading {self.names[0]}"), self._choices
        self.table = self._open(0, report, choices.sheet)
        assert self.table is not None
        self._labels = self._open(2, report)
        columns = [*self.table.columns, *(self._labels.columns if self._labels else ())]
        self._choices = choices = _for_columns(choices, columns)
        self.reading = read_predictions(self.table, choices, report, labels=self._labels)
        self._choices = self.reading.choices
        if second := self._open(1, report):
            self.reading = with_calibration_rows(self.reading, second, report, labels=self._labels)
        return self.reading.predictions

    def _has(self, at: int) -> bool:
        return any(self.names[at : at + 1])

    def _open(self, at: int, report: Progress, sheet: str | None = None) -> FileTable | None:
        if not self._has(at):
            return None
        path, encoding = self._folder / str(at), self._choices.encoding
        table = open_table(path, self.names[at], report, sheet=sheet, encoding=encoding)
        table.most_numbers = MAX_SCORES
        return table

    def _form(self, which: str, question: ReadError | None) -> Html:
        unused = [name for name, at in _OF_FILE.items() if not self._has(at)]
        button = "Add a file of outcomes" if question and _wants_outcomes(question) else ""
        if which == "refused" and self._has(2):  # it may be that very file that cannot be read
            button = "Use another file of outcomes"
        form = which, self.table, self._labels, self._choices, question
        return choices_form(*form, unused, button if self.table else "")

    def to_rewrite(self, model: str | None) -> tuple[FileTable, Choices]:
        """The table and the choices with which to add one model's, or all classes', new column."""
        assert self.table is not None
        table, choices = self.table, self.reading.choices
        if model:
            choices = replace(choices, y_prob=(model,), scale=choices.scale_of(model))
        group = choices.role_columns().get("group")
        if self._labels and group and group not in table.columns:
            table = LabelledTable(table, self._labels, choices)
        return table, replace(choices, group=group)

    def summary(self) -> Html:
        assert self.table is not None
        source = self.reading.predictions.source
        told = tag("p", tag("strong", source.title), " · ", " ".join(source.notes))
        if isinstance(self.table, ArtifactTable):
            return tag("div", told, class_="card")
        form = self._form("shown", None)
        change = details("Change how the file is read, or split it into groups", form)
        return tag("div", told, change, class_="card")

    def refusal(self, error: ValueError | MemoryError) -> Html:
        question = error if isinstance(error, ReadError) and error.fields else None
        outcome = "needs a choice." if question else "was not analysed."
        reason = TOO_LARGE if isinstance(error, MemoryError) else str(error)
        if question and len(question.doubts) > 1:  # each stands above its own answers
            outcome = f"needs {len(question.doubts)} choices."
            reason = reason.removesuffix(" ".join(map(str, question.doubts)))
        title = tag("strong", f"{self.names[0]} {outcome}")
        parts = [tag("p", title, " ", reason, role="alert")]
        if question or self.table:
            parts.append(self._form("refused", question))
        standing = note("The results below are still those of the earlier data.")
        return tag("div", join(parts), standing, class_="card refused")
