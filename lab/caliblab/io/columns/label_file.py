"""Predictions in one file, and their outcomes in another."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import count, cycle, islice

from caliblab.data.cells import label_key
from caliblab.data.checks import counted, listed, quoted
from caliblab.data.roles import identifier
from caliblab.io.columns.choices import Answer, Choices, ReadError, question
from caliblab.io.columns.collecting import count_ragged
from caliblab.io.columns.vocabulary import is_identifier
from caliblab.io.formats.tables import Block, Table


class LabelledTable(Table):
    """The predictions' rows and columns, and then the other file's columns for the same key.

    `key` is the joining column among the predictions, or "" where rows pair up in order.
    """

    def __init__(self, predictions: Table, labels: Table, choices: Choices) -> None:
        self._left, self._right = predictions, labels
        self.key = _key(predictions, labels) if choices.id is None else choices.id
        self._key_at, self._their_key_at = None, None
        if self.key:
            self._key_at = predictions.position(self.key, "id")
            self.key = predictions.columns[self._key_at]
            theirs = [name.casefold() for name in labels.columns]
            # Under another name, the key is the second file's first column.
            self._their_key_at = (
                theirs.index(self.key.casefold()) if self.key.casefold() in theirs else 0
            )
        self._added = [at for at in range(len(labels.columns)) if at != self._their_key_at]
        if not self._added:
            raise ReadError(f"{quoted(labels.name)} holds the key and no outcome.", ["id"])
        # The sample shows what each column is like. Its two halves are not joined.
        pairs = zip(cycle(predictions.sample), cycle(labels.sample), strict=False)
        sample = [
            [*row, *(other[at] for at in self._added)]
            for row, other in islice(pairs, max(len(predictions.sample), len(labels.sample)))
        ]
        super().__init__(
            predictions.name,
            [*predictions.columns, *(labels.columns[at] for at in self._added)],
            sample,
        )
        self.joined = self.columns[len(predictions.columns) :]
        self.decimal = predictions.decimal or labels.decimal
        self.sheet, self.encoding = predictions.sheet, predictions.encoding
        self.row_word, self.most_numbers = predictions.row_word, predictions.most_numbers

    def blocks(self, numeric: Sequence[int], text: Sequence[int]) -> Iterator[Block]:
        width = len(self._left.columns)
        theirs = [at for at in (*numeric, *text) if at >= width]
        rows, columns = self._their_rows([self._added[at - width] for at in theirs])
        own_numeric, own_text = ([at for at in each if at < width] for each in (numeric, text))
        own_text += [] if self._key_at is None else [self._key_at]
        uses: Counter[int] = Counter()
        order = map(str, count())
        for block in self._left.blocks(own_numeric, own_text):
            keys = islice(order, len(block.rows)) if self._key_at is None else block.text[-1]
            found = [rows.get(key, -1) for key in map(identifier, keys)]
            uses.update(found)
            texts = dict(zip(own_text, block.text, strict=True))
            texts |= {
                at: [cells[row] for row in found] for at, cells in zip(theirs, columns, strict=True)
            }
            numbers = texts | dict(zip(own_numeric, block.numeric, strict=True))
            yield block._replace(
                numeric=[numbers[at] for at in numeric], text=[texts[at] for at in text]
            )
        self._report(uses, len(rows))

    def _their_rows(self, wanted: list[int]) -> tuple[dict[str, int], list[list[str]]]:
        """Each key's row, and the wanted columns, which end in a blank for keys that have none."""
        labels, at = self._right, self._their_key_at
        columns: list[list[str]] = [[] for _ in range(len(wanted) + 1)]
        for block in labels.blocks([], [at or 0, *wanted]):
            count_ragged(labels, block, Choices())
            for column, cells in zip(columns, block.text, strict=True):
                column += cells
        keys = columns.pop(0)
        rows: dict[str, int] = {}
        self._copies = 0
        for row, key in enumerate(
            map(identifier, map(str, range(len(keys))) if at is None else keys)
        ):
            if key and (first := rows.setdefault(key, row)) != row:
                self._copies += 1
                if any(label_key(cells[row]) != label_key(cells[first]) for cells in columns):
                    message = (
                        f"In {quoted(labels.name)}, the key {quoted(key)} has rows that differ."
                    )
                    raise ReadError(message, ["id"])
        return rows, [[*cells, ""] for cells in columns]

    def _report(self, uses: Counter[int], keys: int) -> None:
        name, unmatched = quoted(self._right.name), uses.pop(-1, 0)
        if not self.key and (unmatched or len(uses) < keys):
            rows = counted(uses.total() + unmatched)
            raise ReadError(f"{name} holds {counted(keys)}, for {rows} of predictions.", ["id"])
        if not uses:
            raise ReadError(f"No value of {quoted(self.key)} is a key in {name}.", ["id"])
        counts = {
            f"Predictions with no match in {name}": unmatched,
            f"Keys in {name} with no prediction": keys - len(uses),
            f"Rows of {name} that repeat an earlier one": self._copies,
            "Keys with several predictions": sum(times > 1 for times in uses.values()),
        }
        self.notes = [
            *self._left.notes,
            f"Outcomes come from {name}, "
            + (f"joined on {quoted(self.key)}." if self.key else "row by row."),
            *(f"{what}: {number:,}." for what, number in counts.items() if number),
        ]


def _key(predictions: Table, labels: Table) -> str:
    theirs = {name.casefold() for name in labels.columns}
    shared = [name for name in predictions.columns if name.casefold() in theirs]
    # An index with no name numbers each file's own rows.
    named = [name for name in shared if not name.casefold().startswith(("column ", "unnamed"))]
    if len(likely := list(filter(is_identifier, named)) or named) == 1:
        return likely[0]
    first = dict(zip(predictions.columns, zip(*predictions.preview, strict=True), strict=True))
    possible = likely + [
        n for n in shared or filter(is_identifier, predictions.columns) if n not in likely
    ]
    answers = [Answer(name, {"id": name}, ", ".join(first[name])[:60]) for name in possible[:6]]
    message = (
        f"Which column joins the predictions to {quoted(labels.name)}, of {listed(labels.columns)}?"
    )
    raise question(message, [*answers, Answer("None: the rows are in the same order", {"id": ""})])
