"""Scores in a NumPy file, with their labels in another."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from caliblab.data.cells import TRUTH, label_key
from caliblab.data.checks import as_scores, counted, listed, quoted
from caliblab.data.matrix_checks import as_classes, as_matrix
from caliblab.data.predictions import MulticlassPredictions, Predictions, Source
from caliblab.io.columns.choices import SPECS, Choices, ReadError
from caliblab.io.columns.collecting import Scan
from caliblab.io.columns.contents import TextContents
from caliblab.io.columns.outcomes import binary_outcome, class_indices, confirm_positive
from caliblab.io.formats.files import NPY_START, File, damaged, split_lines
from caliblab.io.formats.tables import Block, Table


def is_npy(file: File) -> bool:
    return file.head.startswith(NPY_START)


def load_array(file: File) -> NDArray[Any]:
    """A file on disk is mapped, not copied. Pickles are never run."""
    with damaged(file, "a NumPy array"), file.open() as stream:
        if isinstance(file.source, Path) and not file.gzipped:
            return np.asarray(np.load(file.source, mmap_mode="r"))
        return np.asarray(np.load(stream))


class _LabelList(Table):
    """One label for each row: an array, or lines of text that may start with a name."""

    def __init__(self, file: File, rows: int) -> None:
        if is_npy(file):
            array = load_array(file)
            if array.ndim == 0 or array.size != len(array):
                raise ReadError(f"Labels must be one column, got shape {array.shape}.")
            self._cells: list[str] = array.ravel().astype(str).tolist()
        else:
            self._cells = []
            with file.text(file.encoding()) as text:
                while len(self._cells) <= rows + 1 and (lines := split_lines(file.chunk(text))):
                    self._cells += filter(str.strip, lines)
        self._first = 1
        if (
            len(self._cells) == rows + 1
            and not is_npy(file)
            and self._cells[0] not in self._cells[1:]
        ):
            self._first, self._cells = 2, self._cells[1:]
        if len(self._cells) != rows:
            found = counted(len(self._cells), "label")
            raise ReadError(f"{quoted(file.name)} holds {found}, for {counted(rows)} of scores.")
        super().__init__(file.name, [file.name], [self._cells[:1]] if rows else [])

    def blocks(self, numeric: Sequence[int], text: Sequence[int]) -> Iterator[Block]:
        yield Block(range(self._first, self._first + len(self._cells)), [], [self._cells], 1.0)


def read_arrays(
    scores: File, labels: File, choices: Choices
) -> Predictions | MulticlassPredictions:
    """A vector of scores, or a matrix whose columns are the chosen classes, or else 0, 1, 2..."""
    classes, usable = choices.classes, ("classes", "positive", "logits", "missing", "skip_invalid")
    choices.refuse(
        [name for name in SPECS if name not in usable],
        "a .npy file holds probabilities or logits, in no named columns",
    )
    values = load_array(scores)
    if values.ndim == 0:
        raise ReadError(f"{quoted(scores.name)} holds one number, not a score for each row.")
    table = _LabelList(labels, len(values))
    scan = Scan(table, choices, {table.columns[0]: TextContents})
    column = scan.contents[table.columns[0]].labels
    name = Path(scores.name).stem
    if values.ndim == 1 or values.shape[1] == 1:
        choices.refuse(["classes"], "there is one score for each row")
        vector = as_scores(values, choices.logits, quoted(scores.name))
    else:
        matrix = as_matrix(values, choices.logits, quoted(scores.name))
        names = as_classes(classes or range(matrix.shape[1]))
        if len(names) != matrix.shape[1]:
            raise ReadError(f"The matrix has {matrix.shape[1]} columns, got {len(names)} classes.")
        numbered = all(
            key.isdigit() or (len(names) == 2 and key in TRUTH) for key in column.present()
        )
        if not classes and not numbered:
            message = f"The labels are {listed(column.names)}. Which class is each column's?"
            raise ReadError(message, ["classes"], column.names)
        if len(names) > 2 or choices.logits:
            choices.refuse(["positive"], "each of the classes has its own score")
            indices = class_indices(scan, column, names)
            scan.leave_out(indices < 0, "with no label")
            kept = slice(None) if scan.kept.all() else scan.kept
            note = f"The columns are the classes {listed(names)}, in that order."
            return MulticlassPredictions(
                matrix=matrix[kept],
                labels=indices[kept],
                classes=names,
                name=name,
                logits=choices.logits,
                source=Source(scores.name, (note, *scan.notes)),
            )
        choices = replace(choices, positive=choices.positive or names[1])
        side = int(label_key(str(choices.positive)) != label_key(names[0]))
        vector = matrix[:, side].astype(np.float64)
    outcome, positive = binary_outcome(scan, column, choices.positive, {name: vector})
    if choices.positive is None:
        confirm_positive(scan, column, outcome, {name: vector})
    scan.leave_out(column.blank, "with no label")
    return Predictions(
        scores={name: vector[scan.kept]},
        outcome=outcome[scan.kept],
        logits=choices.logits,
        source=Source(scores.name, (f"The positive label is {quoted(positive)}.", *scan.notes)),
    )
