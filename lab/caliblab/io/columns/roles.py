"""Which column is which, where the names and the first rows make that plain."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from caliblab.arrays import Floats
from caliblab.checks import listed, quoted
from caliblab.io.columns import vocabulary
from caliblab.io.columns.choices import Choices, ReadError
from caliblab.io.columns.profile import Profile
from caliblab.io.columns.vocabulary import bears, class_names, side_named
from caliblab.io.formats.cells import TRUTH, label_key
from caliblab.io.formats.tables import Table
from caliblab.multiclass.inputs import sums_to_one

_SPLIT_VALUES = vocabulary.TESTING.union(*vocabulary.FITTING)


def resolve(table: Table, choices: Choices) -> Choices:
    """The choices with every column settled and spelled as in the table, or an error that asks."""
    columns = [Profile(table, at, choices) for at in range(len(table.columns))]
    by_name = {column.name: column for column in columns}
    choices = _by_fixed_names(columns, _spelled(table, choices))
    taken = {*choices.columns().values(), *choices.y_prob}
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
            scores = _one_side(outcome, scores, choices)
        predicted = choices.predicted
        if predicted is None and len(scores) == 1:
            predicted = _predicted(others, outcome, scores[0], choices.positive)
        choices = replace(choices, y_true=outcome.name, predicted=predicted)
    return replace(choices, y_prob=tuple(column.name for column in scores))


def score_columns(table: Table, choices: Choices) -> list[str]:
    """The columns that look like scores, in a file that need not hold outcomes."""
    columns = [Profile(table, at, choices) for at in range(len(table.columns))]
    return [column.name for column in _scores(columns)]


def _spelled(table: Table, choices: Choices) -> Choices:
    def spell(name: str, field: str) -> str:
        return table.columns[table.position(name, field)]

    y_prob = tuple(dict.fromkeys(spell(name, "y_prob") for name in choices.y_prob))
    named: dict[str, Any] = {field: spell(name, field) for field, name in choices.columns().items()}
    choices = replace(choices, **named)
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


def _by_fixed_names(columns: list[Profile], choices: Choices) -> Choices:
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


def _scores(free: list[Profile]) -> list[Profile]:
    excluded = vocabulary.WEIGHT | vocabulary.INDEX
    free = [c for c in free if c.names_score or not c.words & excluded]
    free = [c for c in free if not (c.names_outcome and c.holds_labels)]
    free = [c for c in free if c.words != {"p", "value"}]
    named = [c for c in free if c.names_score and c.fractional]
    unnamed = [c for c in free if c.fractional and c.in_range]
    whole = [c for c in free if c.names_score and c.numeric]
    graded = [c for c in whole if c.words <= vocabulary.PROBABILITY and len(c.labels) > 2]
    if graded and unnamed and not named:
        names = [column.name for column in graded + unnamed]
        raise ReadError(f"Which column holds the scores? {listed(names)} could.", ["y_prob"], names)
    return [c for c in named if c.in_range] or named or unnamed or whole


def _outcome(others: list[Profile], scores: list[Profile], table: Table) -> Profile:
    labelled = [c for c in others if c.holds_labels and not c.words & vocabulary.INDEX]
    labelled = [c for c in labelled if not c.names_score]
    binary = [c for c in labelled if c.two_valued]
    likely = [c for c in labelled if not c.words <= vocabulary.TRAITS]
    signs: list[tuple[list[Profile], Callable[[Profile], bool]]] = [
        (labelled, lambda c: c.names_outcome and c.words <= vocabulary.OUTCOME),
        (labelled, lambda c: c.names_outcome),
        (binary, lambda c: any(_is_about(score, c) for score in scores)),
        (labelled, lambda c: _share_named(scores, c.labels) == 1 and not c.labels <= set(TRUTH)),
        (likely, lambda c: c in binary and (len(c.labels) > 1 or c.labels <= set(TRUTH))),
        (likely, lambda c: len(labelled) == 1),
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


def _is_about(score: Profile, outcome: Profile) -> bool:
    """As `fraud_score` is about `is_fraud`."""
    subject = "".join(filter(str.isalnum, outcome.name.casefold().removeprefix("is_")))
    return len(subject) > 3 and subject in score.name.casefold().replace("_", "").replace(" ", "")


def _share_named(columns: Sequence[Profile], labels: set[str]) -> float:
    """The share of these labels that have a column of their own."""
    names = class_names([column.name for column in columns], labels)
    return len(labels.intersection(map(label_key, names))) / max(1, len(labels))


def are_shares(columns: Sequence[Floats]) -> bool:
    """Whether these columns sum to 1 in most of the rows that they all fill."""
    matrix = np.column_stack(columns).clip(-2, 2)
    filled = matrix[~np.isnan(matrix).any(axis=1)]
    return bool(2 * np.count_nonzero(sums_to_one(filled)) > len(filled))


def _class_columns(
    outcome: Profile, free: list[Profile], table: Table, choices: Choices
) -> list[Profile]:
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


def _one_side(outcome: Profile, scores: list[Profile], choices: Choices) -> list[Profile]:
    """Two columns that sum to 1 are one model, of which one side belongs to the outcome."""
    if len(scores) != 2 or not are_shares([column.values for column in scores]):
        return scores
    if _share_named(scores, outcome.labels) > 0.5:
        return scores
    if len(own := [column for column in scores if bears(outcome.name, column.name)]) == 1:
        return own
    sides = [side_named(column.name) for column in scores]
    if set(sides) == {False, True} and outcome.labels <= set(TRUTH) and choices.positive is None:
        return [scores[sides.index(True)]]
    names = [column.name for column in scores]
    message = f"{listed(names)} sum to 1. Which is the probability of the positive class?"
    raise ReadError(message, ["y_prob"], names)


def _predicted(
    others: list[Profile], outcome: Profile, score: Profile, positive: str | None
) -> str | None:
    """The predicted label, if the score is the confidence in it and not one class's probability."""
    guesses = [c for c in others if c.words & vocabulary.PREDICTED and c.holds_labels]
    confident = bool(score.words & vocabulary.CONFIDENCE)
    of_top_class = confident or "top" in score.words
    names_class = any(bears(score.name, label) for label in outcome.labels)
    if len(guesses) != 1 or (names_class and not of_top_class):
        return None
    if len(guesses[0].labels) > 2 and (len(outcome.labels) > 2 or confident):
        return guesses[0].name if positive is None else None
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
