"""One pass over a table, the checks on its numbers, and the account of rows that are left out."""

import math
import sys
from collections.abc import Callable, Mapping, Sequence
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from caliblab.data.arrays import Bools, Floats
from caliblab.data.blanks import Tally
from caliblab.data.cells import number, trimmed
from caliblab.data.checks import counted, listed, quoted
from caliblab.data.roles import MAX_AMOUNT, spelled
from caliblab.io.columns.choices import Answer, Choices, ReadError, question
from caliblab.io.columns.contents import (
    Contents,
    NumberContents,
    parsed,
)
from caliblab.io.formats.files import Progress
from caliblab.io.formats.tables import Block, Table

SKIP = Answer("Leave out such rows", {"skip_invalid": True})
# A column that nobody named is given up once it holds this many bytes of text.
_MOST_UNASKED_TEXT = 2**28


class Rule(NamedTuple):
    low: float
    high: float
    wanted: str
    # A value this far outside is a rounding error, even in single precision.
    slack: float = 0.0

    def strays(self, values: Floats) -> Bools:
        return (values < self.low - self.slack) | (values > self.high + self.slack)


PROBABILITY = Rule(0, 1, "a probability from 0 to 1", 1e-6)
PERCENT = Rule(0, 100, "a percentage from 0 to 100", 1e-4)
LOGIT = Rule(-sys.float_info.max, sys.float_info.max, "a finite logit")
AMOUNT = Rule(0, MAX_AMOUNT, "a weight, count or cost from 0 to 1e100")


def score_rule(logits: bool, percent: bool) -> Rule:
    if logits and percent:
        raise ReadError("Scores cannot be both logits and percentages.", ["percent", "logits"])
    return LOGIT if logits else PERCENT if percent else PROBABILITY


def checked(
    values: Floats, rule: Rule, choices: Choices, locate: Callable[[int], tuple[str, str]]
) -> Floats:
    """The values on their final scale. `locate` gives a row's place and its cell, for an error."""
    if ((values < rule.low) | (values > rule.high)).any():
        invalid = rule.strays(values)
        if invalid.any() and not choices.skip_invalid:
            at = int(invalid.argmax())
            raise _refusal(values, at, rule, choices, *locate(at))
        values = np.where(invalid, np.nan, values.clip(rule.low, rule.high))
    return values / 100 if rule is PERCENT else values


def _refusal(
    values: Floats, at: int, rule: Rule, choices: Choices, where: str, cell: str
) -> ReadError:
    cell = trimmed(cell).removesuffix(".0")
    message = f"{where}: {quoted(cell)} is not {rule.wanted}."
    if math.isinf(values[at]):
        if math.isfinite(number(cell)):
            return ReadError(f"{message} Its comma could mark decimals or thousands: leave it out.")
        return question(message, [as_missing([cell], choices), SKIP])
    finite = values[np.isfinite(values)]
    strays = finite[rule.strays(finite)]
    codes, share = np.unique(strays), len(strays) / len(finite)
    # Leaving out most rows would keep only the percentages that pass for probabilities.
    answers = [SKIP] * (share <= 0.05)
    if rule is PROBABILITY:
        message += " Logits must be declared, and so must percentages without a % sign."
    if len(codes) <= 2 and share <= 0.5:
        answers = [as_missing(list(map(spelled, codes)), choices), SKIP]
    elif rule is PROBABILITY:
        answers = other_scale(finite) + answers
    others = ["missing"] if rule is AMOUNT else ["y_prob"] + ["logits"] * (not answers)
    return question(message, answers, *others)


def other_scale(finite: Floats, **changes: object) -> list[Answer]:
    """The declaration that would make scores of these numbers, if there is one."""
    low, high = finite.min(), finite.max()
    if low >= 0 and 1.5 < high <= 100:
        return [Answer("The scores are percentages", changes | {"percent": True})]
    if -1000 < low < 0 and (low < -1 or high > 2) and high < 1000:
        return [Answer("The scores are logits", changes | {"logits": True})]
    return []


