"""The user's file with recalibrated scores added, and all else as it was."""

import gzip
from collections.abc import Sequence
from typing import IO, cast

import numpy as np

from caliblab.arrays import Floats
from caliblab.calibrators.base import Calibrator
from caliblab.calibrators.matrix.base import MatrixCalibrator
from caliblab.checks import counted, listed, quoted
from caliblab.io.columns.choices import Choices, ReadError
from caliblab.io.columns.collecting import Numbers, count_ragged, place, score_rule
from caliblab.io.columns.roles import score_columns
from caliblab.io.columns.vocabulary import class_names
from caliblab.io.formats.cells import label_key
from caliblab.io.formats.files import Progress
from caliblab.io.formats.tables import Addition, Block, FileTable, Table
from caliblab.multiclass.inputs import sums_to_one

SUFFIX = "_calibrated"


def with_recalibrated_column(
    table: FileTable,
    output: IO[bytes],
    calibrator: Calibrator | MatrixCalibrator,
    choices: Choices | None = None,
    progress: Progress | None = None,
    *,
    names: Sequence[str] = (),
    gzipped: bool | None = None,
) -> list[str]:
    """Write the table in its own format with a new last column, and return notes on what was done.

    `choices.y_prob` names the score column; a multiclass calibrator finds a column for each class
    by name, and adds one for each. Missing scores stay missing. Delimited text, JSON Lines and
    Parquet are streamed. The output is gzipped if the input was, unless `gzipped` says otherwise.
    """
    choices = choices or Choices()
    if choices.logits and not calibrator.logits_:
        raise ReadError("The calibrator was fitted on probabilities, not logits.", ["logits"])
    if isinstance(calibrator, MatrixCalibrator):
        sources = _class_columns(table, calibrator.classes_, choices)
    else:
        sources = [_score_column(table, choices)]
    rule = score_rule(calibrator.logits_, choices.percent)
    columns = [Numbers(table, name, "y_prob", rule, choices) for name in sources]
    names = _new_names(table, [column.name for column in columns], names)
    rows = empty = 0

    def added(block: Block) -> Floats:
        nonlocal rows, empty
        parsed = [
            c.parse(cells, block.rows) for c, cells in zip(columns, block.numeric, strict=True)
        ]
        scores = np.column_stack(parsed)
        usable = ~np.isnan(scores).any(axis=1)
        if len(columns) > 1 and not calibrator.logits_:
            astray = usable & ~sums_to_one(scores)
            if astray.any() and not choices.skip_invalid:
                row = place(table, block.rows[int(astray.argmax())])
                raise ReadError(f"{row}: the probabilities do not sum to 1.", ["skip_invalid"])
            usable &= ~astray
        new = np.full_like(scores, np.nan)
        if usable.any():
            new[usable] = calibrator.predict(scores[usable]).reshape(-1, len(columns))
        ragged = count_ragged(table, block, choices)
        rows += len(scores) + ragged
        empty += len(scores) + ragged - int(np.count_nonzero(usable))
        if progress:
            progress(block.fraction)
        return new

    addition = Addition([column.position for column in columns], names, added)
    if table.file.gzipped if gzipped is None else gzipped:
        with gzip.GzipFile("", "wb", compresslevel=4, fileobj=output, mtime=0) as zipped:
            table.write(cast("IO[bytes]", zipped), addition)
    else:
        table.write(output, addition)
    notes = [f"Added {listed(names)} from {listed(sources)}, for {counted(rows - empty)}."]
    return notes + [f"Left empty: {counted(empty)} with no valid score."] * (empty > 0)


def _score_column(table: Table, choices: Choices) -> str:
    found = choices.y_prob or score_columns(table, choices)
    if len(found) == 2 and choices.positive is not None:
        # A column for each of two classes, as the reader found them.
        keys = map(label_key, class_names(found, {label_key(choices.positive)}))
        found = [
            c for c, key in zip(found, keys, strict=True) if key == label_key(choices.positive)
        ]
    if len(found) != 1:
        candidates = found or table.columns
        message = (
            f"Which one column holds the scores to recalibrate? There are {listed(candidates)}."
        )
        raise ReadError(message, ["y_prob"], candidates)
    return found[0]


def _class_columns(table: Table, classes: Sequence[str], choices: Choices) -> list[str]:
    """The column of each class, in the calibrator's order."""
    keys = [label_key(name) for name in classes]
    for columns in (
        [choices.y_prob] if choices.y_prob else [table.columns, score_columns(table, choices)]
    ):
        found = dict(zip(map(label_key, class_names(columns, set(keys))), columns, strict=True))
        if found.keys() >= set(keys):
            return [found[key] for key in keys]
    message = (
        f"Each of the calibrator's classes, {listed(classes)}, needs a column that bears its name."
    )
    raise ReadError(message, ["y_prob"], table.columns)


def _new_names(table: Table, sources: Sequence[str], names: Sequence[str]) -> list[str]:
    # A spreadsheet would run a name that starts as a formula does.
    new = list(names) or [name.lstrip("=+-@") + SUFFIX for name in sources]
    if len(set(new)) != len(sources):
        raise ReadError(f"Each of {listed(sources)} needs one new name, got {listed(new)}.")
    if taken := [name for name in new if name in table.columns]:
        raise ReadError(f"{quoted(table.name)} already has a column {quoted(taken[0])}.")
    return new
