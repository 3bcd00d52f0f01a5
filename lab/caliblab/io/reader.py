"""The one reader behind the page and the commands: from a file to predictions."""

from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path
from typing import IO

from caliblab.checks import quoted
from caliblab.io.columns.assembly import Assembly
from caliblab.io.columns.choices import Choices, ReadError
from caliblab.io.columns.joining import joined
from caliblab.io.columns.roles import resolve
from caliblab.io.formats.delimited import DelimitedTable
from caliblab.io.formats.documents import ArtifactTable, open_json
from caliblab.io.formats.files import NPY_START, File, Progress
from caliblab.io.formats.tables import FileTable, Table
from caliblab.predictions import MulticlassPredictions, Predictions

__all__ = [
    "Choices",
    "FileTable",
    "ReadError",
    "Reading",
    "Table",
    "open_table",
    "read_predictions",
    "with_calibration_rows",
]

_OTHER_FORMATS = {
    NPY_START: "a NumPy array, which the caliblab command reads beside a file of labels",
    b"\xd0\xcf\x11\xe0": "an old or locked Excel workbook: save it as xlsx, with no password",
    b"BZh9": "packed with bzip2: unpack it, or use gzip",
    b"\xfd7zXZ": "packed with xz: unpack it, or use gzip",
    b"\x28\xb5\x2f\xfd": "packed with zstd: unpack it, or use gzip",
}


@dataclass(frozen=True, eq=False)
class Reading:
    """Predictions, and the choices that gave them with all that the reader settled filled in."""

    predictions: Predictions | MulticlassPredictions
    choices: Choices
    # Chosen columns that turned out to hold no score, and so are not among the models.
    unscored: tuple[str, ...] = ()


def open_table(
    source: str | Path | IO[bytes],
    name: str | None = None,
    progress: Progress | None = None,
    *,
    sheet: str | None = None,
    encoding: str | None = None,
) -> FileTable:
    """A file's columns and first rows. Content decides the format. A stream must be seekable."""
    source = Path(source) if isinstance(source, str) else source
    file = File(source, name or (source.name if isinstance(source, Path) else "Your predictions"))
    if file.head.startswith(b"PK\x03\x04"):
        from caliblab.io.formats.workbook import WorkbookTable

        return WorkbookTable(file, sheet, progress)
    if sheet is not None:
        raise ReadError(f"{quoted(file.name)} is not a workbook, so it has no sheets.", ["sheet"])
    if file.head.startswith(b"PAR1"):
        if find_spec("pyarrow") is None:
            raise ReadError(
                "Parquet is read by the caliblab command, with its extra installed: "
                "pip install 'caliblab[parquet]'."
            )
        from caliblab.io.formats.parquet import ParquetTable

        return ParquetTable(file)
    for start, kind in _OTHER_FORMATS.items():
        if file.head.startswith(start):
            raise ReadError(f"{quoted(file.name)} is {kind}.")
    encoding = encoding or file.encoding()
    return open_json(file, encoding) or DelimitedTable(file, encoding)


def read_predictions(
    table: Table, choices: Choices | None = None, progress: Progress | None = None
) -> Reading:
    """Read a table, settling what `choices` leaves open if that is plain. It can be read again."""
    choices = choices or Choices()
    reopened = choices.sheet not in (None, table.sheet) or choices.encoding not in (
        None,
        table.encoding,
    )
    if reopened and isinstance(table, FileTable):
        source, name = table.file.source, table.file.name
        table = open_table(source, name, progress, sheet=choices.sheet, encoding=choices.encoding)
    if isinstance(table, ArtifactTable):
        scores = list(table.predictions.scores.items())
        chosen = dict(scores[table.position(name, "y_prob")] for name in choices.y_prob)
        whole = table.predictions
        if chosen and whole.source.default_model not in chosen:
            whole = replace(whole, source=replace(whole.source, default_model=""))
        whole = replace(whole, scores=chosen or whole.scores)
        return Reading(whole, Choices(y_prob=tuple(whole.scores)))
    assembly = Assembly(table, resolve(table, choices), progress)
    predictions = assembly.predictions()
    return Reading(
        predictions, replace(assembly.choices, sheet=table.sheet), tuple(assembly.unscored)
    )


def with_calibration_rows(
    reading: Reading, table: Table, progress: Progress | None = None
) -> Reading:
    """Add a second file, with the same columns, as the rows on which repairs are fitted."""
    choices = replace(reading.choices, split="", calibration=None, group="", sheet=None)
    choices = replace(choices, weight=choices.weight or "", predicted=choices.predicted or "")
    try:
        second = read_predictions(table, choices, progress)
    except ReadError as error:
        message = f"In the calibration file {quoted(table.name)}: {error}"
        raise ReadError(message, error.fields, error.candidates) from None
    return replace(reading, predictions=joined(reading.predictions, second.predictions))
