"""Cells such as "[0.3,0.7]", which Spark and pandas write, as a column for each position."""

import re
from collections.abc import Iterator, Sequence
from typing import IO

from caliblab.data.cells import MISSING, trimmed
from caliblab.io.formats.tables import Addition, Block, FileTable

_VECTOR = re.compile(r"(?:\w*\()?[\[{]([-+.,\deE\s]+)[\]}]\)?")
_MOST_PARTS = 5000


def vector_parts(cell: str) -> list[str]:
    found = _VECTOR.fullmatch(cell.strip(" \"'"))
    return found[1].replace(",", " ").split() if found else []


def with_vectors_unpacked(table: FileTable) -> FileTable:
    widths = {}
    for at in range(len(table.columns)):
        cells = (row[at] for row in table.sample if trimmed(row[at]).casefold() not in MISSING)
        width = len(vector_parts(next(cells, "")))
        if 0 < width <= _MOST_PARTS and all(len(vector_parts(cell)) == width for cell in cells):
            widths[at] = width
    return _Unpacked(table, widths) if widths else table


class _Unpacked(FileTable):
    """A vector in `probability` gives `probability.0`, `probability.1` and so on, as in JSON."""

    def __init__(self, packed: FileTable, widths: dict[int, int]) -> None:
        self._packed, self._widths, self.file = packed, widths, packed.file
        self.sheets, self.sheet, self.row_word = packed.sheets, packed.sheet, packed.row_word
        # Each column's source, and its position in the vector if that is one.
        self._sources = [
            (at, part)
            for at in range(len(packed.columns))
            for part in (range(widths[at]) if at in widths else [None])
        ]
        header = [
            packed.columns[at] if part is None else f"{packed.columns[at]}.{part}"
            for at, part in self._sources
        ]
        sample = [
            [part for at, cell in enumerate(row) for part in self._split(at, cell)]
            for row in packed.sample
        ]
        super().__init__(packed.name, header, sample)
        self.encoding, self.decimal, self.notes = packed.encoding, packed.decimal, packed.notes
        self.flaw = packed.flaw

    def _split(self, at: int, cell: str) -> list[str]:
        """What is no vector of the usual length stays whole, to be refused or taken as missing."""
        if at not in self._widths:
            return [cell]
        parts = vector_parts(cell)
        return parts if len(parts) == self._widths[at] else [cell] * self._widths[at]

    def _wanted(self, numeric: Sequence[int], text: Sequence[int]) -> tuple[list[int], list[int]]:
        sources = [[self._sources[at][0] for at in each] for each in (numeric, text)]
        as_text = {*sources[1], *self._widths.keys() & sources[0]}
        return [at for at in sources[0] if at not in self._widths], sorted(as_text)

    def _unpacked(self, block: Block, numeric: Sequence[int], text: Sequence[int]) -> Block:
        plain, as_text = self._wanted(numeric, text)
        numbers = dict(zip(plain, block.numeric, strict=True))
        texts = {}
        for at, cells in zip(as_text, block.text, strict=True):
            rows = [self._split(at, cell) for cell in cells]
            for part in range(self._widths[at]) if at in self._widths else [None]:
                texts[at, part] = [row[part or 0] for row in rows]
        sources = self._sources
        return block._replace(
            numeric=[
                numbers[sources[at][0]] if sources[at][1] is None else texts[sources[at]]
                for at in numeric
            ],
            text=[texts[sources[at]] for at in text],
        )

    def blocks(self, numeric: Sequence[int], text: Sequence[int]) -> Iterator[Block]:
        for block in self._packed.blocks(*self._wanted(numeric, text)):
            yield self._unpacked(block, numeric, text)

    def write(self, output: IO[bytes], addition: Addition) -> None:
        numeric, text = self._wanted(addition.sources, addition.text)
        self._packed.write(
            output,
            Addition(
                numeric,
                addition.names,
                lambda block: addition.of(self._unpacked(block, addition.sources, addition.text)),
                text,
            ),
        )
