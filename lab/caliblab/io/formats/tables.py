"""What every file format is turned into: named columns that are read block by block."""

import codecs
import math
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, compress
from typing import IO, NamedTuple

import numpy as np

from caliblab.data.arrays import Bools, Floats
from caliblab.data.cells import decimal_mark, number, trimmed
from caliblab.data.checks import counted, listed, quoted
from caliblab.io.errors import Answer, ReadError, question
from caliblab.io.formats.files import File

SAMPLE_ROWS = 1000
MAX_COLUMNS = 20_000
_SAMPLE_CELLS = 50_000
_MAX_TITLE_ROWS = 100


class Block(NamedTuple):
    """Some rows of the wanted columns. A numeric column is left as text unless it was plain."""

    rows: Sequence[int]  # as the user's editor numbers them
    numeric: Sequence[Floats | Sequence[str]]
    text: Sequence[Sequence[str]]
    fraction: float
    # Rows whose cells do not line up with the header. They are not among `rows`.
    ragged: Sequence[int] = ()


# Gives further columns for the chosen rows of a block.
Picker = Callable[[Bools], list[Floats | Sequence[str]]]


class Addition(NamedTuple):
    """New columns. `of` takes a block of the `sources` and gives a matrix, NaN where missing."""

    sources: Sequence[int]
    names: Sequence[str]
    of: Callable[[Block], Floats]
    # Further columns that the block must hold, as text.
    text: Sequence[int] = ()


class Table(ABC):
    """`sample` holds the first rows as text, and `notes` sentences on how they were read."""

    sheets: tuple[str, ...] = ()
    sheet: str | None = None
    encoding: str | None = None
    row_word = "row"
    # What is wrong with the file, if that is likely to be the real cause of any refusal.
    flaw = ""
    # The columns that come from a second file, of outcomes.
    joined: tuple[str, ...] = ()
    # Reading stops at this many numbers, for a door that has less memory than a machine.
    most_numbers = math.inf

    def __init__(
        self,
        name: str,
        header: Sequence[str],
        sample: Sequence[Sequence[str]],
        notes: Iterable[str] = (),
    ) -> None:
        if not (sample and header):
            raise ReadError(f"{quoted(name)} holds no rows of data.")
        _check_width(len(header))
        self.name = name
        self.name_columns(header)
        self.sample = [padded(row, len(header)) for row in sample[: sample_rows(len(header))]]
        self.decimal = decimal_mark(chain.from_iterable(self.sample))
        self.notes = list(notes)
        if self.decimal == ",":
            self.notes.append("Commas are read as decimal marks.")
        if self.encoding and not codecs.lookup(self.encoding).name.startswith("utf-8"):
            self.notes.append(f"The text is read as {self.encoding}.")

    def name_columns(self, header: Sequence[str]) -> None:
        self.columns = unique_names(header)
        self._positions = {name: position for position, name in enumerate(self.columns)}

    @abstractmethod
    def blocks(self, numeric: Sequence[int], text: Sequence[int]) -> Iterator[Block]:
        """The columns at these positions, from the first row to the last."""

    def blocks_with_more(
        self, numeric: Sequence[int], text: Sequence[int], more: Sequence[Sequence[int]]
    ) -> Iterator[tuple[Block, Picker]]:
        """Each block, and a picker of `more` numeric and text columns. A format that can do so
        parses only the rows that are picked.
        """
        for block in self.blocks([*numeric, *more[0]], [*text, *more[1]]):
            rest = [*block.numeric[len(numeric) :], *block.text[len(text) :]]
            own = block._replace(
                numeric=block.numeric[: len(numeric)], text=block.text[: len(text)]
            )
            yield own, partial(_picked, rest)

    @property
    def preview(self) -> list[list[str]]:
        return [[trimmed(cell) for cell in row] for row in self.sample[:5]]

    def position(self, name: str, field: str) -> int:
        """Where a column is. Case matters only if it tells two columns apart."""
        if name in self._positions:
            return self._positions[name]
        wanted = trimmed(name).casefold()
        alike = [at for column, at in self._positions.items() if column.casefold() == wanted]
        if len(alike) != 1:
            message = f"There is no column {quoted(name)}; the columns are {listed(self.columns)}."
            raise ReadError(message, [field], self.columns)
        return alike[0]

    def place(self, row: int, column: str | None = None) -> str:
        """The start of a message about a row or a cell."""
        where = f"{self.row_word.capitalize()} {row}"
        return where if column is None else f"{where}, column {quoted(column)}"

    def refuse_ragged(self, block: Block) -> None:
        """Leaving out rows that do not line up is offered, unless they are most of the block."""
        if block.ragged:
            skip = Answer("Leave out such rows", {"skip_invalid": True})
            raise question(
                f"{self.place(block.ragged[0])} does not have the {len(self.columns)} cells of the "
                "header. A cell that holds the delimiter, such as a decimal comma, needs quotes.",
                [skip] if len(block.ragged) <= len(block.rows) else [],
            )


