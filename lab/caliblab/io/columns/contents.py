"""All the cells of one column, which can be seen as numbers or as labels."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import count, islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from caliblab.data.arrays import Floats, Indices
from caliblab.data.cells import UNREADABLE, numbers_less
from caliblab.data.checks import quoted
from caliblab.data.dates import Times, iso_times
from caliblab.data.labels import Labels
from caliblab.data.roles import Cells, spelled
from caliblab.io.columns.choices import Choices
from caliblab.io.errors import ReadError
from caliblab.io.formats.tables import Table

MAX_LABELS = 100_000


class Contents(ABC):
    """Filled block by block. Either kind gives the same numbers and labels, at a different cost."""

    def __init__(self, name: str, decimal: str, choices: Choices) -> None:
        self.name, self.decimal, self._choices = name, decimal, choices
        self._parts: list[NDArray[Any]] = []
        self.size = 0  # about how many bytes are held

    @abstractmethod
    def add(self, cells: Floats | Sequence[str]) -> None: ...

    @abstractmethod
    def cell(self, row: int) -> str: ...

    @abstractmethod
    def numbers(self) -> Floats:
        """As `parsed` gives them. The array must not be changed."""

    @abstractmethod
    def distinct(self) -> tuple[list[str], Indices]:
        """The different cells, and which of them each row holds."""

    @abstractmethod
    def has_at_most(self, different: int) -> bool: ...

    @cached_property
    def labels(self) -> Labels:
        if not self.has_at_most(MAX_LABELS):
            limit = f"{MAX_LABELS:,} different values at most"
            raise ReadError(f"Column {quoted(self.name)} may hold {limit}.")
        return Labels(self.name, *self.distinct(), self._choices.missing)

    def cells(self) -> Cells:
        """For the parser of a role."""
        notation = self._choices.missing, self.decimal, self._choices.date_order
        if isinstance(self, NumberContents) and not self.texts:
            return Cells(self.name, self.numbers(), None, *notation)
        texts, codes = self.distinct()
        return Cells(self.name, codes, texts, *notation)

    def __len__(self) -> int:
        return sum(map(len, self._parts))

    def _parsed(self, cells: Floats | Sequence[str]) -> Floats:
        percent = self._choices.scale_of(self.name) == "percent"
        return numbers_less(cells, self.decimal, self._choices.missing, percent)

    def _whole(self) -> NDArray[Any]:
        if len(self._parts) > 1:
            self._parts = [np.concatenate(self._parts)]
        return self._parts[0]


class NumberContents(Contents):
    """Numbers, and by row the few cells that are none."""

    def __init__(self, name: str, decimal: str, choices: Choices) -> None:
        super().__init__(name, decimal, choices)
        self._rows = 0
        self.texts: dict[int, str] = {}

    def add(self, cells: Floats | Sequence[str]) -> None:
        values = self._parsed(cells)
        for at in np.flatnonzero(np.isinf(values)).tolist():
            self.texts[self._rows + at] = str(cells[at])
        # A table may have hundreds of flags, any of which could be the outcome.
        is_flag = ((values == 0) | (values == 1)).all()
        self._parts.append(values.astype(np.uint8) if is_flag else values)
        self._rows += len(values)
        self.size += self._parts[-1].nbytes

    def cell(self, row: int) -> str:
        return self.texts.get(row) or spelled(float(self._whole()[row]))

    def numbers(self) -> Floats:
        return self._whole().astype(np.float64, copy=False)

    @cached_property
    def _values(self) -> NDArray[Any]:
        whole = self._whole()
        return np.flatnonzero(np.bincount(whole)) if whole.dtype == np.uint8 else np.unique(whole)

    def distinct(self) -> tuple[list[str], Indices]:
        values = self._values
        codes = np.searchsorted(values, self._whole())
        if not self.texts:
            return list(map(spelled, values.tolist())), codes
        texts = {text: len(values) + at for at, text in enumerate(set(self.texts.values()))}
        codes[list(self.texts)] = [texts[text] for text in self.texts.values()]
        spellings = [*map(spelled, values.tolist()), *texts]
        used, codes = np.unique(codes, return_inverse=True)
        return [spellings[at] for at in used], codes

    def has_at_most(self, different: int) -> bool:
        if len(np.unique(self._whole()[: 2 * different])) > different:
            return False
        return len(self._values) + max(0, len(set(self.texts.values())) - 1) <= different


class TextContents(Contents):
    """Each different cell once, and a code for each row."""

    def __init__(self, name: str, decimal: str, choices: Choices) -> None:
        super().__init__(name, decimal, choices)
        self._codes: dict[object, int] = defaultdict(count().__next__)

    def add(self, cells: Floats | Sequence[str]) -> None:
        known, longest = len(self._codes), max((len(str(cell)) for cell in cells[:9]), default=0)
        self._parts.append(np.fromiter(map(self._codes.__getitem__, cells), np.int32, len(cells)))
        self.size += self._parts[-1].nbytes + (100 + longest) * (len(self._codes) - known)

    def cell(self, row: int) -> str:
        return str(next(islice(self._codes, int(self._whole().item(row)), None)))

    def numbers(self) -> Floats:
        # A thousand different words show that it holds no numbers, and a million would take long.
        first = self._parsed(list(map(str, islice(self._codes, 1000))))
        if len(first) == 1000 and not np.isfinite(first).any():
            return np.full(len(self), UNREADABLE)
        spellings, codes = self.distinct()
        return self._parsed(spellings)[codes]

    def distinct(self) -> tuple[list[str], Indices]:
        return list(map(str, self._codes)), self._whole().astype(np.intp)

    def has_at_most(self, different: int) -> bool:
        return len(self._codes) <= different


class TimestampContents(TextContents):
    """Nearly every timestamp differs, so blocks in ISO 8601 go to `read` and are left blank."""

    def __init__(self, name: str, decimal: str, choices: Choices) -> None:
        super().__init__(name, decimal, choices)
        self.read: list[Times] = []

    def add(self, cells: Floats | Sequence[str]) -> None:
        times = None if isinstance(cells, np.ndarray) else iso_times(cells)
        self.read.append(np.full(len(cells), np.datetime64("NaT", "s")) if times is None else times)
        super().add(cells if times is None else [""] * len(cells))


Kinds = dict[str, type[Contents]]


def by_kind(table: Table, kinds: Kinds) -> tuple[list[str], list[list[int]]]:
    """The names, with the numeric columns first, and the positions of those and of the others."""
    numeric = [name for name in kinds if kinds[name] is NumberContents]
    text = [name for name in kinds if kinds[name] is not NumberContents]
    return numeric + text, [[table.position(name, "") for name in each] for each in (numeric, text)]
