"""Scores in a NumPy file, with their labels in another."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from caliblab.calibrators.base import Calibrator
from caliblab.calibrators.matrix.base import MatrixCalibrator
from caliblab.checks import as_scores, counted, listed, quoted
from caliblab.io.columns.choices import Choices, ReadError
from caliblab.io.columns.collecting import Labels, Scan
from caliblab.io.columns.outcomes import binary_outcome, class_indices
from caliblab.io.formats.cells import TRUTH, label_key
from caliblab.io.formats.files import NPY_START, File, damaged, split_lines
from caliblab.io.formats.tables import Block, Table
from caliblab.multiclass.inputs import as_classes, as_matrix
from caliblab.predictions import MulticlassPredictions, Predictions, Source

_BLOCK_CELLS = 2**20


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
    scores: File, labels: File, choices: Choices, classes: Sequence[str] = ()
) -> Predictions | MulticlassPredictions:
    """A vector of scores, or a matrix whose columns are `classes`: 0, 1, 2... by default."""
    values = load_array(scores)
    if values.ndim == 0:
        raise ReadError(f"{quoted(scores.name)} holds one number, not a score for each row.")
    table = _LabelList(labels, len(values))
    column = Labels(table, table.columns[0], "y_true", choices)
    scan = Scan(table, choices, [], [column], None)
    name = Path(scores.name).stem
    if values.ndim == 1 or values.shape[1] == 1:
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
            indices = class_indices(scan, column, names)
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
    outcome, positive = binary_outcome(scan, column, choices.positive)
    return Predictions(
        scores={name: vector[scan.kept]},
        outcome=outcome[scan.kept],
        logits=choices.logits,
        source=Source(scores.name, (f"The positive label is {quoted(positive)}.", *scan.notes)),
    )


def write_recalibrated(
    scores: File, output: IO[bytes], calibrator: Calibrator | MatrixCalibrator
) -> None:
    """Write the recalibrated array, block by block. Columns are in the calibrator's order."""
    values = load_array(scores)
    if values.ndim == 0 or not values.size:
        raise ReadError(
            f"{quoted(scores.name)} must hold rows of scores, got shape {values.shape}."
        )
    step = max(1, _BLOCK_CELLS * len(values) // values.size)
    for start in range(0, len(values), step):
        try:
            block = np.ascontiguousarray(calibrator.predict(values[start : start + step]))
        except ValueError as error:
            raise ReadError(f"{error}{f', counting from row {start:,}' * (start > 0)}") from None
        if start == 0:
            header = {"descr": block.dtype.str, "fortran_order": False, "shape": values.shape}
            np.lib.format.write_array_header_1_0(output, header)
        output.write(block.tobytes())
