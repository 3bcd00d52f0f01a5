"""The predictions that Weka writes as CSV."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from caliblab.data.arrays import Floats
from caliblab.io.formats.delimited import DelimitedTable, Record
from caliblab.io.formats.files import File
from caliblab.io.formats.tables import Block

WEKA_START = ("inst#", "actual", "predicted", "error")
_LABELS = 1, 2  # the positions of "actual" and "predicted"
_NUMBERED = re.compile(r"\s*(\d+):(.*)")


class WekaTable(DelimitedTable):
    """A label such as "1:no" loses its number, which says where its class is in the distribution.

    Weka names only the first column of the distribution, so each is named after its class here.
    """

    def __init__(self, file: File, encoding: str) -> None:
        super().__init__(file, encoding)
        for row in self.sample:
            for at in _LABELS:
                row[at] = _bare(row[at])
        if "distribution" in self.columns:
            blocks = (block for block, _, _ in super()._pieces((), _LABELS))
            cells = {cell for block in blocks for column in block.text for cell in column}
            numbered = filter(None, map(_NUMBERED.match, cells))  # an unknown class is "1:?"
            classes = {int(found[1]): found[2] for found in numbered if found[2] != "?"}
            names, first = list(self.columns), self.columns.index("distribution")
            for at in range(first, len(names)):
                if at > first and names[at] != f"column {at + 1}":
                    break
                names[at] = f"probability {classes.get(at - first + 1, f'class {at - first + 1}')}"
            self.name_columns(names)

    def _pieces(
        self, numeric: Sequence[int], text: Sequence[int]
    ) -> Iterator[tuple[Block, list[str], list[Record] | None]]:
        def numbers(at: int, cells: Floats | Sequence[str]) -> Floats | Sequence[str]:
            return cells if isinstance(cells, np.ndarray) else texts(at, cells)

        def texts(at: int, cells: Sequence[str]) -> Sequence[str]:
            return list(map(_bare, cells)) if at in _LABELS else cells

        for block, lines, records in super()._pieces(numeric, text):
            bare = block._replace(
                numeric=list(map(numbers, numeric, block.numeric)),
                text=list(map(texts, text, block.text)),
            )
            yield bare, lines, records


def _bare(label: str) -> str:
    found = _NUMBERED.match(label)
    return found[2] if found else label
