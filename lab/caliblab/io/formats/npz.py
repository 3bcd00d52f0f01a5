"""NumPy archives (.npz), whose arrays are the columns of a table."""

import shutil
from collections.abc import Iterator, Sequence
from typing import IO, Any
from zipfile import ZipFile

import numpy as np
from numpy.typing import NDArray

from caliblab.data.arrays import Floats
from caliblab.data.checks import counted, listed, quoted
from caliblab.data.matrix_checks import MAX_CLASSES
from caliblab.io.errors import Answer, ReadError, question
from caliblab.io.formats.files import File, damaged
from caliblab.io.formats.tables import Addition, Block, FileTable, sample_rows

Arrays = dict[str, NDArray[Any]]

_BLOCK_NUMBERS = 2**22


class NpzTable(FileTable):
    """A vector is a column, and a matrix `p` gives the columns `p.0`, `p.1` and so on.

    Arrays of one length make a "sheet", which bears the name of the first of them.
    """

    def __init__(self, file: File, sheet: str | None) -> None:
        self.file = file
        by_length: dict[int, Arrays] = {}
        with file.open() as stream, damaged(file, "a NumPy archive"), np.load(stream) as archive:
            names = list(archive)
            for name in names:
                if (array := _columns(archive, name)) is not None:
                    by_length.setdefault(len(array), {})[name] = array
        sheets = {next(iter(arrays)): arrays for arrays in by_length.values()}
        self.sheets = tuple(sheets) if len(sheets) > 1 else ()
        if sheet is None:
            sheet = _only_sheet(file.name, sheets)
        elif sheet not in sheets:
            message = f"No set of arrays starts with {quoted(sheet)}; {listed(list(sheets))} do."
            raise ReadError(message, ["sheet"], sheets)
        self.sheet, arrays = sheet if self.sheets else None, sheets[sheet]
        header, self._values = [], []
        for name, array in arrays.items():
            width = array.shape[1]
            header += [name] if width == 1 else [f"{name}.{at}" for at in range(width)]
            self._values += list(array.T)
        notes = []
        if others := [name for name in names if name not in arrays]:
            notes.append(f"Not read, being no numbers or text for each row: {listed(others)}.")
        top = (_texts(column[: sample_rows(len(header))]) for column in self._values)
        super().__init__(file.name, header, list(zip(*top, strict=True)), notes)

    def blocks(self, numeric: Sequence[int], text: Sequence[int]) -> Iterator[Block]:
        length, step = len(self._values[0]), _BLOCK_NUMBERS // (1 + len(numeric) + len(text))
        for start in range(0, length, step):
            end = min(start + step, length)
            scores = [_numbers(self._values[at][start:end]) for at in numeric]
            labels = [_texts(self._values[at][start:end]) for at in text]
            yield Block(range(start + 1, end + 1), scores, labels, end / length)

    def write(self, output: IO[bytes], addition: Addition) -> None:
        values = np.vstack(list(map(addition.of, self.blocks(addition.sources, addition.text))))
        with self.file.open() as stream, ZipFile(stream) as old, ZipFile(output, "w") as new:
            if taken := [name for name in addition.names if f"{name}.npy" in old.namelist()]:
                raise ReadError(f"{quoted(self.name)} already has an array {quoted(taken[0])}.")
            for member in old.infolist():
                with old.open(member) as source, new.open(member, "w") as target:
                    shutil.copyfileobj(source, target)
            for name, column in zip(addition.names, values.T, strict=True):
                with new.open(f"{name}.npy", "w") as target:
                    np.save(target, column)


def _columns(archive: Any, name: str) -> NDArray[Any] | None:
    """The array as rows by columns, if it can be that. Pickles are never run."""
    try:
        array: NDArray[Any] = archive[name]
    except ValueError as error:
        if "allow_pickle" in str(error):
            return None
        raise
    if array.ndim not in (1, 2) or not array.size or array.dtype.kind not in "biufMSU":
        return None
    array = array.reshape(len(array), -1)
    return array if array.shape[1] <= MAX_CLASSES else None


def _only_sheet(name: str, sheets: dict[str, Arrays]) -> str:
    """The one set that has floats beside another array, or else the one that has floats."""
    if not sheets:
        raise ReadError(f"{quoted(name)} holds no vector or matrix of numbers or text.")
    scored = [key for key in sheets if any(a.dtype.kind == "f" for a in sheets[key].values())]
    possible = [key for key in scored if len(sheets[key]) > 1] or scored or list(sheets)
    if len(possible) > 1:
        answers = [
            Answer(listed(list(sheets[key]), 4), {"sheet": key}, counted(len(sheets[key][key])))
            for key in possible
        ]
        raise question("The arrays have different lengths. Which hold the predictions?", answers)
    return possible[0]


def _numbers(column: NDArray[Any]) -> Floats | list[str]:
    return column.astype(np.float64) if column.dtype.kind in "iuf" else _texts(column)


def _texts(column: NDArray[Any]) -> list[str]:
    if column.dtype.kind == "S":
        column = np.strings.decode(column, "utf-8", "backslashreplace")
    texts: list[str] = column.astype(str).tolist()
    return texts