def as_missing(codes: Sequence[str], choices: Choices) -> Answer:
    return Answer(f"Take {listed(codes)} as missing", {"missing": (*choices.missing, *codes)})


class Numbers:
    """A numeric column that is checked block by block, and never held."""

    def __init__(self, table: Table, name: str, field: str, rule: Rule, choices: Choices) -> None:
        self.position = table.position(name, field)
        self.name = table.columns[self.position]
        self._table, self._rule, self._choices = table, rule, choices

    def parse(self, cells: Floats | Sequence[str], rows: Sequence[int]) -> Floats:
        """Missing values are NaN, and so are invalid ones if those are skipped."""
        return checked(
            parsed(cells, self._table.decimal, self._choices),
            self._rule,
            self._choices,
            lambda at: (place(self._table, rows[at], self.name), str(cells[at])),
        )


class Scan(Tally):
    """The `contents` of the wanted columns, and which rows are `kept`, with `notes` on the rest."""

    def __init__(
        self,
        table: Table,
        choices: Choices,
        kinds: Mapping[str, type[Contents]],
        progress: Progress | None = None,
    ) -> None:
        self.table, self.choices = table, choices
        notes = []
        self.contents = {name: kind(name, table.decimal, choices) for name, kind in kinds.items()}
        self._rows: list[Sequence[int]] = []
        numeric = [name for name in kinds if kinds[name] is NumberContents]
        text = [name for name in kinds if kinds[name] is not NumberContents]
        unasked = set(text) - choices.named()
        positions = ([table.position(name, "") for name in names] for names in (numeric, text))
        ragged = 0
        for block in table.blocks(*positions):
            ragged += count_ragged(table, block, choices)
            for name, cells in zip(numeric + text, [*block.numeric, *block.text], strict=True):
                if (contents := self.contents.get(name)) is not None:
                    contents.add(cells)
                    if name in unasked and contents.size > _MOST_UNASKED_TEXT:
                        del self.contents[name]
                        notes.append(f"{quoted(name)} is too large to be looked at unasked.")
            if sum(each.size for each in self.contents.values()) > 40 * table.most_numbers:
                raise MemoryError("the columns that could be scores do not fit")
            rows = block.rows
            self._rows.append(rows if isinstance(rows, range) else np.array(rows).data)
            if progress:
                progress(block.fraction)
        super().__init__(sum(map(len, self._rows)))
        if not self.kept.size:
            raise ReadError(f"{quoted(table.name)} holds no row that lines up with its header.")
        if ragged:
            notes.append(f"Left out: {counted(ragged)} whose cells do not line up with the header.")
        self.notes += notes

    def numbers(self, name: str, rule: Rule) -> Floats:
        contents = self.contents[name]
        return checked(
            contents.numbers(),
            rule,
            self.choices,
            lambda at: (self.place(at, name), contents.cell(at)),
        )

    def reject(self, rows: Bools, reason: str) -> int | None:
        """Leave out invalid rows if that was chosen. Otherwise give the first, to be refused."""
        if self.choices.skip_invalid:
            self.leave_out(rows, reason)
        invalid = rows & self.kept
        return int(invalid.argmax()) if invalid.any() else None

    def place(self, index: int, column: str | None = None) -> str:
        row = next(islice(chain.from_iterable(self._rows), index, None))
        return place(self.table, row, column)


def place(table: Table, row: int, column: str | None = None) -> str:
    where = f"{table.row_word.capitalize()} {row}"
    return where if column is None else f"{where}, column {quoted(column)}"


def count_ragged(table: Table, block: Block, choices: Choices) -> int:
    if block.ragged and not choices.skip_invalid:
        raise question(
            f"{place(table, block.ragged[0])} does not have the {len(table.columns)} cells of the "
            "header. A cell that holds the delimiter, such as a decimal comma, needs quotes.",
            [SKIP] * (len(block.ragged) <= len(block.rows)),
        )
    return len(block.ragged)
