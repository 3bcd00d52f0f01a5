"""The one reader behind the page and the commands: from a file to predictions."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from importlib.util import find_spec
from pathlib import Path
from typing import IO, Any

from caliblab.data.checks import quoted
from caliblab.data.predictions import AnyPredictions
from caliblab.data.roles import ROLES
from caliblab.io.columns.assembly import Assembly
from caliblab.io.columns.calibration_file import apart, joined
from caliblab.io.columns.choices import SPECS, Choices, ReadError
from caliblab.io.columns.label_file import LabelledTable
from caliblab.io.columns.scores import offering_counts
from caliblab.io.formats.delimited import DelimitedTable
from caliblab.io.formats.documents import ArtifactTable, open_json
from caliblab.io.formats.files import NPY_START, File, Progress
from caliblab.io.formats.tables import FileTable, Table
from caliblab.io.formats.vectors import with_vectors_unpacked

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

_OTHER_FORMATS: dict[bytes | tuple[bytes, ...], str] = {
    NPY_START: "a NumPy array, which the caliblab command reads beside a file of labels",
    b"\xd0\xcf\x11\xe0": "an old or locked Excel workbook: save it as xlsx, with no password",
    b"BZh9": "packed with bzip2: unpack it, or use gzip",
    b"\xfd7zXZ": "packed with xz: unpack it, or use gzip",
    b"\x28\xb5\x2f\xfd": "packed with zstd: unpack it, or use gzip",
    b"%PDF": "a PDF document: export the table behind it as CSV",
    (b"\x89PNG", b"\xff\xd8\xff", b"GIF8", b"RIFF", b"II*\0", b"MM\0*"): (
        "an image: export the table behind it as CSV"
    ),
    (b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05"): (
        "a pickle, which is never run: save the table as CSV or Parquet"
    ),
    b"ARROW1": "a Feather file: save it as CSV or Parquet",
    b"SQLite format": "a database: export the table as CSV",
}


@dataclass(frozen=True, eq=False)
class Reading:
    """Predictions, and the choices that gave them with all that the reader settled filled in."""

    predictions: AnyPredictions
    choices: Choices
    # Columns that may be meant as models and are not judged, each with the reason.
    passed_over: Mapping[str, str] = field(default_factory=dict)
    # The scores were worked out from a predicted label and its confidence: no column holds them.
    from_confidence: bool = False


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
    table = _table_of(file, progress, sheet, encoding)
    Choices(encoding=encoding).refuse(["encoding"] * (not table.encoding), "the file is not text")
    return with_vectors_unpacked(table)


def _table_of(
    file: File, progress: Progress | None, sheet: str | None, encoding: str | None
) -> FileTable:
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
    table: Table,
    choices: Choices | None = None,
    progress: Progress | None = None,
    *,
    labels: Table | None = None,
) -> Reading:
    """Read a table, settling what `choices` leaves open if that is plain. It can be read again.

    `labels` is a second table, which holds the outcomes.
    """
    choices = choices or Choices()
    same = choices.sheet in (None, table.sheet) and choices.encoding in (None, table.encoding)
    if not same and isinstance(table, FileTable):
        source, name = table.file.source, table.file.name
        table = open_table(source, name, progress, sheet=choices.sheet, encoding=choices.encoding)
    if isinstance(table, ArtifactTable):
        if labels:
            raise ReadError("An artifact holds its own outcomes, so it takes no second file.")
        return _read_artifact(table, choices)
    if labels:
        table = LabelledTable(table, labels, choices)
    try:
        assembly = Assembly(table, choices, progress)
        predictions = apart(assembly.predictions())
    except ReadError as error:
        if table.flaw:
            error.args = (f"{table.flaw} {error}",)
        elif "y_true" in error.fields and not (choices.y_true or choices.rows or labels):
            raise offering_counts(error, table, choices) from None
        raise
    settled = replace(assembly.choices, sheet=table.sheet)
    if isinstance(table, LabelledTable):
        settled = replace(settled, id=table.key)
    return Reading(predictions, settled, assembly.passed_over, assembly.from_confidence)


def _read_artifact(table: ArtifactTable, choices: Choices) -> Reading:
    choices.refuse([name for name in SPECS if name != "y_prob"], "an artifact has a fixed layout")
    whole = table.predictions
    scores = list(whole.scores.items())
    chosen = dict(scores[table.position(name, "y_prob")] for name in choices.y_prob)
    if chosen and whole.source.default_model not in chosen:
        whole = replace(whole, source=replace(whole.source, default_model=""))
    whole = replace(whole, scores=chosen or whole.scores)
    return Reading(whole, Choices(y_prob=tuple(whole.scores)))


def with_calibration_rows(
    reading: Reading,
    table: Table,
    progress: Progress | None = None,
    *,
    labels: Table | None = None,
) -> Reading:
    """Add a second file, with the same columns, as the rows on which repairs are fitted."""
    first = reading.choices
    # It need not hold the columns that only serve to judge.
    held = {*table.columns, *(labels.columns if labels else ())}
    optional = [name for name in ROLES if name != "id" or not labels]
    changes: dict[str, Any] = {name: "" for name in optional if not {*first.each(name)} & held}
    changes |= {"split": "", "calibration": None, "sheet": None, "encoding": None}
    changes |= {"weight": first.weight or "", "predicted": first.predicted or ""}
    changes |= {"date_order": None} if "time" in changes else {}
    choices = replace(first, **changes)
    try:
        second = read_predictions(table, choices, progress, labels=labels)
    except ReadError as error:
        message = f"In the calibration file {quoted(table.name)}: {error}"
        raise ReadError(message, error.fields, error.candidates, error.answers) from None
    return replace(reading, predictions=joined(reading.predictions, second.predictions))
