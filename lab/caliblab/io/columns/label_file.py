"""Predictions in one file, and their outcomes in another."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import count, cycle, islice
from typing import IO, NamedTuple

from caliblab.data.cells import label_key
from caliblab.data.checks import counted, listed, quoted
from caliblab.data.roles import identifier
from caliblab.io.columns.choices import Choices
from caliblab.io.columns.vocabulary import is_identifier, is_unnamed, score_claim
from caliblab.io.errors import Answer, ReadError, question
from caliblab.io.formats.tables import Addition, Block, FileTable, Table

_MOST_KEYS = 8  # columns on each side that are tried as the key


class Join(NamedTuple):
    """A key on each side, and how many of the predictions it finds an outcome for."""

    ours: str
    theirs: str
    matched: int

    @property
    def same_name(self) -> bool:
        """An index with no name numbers each file's own rows."""
        return self.ours.casefold() == self.theirs.casefold() and not is_unnamed(self.ours)


def keys_for(predictions: Table, labels: Table, choices: Choices) -> tuple[str, str]:
    """The key on each side, or "" twice where rows pair up in order."""
    if choices.id == "":
        choices.refuse(["labels_id"], "the rows are paired in order")
        return "", ""
    ours = _possible_keys(predictions, labels, choices.id, "id")
    theirs = _possible_keys(labels, predictions, choices.labels_id, "labels_id")
    if choices.id and choices.labels_id:
        return ours[0], theirs[0]
    (left, rows), (right, their_rows) = _values(predictions, ours), _values(labels, theirs)
    joins = [
        Join(one, other, sum(times for key, times in left[one].items() if key in right[other]))
        for one in ours
        for other in theirs
        if 2 * len(right[other]) >= their_rows or one.casefold() == other.casefold()
    ]

    def standing(join: Join) -> tuple[bool, bool, int, int]:
        named = sum(is_identifier(name) - is_unnamed(name) for name in (join.ours, join.theirs))
        # A file that lists only the events matches few, as the choice of `blank` then says.
        return 2 * join.matched >= rows or bool(choices.blank), join.same_name, named, join.matched

    joins = sorted((join for join in joins if join.matched), key=standing, reverse=True)
    plain = [join for join in joins if standing(join)[:3] == (True, True, standing(joins[0])[2])]
    if len(plain) == 1:
        return plain[0].ours, plain[0].theirs
    answers = [
        Answer(
            f"Join {quoted(join.ours)} to {quoted(join.theirs)}",
            {"id": join.ours, "labels_id": join.theirs},
            f"{join.matched:,} of {counted(rows)} match",
        )
        for join in joins[:4]
    ]
    if rows == their_rows:
        in_order = Answer(
            "Pair the rows in order", {"id": "", "labels_id": None}, f"each file has {rows:,}"
        )
        answers.insert(sum(2 * join.matched >= rows for join in joins), in_order)
    there = f"{their_rows:,} of {quoted(labels.name)}"
    message = f"Which columns join the {counted(rows)} of predictions to the {there}?"
    if not joins:
        message += f" No value of {listed(ours, 4)} is found in {listed(theirs, 4)}."
    raise question(message, answers, "id", "labels_id", "labels")


def _possible_keys(table: Table, other: Table, chosen: str | None, field: str) -> list[str]:
    if chosen:
        return [table.columns[table.position(chosen, field)]]
    shared = set(map(str.casefold, other.columns))
    # A score or an outcome that both files hold would match, and be no key.
    names = [
        n
        for n, *cells in zip(table.columns, *table.sample, strict=True)
        if is_identifier(n) or (len(set(cells)) > 2 and not score_claim(n))
    ]
    names.sort(key=lambda name: (not is_identifier(name), name.casefold() not in shared))
    return names[:_MOST_KEYS] or [table.columns[0]]


def _values(table: Table, names: Sequence[str]) -> tuple[dict[str, Counter[str]], int]:
    """How often each value of these columns occurs, and the number of rows."""
    found: dict[str, Counter[str]] = {name: Counter() for name in names}
    rows = 0
    for block in table.blocks([], [table.position(name, "id") for name in names]):
        rows += len(block.rows)
        for name, cells in zip(names, block.text, strict=True):
            found[name].update(filter(None, map(identifier, cells)))
    return found, rows


class LabelledTable(FileTable):
    """The predictions' rows and columns, and then the other file's columns for the same key.

    `key` and `their_key` are the joining columns, or "" where rows pair up in order.
    """

    def __init__(self, predictions: Table, labels: Table, choices: Choices) -> None:
        self._left, self._right = predictions, labels
        self.key, self.their_key = keys_for(predictions, labels, choices)
        self._key_at = predictions.columns.index(self.key) if self.key else None
        self._their_key_at = labels.columns.index(self.their_key) if self.key else None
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
        if isinstance(predictions, FileTable):
            self.file = predictions.file

    def blocks(self, numeric: Sequence[int], text: Sequence[int]) -> Iterator[Block]:
        own_numeric, own_text, joined = self._joining(numeric, text)
        yield from map(joined, self._left.blocks(own_numeric, own_text))
        self._report()

    def write(self, output: IO[bytes], addition: Addition) -> None:
        """The file of predictions alone, whose new columns may depend on the other's."""
        assert isinstance(self._left, FileTable)
        numeric, text, joined = self._joining(addition.sources, addition.text)
        self._left.write(
            output, Addition(numeric, addition.names, lambda b: addition.of(joined(b)), text)
        )

    def _joining(
        self, numeric: Sequence[int], text: Sequence[int]
    ) -> tuple[list[int], list[int], Callable[[Block], Block]]:
        """The columns to take from the predictions, and what turns their block into a whole one."""
        width = len(self._left.columns)
        theirs = [at for at in (*numeric, *text) if at >= width]
        rows, columns = self._their_rows([self._added[at - width] for at in theirs])
        own_numeric, own_text = ([at for at in each if at < width] for each in (numeric, text))
        own_text += [] if self._key_at is None else [self._key_at]
        self._keys, self._uses, order = len(rows), Counter[int](), map(str, count())

        def joined(block: Block) -> Block:
            keys = islice(order, len(block.rows)) if self._key_at is None else block.text[-1]
            found = [rows.get(key, -1) for key in map(identifier, keys)]
            self._uses.update(found)
            texts = dict(zip(own_text, block.text, strict=True))
            for at, cells in zip(theirs, columns, strict=True):
                texts[at] = [cells[row] for row in found]
            numbers = texts | dict(zip(own_numeric, block.numeric, strict=True))
            return block._replace(
                numeric=[numbers[at] for at in numeric], text=[texts[at] for at in text]
            )

        return own_numeric, own_text, joined

    def _their_rows(self, wanted: list[int]) -> tuple[dict[str, int], list[list[str]]]:
        """Each key's row, and the wanted columns, which end in a blank for keys that have none."""
        labels, at = self._right, self._their_key_at
        columns: list[list[str]] = [[] for _ in range(len(wanted) + 1)]
        for block in labels.blocks([], [at or 0, *wanted]):
            labels.refuse_ragged(block)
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

    def _report(self) -> None:
        uses, keys = self._uses, self._keys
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
        how = f"joined on {quoted(self.key)}" if self.key else "row by row"
        if self.key:
            how += f" here and {quoted(self.their_key)} there"
        found = [f"{what}: {number:,}." for what, number in counts.items() if number]
        self.notes = [*self._left.notes, f"Outcomes come from {name}, {how}.", *found]
