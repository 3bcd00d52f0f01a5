"""A reader's file on the page: reading it, saying what was chosen, and asking what is not plain."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from caliblab.io.formats.documents import ArtifactTable
from caliblab.io.reader import (
    FileTable,
    ReadError,
    Reading,
    open_table,
    read_predictions,
    with_calibration_rows,
)
from caliblab.predictions import AnyPredictions
from caliblab.render.html import Html, details, join, note, tag
from caliblab.web.choices_form import choices_form, choices_from
from caliblab.web.limits import MAX_SCORES, TOO_LARGE


class Upload:
    """The shell puts the predictions in `folder` as "0", and any calibration file as "1"."""

    reading: Reading

    def __init__(self, folder: Path, names: list[str], form: list[tuple[str, str]]) -> None:
        self._folder, self.names = folder, names
        self._choices = choices_from(form)
        self.table: FileTable | None = None

    def read(self, progress: Callable[[str, float], None]) -> AnyPredictions:
        report, choices = partial(progress, f"Reading {self.names[0]}"), self._choices
        opened = {"sheet": choices.sheet, "encoding": choices.encoding}
        self.table = open_table(self._folder / "0", self.names[0], report, **opened)
        self.table.most_numbers = MAX_SCORES
        self.reading = read_predictions(self.table, choices, report)
        self._choices = self.reading.choices
        if len(self.names) > 1:
            second = open_table(self._folder / "1", self.names[1], report)
            second.most_numbers = MAX_SCORES
            self.reading = with_calibration_rows(self.reading, second, report)
        return self.reading.predictions

    def summary(self) -> Html:
        assert self.table is not None
        source = self.reading.predictions.source
        told = tag("p", tag("strong", source.title), " · ", " ".join(source.notes))
        if isinstance(self.table, ArtifactTable):
            return tag("div", told, class_="card")
        form = choices_form("shown", self.table, self._choices, None)
        change = details("Change how the file is read, or split it into groups", form)
        return tag("div", told, change, class_="card")

    def refusal(self, error: ValueError | MemoryError) -> Html:
        question = error if isinstance(error, ReadError) and error.fields else None
        outcome = "needs a choice." if question else "was not analysed."
        title = tag("strong", f"{self.names[0]} {outcome}")
        reason = TOO_LARGE if isinstance(error, MemoryError) else str(error)
        parts = [tag("p", title, " ", reason, role="alert")]
        if question or self.table:
            parts.append(choices_form("refused", self.table, self._choices, question))
        standing = note("The results below are still those of the earlier data.")
        return tag("div", join(parts), standing, class_="card refused")
