"""The flags, progress bars and error hints of every command that reads a user's file."""

import argparse
import shutil
import sys
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from caliblab.checks import quoted
from caliblab.io.columns.choices import SEVERAL, SPECS, Choices, ReadError, Spec
from caliblab.io.columns.joining import joined
from caliblab.io.formats.files import File, Progress
from caliblab.io.formats.npy import is_npy, read_arrays
from caliblab.io.reader import (
    FileTable,
    Reading,
    open_table,
    read_predictions,
    with_calibration_rows,
)
from caliblab.io.saving.output import STANDARD_STREAM

# The reader's choices, and the further files that only a command takes by name.
_FLAGS = SPECS | {
    "calibration_file": Spec("", "a second file with the same columns, to fit repairs on", "FILE"),
    "labels": Spec("", "the labels of a .npy file, as .npy or one to a line", "FILE"),
    "calibration_labels": Spec("", "the labels of a .npy calibration file", "FILE"),
    "classes": Spec("", "the classes of a .npy matrix's columns, in order", "NAME"),
}
# Those that mean nothing for a file of scores alone.
OUTCOME_FLAGS = set(_FLAGS) - {"y_prob", "percent", "missing", "skip_invalid", "sheet", "encoding"}
_TABLE_FLAGS = [field for field, spec in SPECS.items() if spec.holds]
_FILES = ("file", "calibration_file", "labels", "calibration_labels")


def _flag(field: str) -> str:
    return "--" + field.replace("_", "-")


def add_reading_flags(
    parser: argparse.ArgumentParser,
    file_flag: str | None = None,
    *,
    required: bool = True,
    without: Collection[str] = (),
) -> None:
    """Add the file, as a positional argument or under `file_flag`, and how to read it."""
    about = "CSV or the like, xlsx, JSON, JSON Lines, Parquet or .npy; - is standard input"
    if file_flag:
        parser.add_argument(file_flag, dest="file", metavar="FILE", required=required, help=about)
    else:
        parser.add_argument("file", metavar="FILE", help=about)
    group = parser.add_argument_group("reading the file (needed only where it is not plain)")
    for field, spec in _FLAGS.items():
        if field in without:
            continue
        kind: dict[str, Any] = (
            {"metavar": spec.placeholder} if spec.placeholder else {"action": "store_true"}
        )
        if field in (*SEVERAL, "classes"):
            kind |= {"nargs": "+", "action": "extend", "default": []}
        group.add_argument(_flag(field), help=spec.about, **kind)


def add_output_flag(parser: argparse.ArgumentParser) -> None:
    about = "the file to write; standard output by default"
    parser.add_argument("-o", "--output", metavar="OUT", default=STANDARD_STREAM, help=about)


def input_paths(arguments: argparse.Namespace) -> list[str]:
    """The files that the command reads, over which it must not write."""
    return [path for name in _FILES if (path := getattr(arguments, name, None))]


def choices_from(arguments: argparse.Namespace) -> Choices:
    given = {field: getattr(arguments, field) for field in SPECS if field in arguments}
    given |= {field: tuple(given.get(field, ())) for field in SEVERAL}
    return Choices(**given)


def read_file(arguments: argparse.Namespace) -> Reading:
    """The predictions that the flags describe."""
    choices = choices_from(arguments)
    if input_paths(arguments).count(STANDARD_STREAM) > 1:
        raise ValueError("only one file can come from standard input")
    with ExitStack() as stack:
        stack.enter_context(naming_flags(arguments))
        first, second, labels, second_labels = (
            stack.enter_context(opened(path)) if (path := getattr(arguments, name)) else None
            for name in _FILES
        )
        if first is None:
            raise ValueError("the file's name is empty")
        if is_npy(first):
            if given := [_flag(field) for field in _TABLE_FLAGS if getattr(arguments, field, None)]:
                raise ValueError(f"{given[0]} is for tables, and a .npy file has no named columns")
            if choices.percent:
                raise ValueError("--percent is for tables: divide a .npy file's scores by 100")
            predictions = read_arrays(first, _needed(labels, "labels"), choices, arguments.classes)
            if second:
                second_labels = _needed(second_labels, "calibration_labels")
                fitting = read_arrays(second, second_labels, choices, arguments.classes)
                predictions = joined(predictions, fitting)
            return Reading(predictions, choices)
        if labels or second_labels or arguments.classes:
            raise ValueError("--labels and --classes go with a .npy file; a table has --y-true")
        progress = stack.enter_context(progress_bar("Reading"))
        reading = read_predictions(table_of(first, choices, progress), choices, progress)
        if second:
            table = table_of(second, Choices(encoding=choices.encoding), progress)
            reading = with_calibration_rows(reading, table, progress)
        return reading


def _needed(labels: File | None, field: str) -> File:
    if labels is None:
        raise ReadError("A .npy file holds only scores, so its labels need a file too.", [field])
    return labels


def table_of(file: File, choices: Choices, progress: Progress | None) -> FileTable:
    return open_table(
        file.source, file.name, progress, sheet=choices.sheet, encoding=choices.encoding
    )


@contextmanager
def opened(path: str) -> Iterator[File]:
    """A file that can be read twice. A pipe is first copied to a private, nameless file."""
    if path != STANDARD_STREAM and Path(path).is_file():
        yield File(Path(path), Path(path).name)
        return
    import tempfile

    with ExitStack() as stack:
        try:
            piped = path == STANDARD_STREAM
            source = sys.stdin.buffer if piped else stack.enter_context(Path(path).open("rb"))
        except OSError as error:
            raise type(error)(f"cannot read {path!r}: {error.strerror}") from None
        if Path(path).is_char_device() and not piped:
            raise ValueError(f"cannot read {path!r}: it is a device")
        copy = stack.enter_context(tempfile.TemporaryFile())
        shutil.copyfileobj(source, copy)
        yield File(copy, "standard input" if piped else Path(path).name)


@contextmanager
def progress_bar(title: str) -> Iterator[Progress | None]:
    """A bar on a terminal, once the work has taken a second."""
    if not sys.stderr.isatty():
        yield None
        return
    from tqdm import tqdm

    layout = "{desc} {percentage:3.0f}% {bar} {remaining}"
    with tqdm(total=1000, desc=title, bar_format=layout, delay=1, leave=False) as bar:
        yield lambda fraction: bar.update(round(1000 * fraction) - bar.n)


@contextmanager
def naming_flags(arguments: argparse.Namespace) -> Iterator[None]:
    """Add to the reader's errors the flags that would resolve them."""
    try:
        yield
    except ReadError as error:
        hints = [_hint(field, error) for field in error.fields if field in arguments]
        raise ValueError(f"{error}" + f"\nSee {' or '.join(hints)}." * bool(hints)) from None


def _hint(field: str, error: ReadError) -> str:
    if field == error.fields[0] and len(error.candidates) == 1:
        # With "=", a value such as -1e3 is not taken for a flag.
        return f"{_flag(field)}={quoted(error.candidates[0])}"
    return " ".join(filter(None, [_flag(field), _FLAGS[field].placeholder]))
