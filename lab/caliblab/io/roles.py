"""Which column is which, where the names and the first rows make that plain."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from caliblab.arrays import Floats
from caliblab.io import vocabulary
from caliblab.io.cells import MISSING, TRUTH, label_key, number, numbers
from caliblab.io.choices import Choices, ReadError, listed, quoted
from caliblab.io.tables import Table
from caliblab.io.vocabulary import bears, class_names, words
from caliblab.multiclass.inputs import sums_to_one

_OPTIONAL = ("y_true", "predicted", "weight", "split", "group", "positives", "rows")
_SPLIT_VALUES = vocabulary.TESTING.union(*vocabulary.FITTING)


class _Column:
    """What a column's name and first rows show."""

    def __init__(self, table: Table, position: int, choices: Choices) -> None:
        self.name = table.columns[position]
        self.words = words(self.name)
        self._cells = [row[position] for row in table.sample]
        self._missing = MISSING.union(map(label_key, choices.missing))
        self.values = numbers(self._cells, table.decimal)
        for code in choices.missing:
            self.values[self.values == number(code, table.decimal)] = np.nan
        given, finite = int(np.count_nonzero(~np.isnan(self.values))), np.isfinite(self.values)
        self.numeric = 2 * int(np.count_nonzero(finite)) > given
        self.fractional = self.numeric and bool((self.values[finite] % 1).any())
        # A few bad values must lead to an error, and not to the column being passed over.
        inside = finite if choices.logits else np.abs(self.values - 0.5) <= 0.5
        strays = set(self.values[~inside & ~np.isnan(self.values)].tolist())
        self.in_range = self.numeric and bool(inside.any()) and len(strays) <= max(1, given // 20)

    @cached_property
    def labels(self) -> set[str]:
        return set(map(label_key, set(self._cells))) - self._missing

    @property
    def names_score(self) -> bool:
        marked = self.words & vocabulary.SCORE or "pred" in self.name or "prob" in self.name
        return bool(marked) and "outcome" not in self.words

    @property
    def names_outcome(self) -> bool:
        return bool(self.words & vocabulary.OUTCOME) and not self.names_score

    @property
    def holds_labels(self) -> bool:
        """Beside 0 and 1 there may be a stray value, such as 0.5 for a tie."""
        return bool(self.labels) and (not self.fractional or len(self.labels - {"0", "1"}) == 1)


def resolve(table: Table, choices: Choices) -> Choices:
    """The choices with every column settled and spelled as in the table, or an error that asks."""
    columns = [_Column(table, at, choices) for at in range(len(table.columns))]
    by_name = {column.name: column for column in columns}
    choices = _by_fixed_names(columns, _spelled(table, choices))
    taken = {getattr(choices, field) for field in _OPTIONAL} | set(choices.y_prob)
    free = [column for column in columns if column.name not in taken]
    scores = [by_name[name] for name in choices.y_prob] or _scores(free)
    if not scores:
        kind = "logits" if choices.logits else "probabilities from 0 to 1"
        message = f"No column plainly holds {kind}; the columns are {listed(table.columns)}."
        raise ReadError(message, ["y_prob", *["logits"] * (not choices.logits)], table.columns)
    if not choices.rows:
        others = [column for column in free if column not in scores]
        outcome = by_name[choices.y_true] if choices.y_true else _outcome(others, scores, table)
        others = [column for column in others if column is not outcome]
        if not choices.y_prob:
            scores = _class_columns(outcome, scores + others, table, choices) or scores
            scores = _one_side(outcome, scores)
        predicted = choices.predicted
        if predicted is None and len(scores) == 1:
            predicted = _predicted(others, outcome, scores[0])
        choices = replace(choices, y_true=outcome.name, predicted=predicted)
    return replace(choices, y_prob=tuple(column.name for column in scores))


def score_columns(table: Table, choices: Choices) -> list[str]:
    """The columns that look like scores, in a file that need not hold outcomes."""
    columns = [_Column(table, at, choices) for at in range(len(table.columns))]
    return [column.name for column in _scores(columns)]


def _spelled(table: Table, choices: Choices) -> Choices:
    def spell(name: str, field: str) -> str:
        return table.columns[table.position(name, field)]

    y_prob = tuple(dict.fromkeys(spell(name, "y_prob") for name in choices.y_prob))
    for field in _OPTIONAL:
        if name := getattr(choices, field):
            choices = replace(choices, **{field: spell(name, field)})  # type: ignore[arg-type]
    if choices.y_true in y_prob:
        message = f"Column {quoted(str(choices.y_true))} cannot be both the outcome and a score."
        raise ReadError(message, ["y_prob", "y_true"], table.columns)
    if bool(choices.positives) != bool(choices.rows):
        message = "Counts need two columns, one of positives and one of rows."
        raise ReadError(message, ["rows" if choices.positives else "positives"], table.columns)
    if choices.rows and (choices.y_true or choices.weight or choices.predicted):
        message = "Counts of positives and rows take the place of labels and weights."
        raise ReadError(message, ["positives", "rows"])
    return replace(choices, y_prob=y_prob)


def _by_fixed_names(columns: list[_Column], choices: Choices) -> Choices:
    """Optional columns are taken up unasked only under names that can mean nothing else."""
    names = {column.name.casefold().replace(" ", "_"): column.name for column in columns}
    unasked = choices.rows is None and choices.positives is None
    if unasked and not (choices.y_true or choices.weight) and {"positives", "rows"} <= set(names):
        choices = replace(choices, positives=names["positives"], rows=names["rows"])
    if choices.rows and choices.group is None:
        choices = replace(choices, group=names.get("group"))
    if not choices.rows and choices.weight is None:
        choices = replace(choices, weight=names.get("sample_weight"))
    if choices.split is None:
        named = [c for c in columns if c.words & vocabulary.SPLIT and c.name != choices.group]
        asked = choices.calibration is not None or bool(choices.rows)
        splits = [c.name for c in named if c.labels & _SPLIT_VALUES or asked]
        choices = replace(choices, split=splits[0] if len(splits) == 1 else None)
    return choices


def _scores(free: list[_Column]) -> list[_Column]:
    excluded = vocabulary.WEIGHT | vocabulary.INDEX
    free = [c for c in free if c.names_score or not c.words & excluded]
    free = [c for c in free if not (c.names_outcome and c.holds_labels)]
    named = [c for c in free if c.names_score and c.fractional]
    unnamed = [c for c in free if c.fractional and c.in_range]
    whole = [c for c in free if c.names_score and c.numeric]
    return [c for c in named if c.in_range] or named or unnamed or whole


def _outcome(others: list[_Column], scores: list[_Column], table: Table) -> _Column:
    labelled = [c for c in others if c.holds_labels and not c.words & vocabulary.INDEX]
    labelled = [c for c in labelled if not c.names_score]
    binary = [c for c in labelled if len(c.labels) <= 2]
    signs: list[tuple[list[_Column], Callable[[_Column], bool]]] = [
        (labelled, lambda c: c.names_outcome and c.words <= vocabulary.OUTCOME),
        (labelled, lambda c: c.names_outcome),
        (binary, lambda c: len(c.name) > 3 and any(c.name in score.name for score in scores)),
        (labelled, lambda c: _share_named(scores, c.labels) == 1 and not c.labels <= set(TRUTH)),
        (binary, lambda c: len(c.labels) == 2 or c.labels <= set(TRUTH)),
        (labelled, lambda c: len(labelled) == 1),
    ]
    found = next(filter(None, ([c for c in pool if sign(c)] for pool, sign in signs)), [])
    if len(found) == 1:
        return found[0]
    if found:
        names = [column.name for column in found]
        raise ReadError(
            f"Which column holds the outcome? {listed(names)} could.", ["y_true"], names
        )
    message = f"No column plainly holds the outcome; the columns are {listed(table.columns)}."
    raise ReadError(message, ["y_true"], table.columns)


def _share_named(columns: Sequence[_Column], labels: set[str]) -> float:
    """The share of these labels that have a column of their own."""
    names = class_names([column.name for column in columns], labels)
    return len(labels.intersection(map(label_key, names))) / max(1, len(labels))


def are_shares(columns: Sequence[Floats]) -> bool:
    """Whether these columns sum to 1 in most of the rows that they all fill."""
    matrix = np.column_stack(columns).clip(-2, 2)
    filled = matrix[~np.isnan(matrix).any(axis=1)]
    return bool(2 * np.count_nonzero(sums_to_one(filled)) > len(filled))


def _class_columns(
    outcome: _Column, free: list[_Column], table: Table, choices: Choices
) -> list[_Column]:
    """The columns of one model that has one for each class, if there is such a set."""
    free = sorted((c for c in free if c.in_range), key=lambda c: table.position(c.name, "y_prob"))
    bearing = [c for c in free if any(bears(c.name, label) for label in outcome.labels)]
    usable = [c for c in free if c.fractional or not c.values.any()]
    named = [c for c in usable if c.names_score]
    for columns in sorted((usable, named, bearing), key=len, reverse=True):
        if len(columns) > 1 and _share_named(columns, outcome.labels) > 0.5:
            many = choices.logits or (len(columns) > 2 and columns is bearing)
            if many or are_shares([column.values for column in columns]):
                return columns
    return []


def _one_side(outcome: _Column, scores: list[_Column]) -> list[_Column]:
    """Two columns that sum to 1 are one model, of which one side belongs to the outcome."""
    if len(scores) != 2 or not are_shares([column.values for column in scores]):
        return scores
    if _share_named(scores, outcome.labels) > 0.5:
        return scores
    if len(own := [column for column in scores if bears(outcome.name, column.name)]) == 1:
        return own
    names = [column.name for column in scores]
    message = f"{listed(names)} sum to 1. Which is the probability of the positive class?"
    raise ReadError(message, ["y_prob"], names)


def _predicted(others: list[_Column], outcome: _Column, score: _Column) -> str | None:
    """The predicted label, if the score is the confidence in it and not one class's probability."""
    guesses = [c for c in others if c.words & vocabulary.PREDICTED and c.holds_labels]
    if len(guesses) != 1:
        return None
    confident = bool(score.words & vocabulary.CONFIDENCE)
    if len(guesses[0].labels) > 2 and (len(outcome.labels) > 2 or confident):
        return guesses[0].name
    # Of two classes, the predicted one never has a probability under a half.
    if (score.values < 0.5).any() or len(guesses[0].labels) < 2:
        return None
    if confident:
        return guesses[0].name
    raise ReadError(
        f"No score in {quoted(score.name)} is under 0.5. Is it the confidence in the label "
        f"{quoted(guesses[0].name)}, or the probability of the positive class?",
        ["predicted"],
        [guesses[0].name, ""],
    )