class FileTable(Table):
    """A table that came from a file, and can be written as one again."""

    file: File

    @abstractmethod
    def write(self, output: IO[bytes], addition: Addition) -> None:
        """Copy the file, with new columns after the last."""


def _picked(columns: Sequence[Floats | Sequence[str]], rows: Bools) -> list[Floats | Sequence[str]]:
    return [c[rows] if isinstance(c, np.ndarray) else [*compress(c, rows)] for c in columns]


def block_of(
    body: Sequence[Sequence[str]],
    rows: Sequence[int],
    numeric: Sequence[int],
    text: Sequence[int],
    fraction: float,
) -> Block:
    def columns(positions: Sequence[int]) -> list[list[str]]:
        return [[row[at] if at < len(row) else "" for row in body] for at in positions]

    return Block(rows, columns(numeric), columns(text), fraction)


def sample_rows(width: int) -> int:
    """How many rows the sample of a table has. A wide one gets fewer."""
    return min(SAMPLE_ROWS, max(20, _SAMPLE_CELLS // width))


def _check_width(width: int) -> None:
    if width > MAX_COLUMNS:
        raise ReadError(f"A table may have {MAX_COLUMNS:,} columns, got {width:,}.")


def padded(row: Sequence[str], width: int) -> list[str]:
    return [*row[:width], *[""] * (width - len(row))]


def is_blank(row: Sequence[str]) -> bool:
    return not "".join(row).strip()


def find_header(rows: Sequence[Sequence[str]]) -> tuple[int | None, list[str]]:
    """Which of these non-blank rows names the columns, if any, and notes that say so.

    The header is the row with most text above columns of numbers. What precedes it is a title.
    """
    _check_width(width := max(map(len, rows)))
    top = rows[: max(10, min(_MAX_TITLE_ROWS + 20, _SAMPLE_CELLS // width))]
    values = [[number(cell) for cell in row] for row in top]
    numeric = {at for row in values[-20:] for at, value in enumerate(row) if math.isfinite(value)}
    copies = Counter(cell for row in set(map(tuple, top)) for cell in enumerate(row))
    best, best_rank, data_rows = 0, (0, 0), 0
    for index, (row, parsed) in enumerate(zip(top, values, strict=True)):
        above = [value for at, value in enumerate(parsed) if at in numeric]
        texts = sum(map(math.isinf, above))
        data_rows = data_rows + 1 if not texts and any(value % 1 > 0 for value in above) else 0
        if data_rows == 3 or (best_rank[0] and row == top[best]):  # as in files joined end to end
            break
        if _numbers_classes(above) and not data_rows and not best_rank[0]:
            texts = len(above)
        # A word that comes again in its column, such as "Yes", is a value and no name.
        rank = (
            texts,
            sum(math.isinf(parsed[at]) and copies[at, c] == 1 for at, c in enumerate(row)),
        )
        if texts and rank >= best_rank:
            best, best_rank = index, rank
    if numeric and not best_rank[0]:
        return None, ["No row names the columns, so they are numbered."]
    return best, [f"Skipped above the header: {counted(best)}."] if best else []


def _numbers_classes(values: list[float]) -> bool:
    """Whether these are names such as 0, 1, 2, which a data frame gives to unnamed columns."""
    named = [value for value in values if not math.isnan(value)]
    return (
        len(named) > 2 and named[0] in (0, 1) and named == [named[0] + i for i in range(len(named))]
    )


def unique_names(header: Sequence[str]) -> tuple[str, ...]:
    """A blank name is given by its position, and a repeated one is numbered."""
    names: dict[str, None] = {}
    copies: Counter[str] = Counter()
    for position, cell in enumerate(header, 1):
        name = stem = trimmed(cell) or f"column {position}"
        while name in names:
            copies[stem] += 1
            name = f"{stem} ({copies[stem] + 1})"
        names[name] = None
    return tuple(names)
