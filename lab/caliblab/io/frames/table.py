"""A data frame in memory as a table, which the file reader then reads by its own rules."""

from collections.abc import Iterator, Sequence
from typing import Any

import narwhals.stable.v2 as nw

from caliblab.data.arrays import Floats
from caliblab.data.predictions import Source
from caliblab.io.formats.tables import SAMPLE_ROWS, Block, Table


class FrameTable(Table):
    def __init__(self, frame: "nw.DataFrame[Any]", notes: Sequence[str] = ()) -> None:
        self._columns = [frame[:, at] for at in range(len(frame.columns))]
        sample = zip(*(_texts(column.head(SAMPLE_ROWS)) for column in self._columns), strict=True)
        super().__init__(Source.title, list(map(str, frame.columns)), list(sample), notes)

    def blocks(self, numeric: Sequence[int], text: Sequence[int]) -> Iterator[Block]:
        numbers = [_numbers(self._columns[at]) for at in numeric]
        texts = [_texts(self._columns[at]) for at in text]
        yield Block(range(1, len(self._columns[0]) + 1), numbers, texts, 1.0)


def _numbers(column: "nw.Series[Any]") -> Floats | list[str]:
    return column.cast(nw.Float64).to_numpy() if column.dtype.is_numeric() else _texts(column)


def _texts(column: "nw.Series[Any]") -> list[str]:
    """Each value as a file would hold it. Each library has its own values for a missing one."""
    if column.dtype == nw.Datetime:  # NumPy spells these five times as fast as pandas
        clock = column.dt.replace_time_zone(None).to_numpy()
        texts: list[str] = clock.astype("datetime64[s]").astype(str).tolist()
    else:
        texts = list(map(str, column.to_list()))
    for at in column.is_null().arg_true().to_list():
        texts[at] = ""
    return texts
