"""Read the chosen columns of a table into arrays, checking each value on the way."""

import sys
from collections.abc import Sequence
from itertools import chain, islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from caliblab.arrays import Bools, Floats
from caliblab.checks import counted, listed, quoted
from caliblab.io.columns.choices import Choices, ReadError
from caliblab.io.formats.cells import MISSING, TRUTH, label_key, number, numbers, trimmed
from caliblab.io.formats.files import Progress
from caliblab.io.formats.tables import Block, Table

MAX_LABELS = 100_000
_LARGEST = sys.float_info.max


class Rule(NamedTuple):
    low: float
    high: float
    wanted: str


PROBABILITY = Rule(0, 1, "a probability from 0 to 1")
PERCENT = Rule(0, 100, "a percentage from 0 to 100")
LOGIT = Rule(-_LARGEST, _LARGEST, "a finite logit")
AMOUNT = Rule(0, 1e100, "a weight or count from 0 to 1e100")


def score_rule(logits: bool, percent: bool) -> Rule:
    if logits and percent:
        raise ReadError("Scores cannot be both logits and percentages.", ["percent", "logits"])
    return LOGIT if logits else PERCENT if percent else PROBABILITY


class Numbers:
    """A numeric column. Missing values are NaN, and so are invalid ones if those are skipped."""

    def __init__(self, table: Table, name: str, field: str, rule: Rule, choices: Choices) -> None:
        self.position = table.position(name, field)
        self.name = table.columns[self.position]
        self.invalid = 0
        self._table, self._rule, self._choices = table, rule, choices
        self._parts: list[Floats] = []

    def parse(self, cells: Floats | Sequence[str], rows: Sequence[int]) -> Floats:
        decimal, rule = self._table.decimal, self._rule
        if rule is PERCENT and not isinstance(cells, np.ndarray):
            cells = [cell.replace("%", "") for cell in cells]
        values = cells + 0.0 if isinstance(cells, np.ndarray) else numbers(cells, decimal)
        for code in self._choices.missing:
            if np.isfinite(value := number(code, decimal)):
                values[values == value] = np.nan
            elif not isinstance(cells, np.ndarray):
                unread = np.flatnonzero(np.isinf(values)).tolist()
                values[[at for at in unread if label_key(cells[at]) == label_key(code)]] = np.nan
        invalid = (values < rule.low) | (values > rule.high)
        if invalid.any():
            if not self._choices.skip_invalid:
                at = int(invalid.argmax())
                raise self._refusal(str(cells[at]), values, at, rows[at])
            self.invalid += int(np.count_nonzero(invalid))
            values[invalid] = np.nan
        return values / 100 if rule is PERCENT else values

    def add(self, cells: Floats | Sequence[str], rows: Sequence[int]) -> None:
        self._parts.append(self.parse(cells, rows))

    def take(self) -> Floats:
        """The whole column, which this object then lets go of."""
        parts, self._parts = self._parts, []
        return np.concatenate(parts)

    def _refusal(self, cell: str, values: Floats, at: int, row: int) -> ReadError:
        cell, value = trimmed(cell).removesuffix(".0"), float(values[at])
        message = (
            f"{place(self._table, row, self.name)}: {quoted(cell)} is not {self._rule.wanted}."
        )
        fields = ["missing", "skip_invalid"]
        if self._rule is PROBABILITY and np.isfinite(value):
            message += " Logits must be declared, and so must percentages without a % sign."
            scales = ["percent"] * (1 < value <= 100) + ["logits"]
            # Leaving out most rows would keep only the percentages that pass for probabilities.
            if len(set(values[(values < 0) | (values > 1)].tolist())) > max(2, len(values) // 20):
                return ReadError(message, [*scales, "y_prob"])
            fields += scales
        elif np.isfinite(number(cell)) and not np.isfinite(value):
            message += " Its comma could mark decimals or thousands: save it without one."
        return ReadError(message, fields, [cell])


class Labels:
    """A column of labels: row i holds `names[codes[i]]`, whose one spelling is in `keys`."""

    codes: NDArray[np.int32]

    def __init__(self, table: Table, name: str, field: str, choices: Choices) -> None:
        self.position = table.position(name, field)
        self.name = table.columns[self.position]
        self.names: list[str] = []
        self.keys: dict[str, int] = {}
        self.declared_missing = {label_key(code) for code in choices.missing}
        self._field = field
        self._spellings: dict[str, int] = {}
        self._parts: list[NDArray[np.int32]] = []

    def add(self, cells: Sequence[str]) -> None:
        for cell in sorted(set(cells).difference(self._spellings)):
            code = self._spellings[cell] = self.keys.setdefault(label_key(cell), len(self.keys))
            if code == len(self.names):
                self.names.append(trimmed(cell))
        if len(self._spellings) > MAX_LABELS:
            limit = f"{MAX_LABELS:,} different values at most"
            raise ReadError(f"Column {quoted(self.name)} may hold {limit}.", [self._field])
        self._parts.append(np.fromiter(map(self._spellings.get, cells), np.int32, len(cells)))

    def finish(self) -> None:
        self.codes, self._parts = np.concatenate(self._parts), []

    def merged(self) -> list[str]:
        """An example of names that differ only in case, if any do: they might be two classes."""
        for cell, code in self._spellings.items():
            key, pair = label_key(cell), [self.names[code], trimmed(cell)]
            if pair[0] != pair[1] and key not in TRUTH and key not in MISSING and not key.isdigit():
                return pair
        return []

    def present(self) -> list[str]:
        """The keys that are no mark for a missing value."""
        return [key for key in self.keys if key not in MISSING and key not in self.declared_missing]

    def spelled(self, key: str) -> str:
        return self.names[self.keys[key]]

    def among(self, keys: Sequence[str]) -> Bools:
        wanted = set(keys)
        return np.array([key in wanted for key in self.keys], dtype=bool)[self.codes]


class Scan:
    """One pass over a table, and the account of which rows are left out of it, and why."""

    # How many of the user's rows each row of a pre-counted table stands for.
    sizes: Floats | None = None

    def __init__(
        self,
        table: Table,
        choices: Choices,
        numeric: Sequence[Numbers],
        text: Sequence[Labels],
        progress: Progress | None,
    ) -> None:
        self.table, self.choices = table, choices
        self.notes: list[str] = []
        self._rows: list[Sequence[int]] = []
        ragged = numbers_read = 0
        for block in table.blocks([c.position for c in numeric], [c.position for c in text]):
            ragged += count_ragged(table, block, choices)
            numbers_read += len(block.rows) * len(numeric)
            if numbers_read > table.most_numbers:
                raise MemoryError(f"the limit is {table.most_numbers:,} numbers")
            for column, cells in zip(numeric, block.numeric, strict=True):
                column.add(cells, block.rows)
            for labels, names in zip(text, block.text, strict=True):
                labels.add(names)
            rows = block.rows
            self._rows.append(rows if isinstance(rows, range) else np.array(rows).data)
            if progress:
                progress(block.fraction)
        for labels in text:
            labels.finish()
            if merged := labels.merged():
                self.notes.append(f"In {quoted(labels.name)}, {listed(merged)} are read as one.")
        self.kept = np.ones(sum(map(len, self._rows)), dtype=bool)
        self._note(ragged, "whose cells do not line up with the header")

    def leave_out(self, rows: Bools, reason: str) -> None:
        self._note(self.count(rows), reason)
        self.kept &= ~rows

    def count(self, rows: Bools) -> int:
        """How many of these rows are not yet left out."""
        rows = rows & self.kept
        return int(np.count_nonzero(rows)) if self.sizes is None else round(self.sizes[rows].sum())

    def reject(self, rows: Bools, reason: str) -> int | None:
        """Leave out invalid rows if that was chosen. Otherwise give the first, to be refused."""
        if self.choices.skip_invalid:
            self.leave_out(rows, reason)
        invalid = rows & self.kept
        return int(invalid.argmax()) if invalid.any() else None

    def place(self, index: int, column: str | None = None) -> str:
        row = next(islice(chain.from_iterable(self._rows), index, None))
        return place(self.table, row, column)

    def _note(self, count: int, reason: str) -> None:
        if count:
            self.notes.append(f"Left out: {counted(count)} {reason}.")


def place(table: Table, row: int, column: str | None = None) -> str:
    where = f"{table.row_word.capitalize()} {row}"
    return where if column is None else f"{where}, column {quoted(column)}"


def count_ragged(table: Table, block: Block, choices: Choices) -> int:
    if block.ragged and not choices.skip_invalid:
        raise ReadError(
            f"{place(table, block.ragged[0])} does not have the {len(table.columns)} cells of the "
            "header. A cell that holds the delimiter, such as a decimal comma, needs quotes.",
            ["skip_invalid"],
        )
    return len(block.ragged)
