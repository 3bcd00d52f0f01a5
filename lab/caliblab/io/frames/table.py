"""A data frame in memory as a table, which the file reader then reads by its own rules."""

from collections.abc import Iterator, Sequence
from typing import Any

import narwhals.stable.v2 as nw

from caliblab.arrays import Floats
from caliblab.io.formats.cells import cell_text
from caliblab.io.formats.tables import SAMPLE_ROWS, Block, Table
from caliblab.predictions import Source


class FrameTable(Table):
    def __init__(self, frame: "nw.DataFrame[Any]", notes: Sequence[str] = ()) -> None:
        self._frame = frame
        sample = [list(map(cell_text, row)) for row in frame.head(SAMPLE_ROWS).iter_rows()]
        super().__init__(Source.title, frame.columns, sample, notes)

    def blocks(self, numeric: Sequence[int], text: Sequence[int]) -> Iterator[Block]:
        numbers = [_numbers(self._frame[:, at]) for at in numeric]
        texts = [list(map(cell_text, self._frame[:, at].to_list())) for at in text]
        yield Block(range(1, len(self._frame) + 1), numbers, texts, 1.0)


def _numbers(column: "nw.Series[Any]") -> Floats:
    return column.cast(nw.Float64).to_numpy()
