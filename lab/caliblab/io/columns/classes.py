"""Columns that belong together: a score for each class, or an outcome for each."""

from collections.abc import Collection, Sequence

import numpy as np

from caliblab.data.cells import label_key
from caliblab.data.checks import listed, quoted
from caliblab.data.labels import Labels
from caliblab.io.columns.choices import Answer, Choices, ReadError, question
from caliblab.io.columns.collecting import SKIP, Scan
from caliblab.io.columns.evidence import are_shares
from caliblab.io.columns.profile import FEW_LABELS, Profile
from caliblab.io.columns.vocabulary import class_sets, differing_parts, words

# One model's columns, and the class of each.
ClassColumns = dict[Profile, str]


def class_models(
    columns: Sequence[Profile], labels: Collection[str], choices: Choices
) -> list[ClassColumns]:
    """Each set of columns that bear these label keys and are one model."""
    by_name, models = {column.name: column for column in columns}, []
    for names in class_sets(by_name, labels):
        named = {by_name[name]: label for name, label in names.items()}
        seen = {column: label for column, label in named.items() if label_key(label) in labels}
        # A class may have no rows, but `predict` is no class of `p0` and `p1`.
        whole = {c: label for c, label in named.items() if c in seen or c.graded or not c.varies}
        if not (choices.y_prob or any(column.graded or column.says_score for column in seen)):
            continue  # features that were one-hot encoded
        if choices.logits:
            first, label = next(iter(seen.items()))
            # Else model_0 and model_1 would pass for the classes of a 0/1 outcome.
            stem = words(first.name) - words(label)
            if len(seen) > 2 or not label.isdigit() or stem <= {"logit", "logits"}:
                models.append(whole if stem or choices.y_prob else seen)
            continue
        shares = (each for each in (whole, seen) if are_shares([c.values for c in each]))
        if found := next(shares, None):
            models.append(found)
        elif len(seen) > 2 and all(column.graded for column in seen):
            models.append(whole if choices.y_prob else seen)  # to be refused for its sums
    return models


def declared_model(scores: Sequence[Profile], labels: Labels, choices: Choices) -> ClassColumns:
    """The columns in the order of the chosen classes."""
    keys = set(map(label_key, choices.classes))
    if not len(keys) == len(choices.classes) == len(scores) > 1 or keys.isdisjoint(labels.keys):
        raise ReadError(
            f"Each of {listed([score.name for score in scores])} needs its own label of "
            f"{quoted(labels.name)}, got {listed(choices.classes)}.",
            ["classes", "y_prob"],
        )
    if keys == set(map(label_key, differing_parts([score.name for score in scores]))):
        choices.refuse(["classes"], "the columns' own names give their classes")
    return dict(zip(scores, choices.classes, strict=True))


def ask_if_unnamed(scores: Sequence[Profile], labels: Labels, models: list[ClassColumns]) -> None:
    """As many shares as labels, but not named for them, are never matched by order unasked."""
    keys = labels.present()
    named = any(set(keys) <= set(map(label_key, model.values())) for model in models)
    if not named and len(keys) == len(scores) > 2 and are_shares([s.values for s in scores]):
        ordered = sorted(keys, key=lambda key: (key.isdigit() and int(key), labels.spelled(key)))
        classes = tuple(map(labels.spelled, ordered))
        names = listed([score.name for score in scores])
        raise question(
            f"Which class of {quoted(labels.name)} is each of {names} for?",
            [Answer(f"{listed(classes)}, in that order", {"classes": classes})],
        )


def class_outcomes(free: Sequence[Profile], scores: Sequence[Profile]) -> list[Profile]:
    """A 0/1 column for each of the scores, in their order, of which one is 1 in each row."""
    if len(scores) < 2 or not are_shares([score.values for score in scores]):
        return []
    classes = [label_key(part) for part in differing_parts([score.name for score in scores])]
    flags = {column.name: column for column in free if column.contents.has_at_most(FEW_LABELS)}
    for names in class_sets(flags, set(classes)):
        by_class = {label_key(label): flags[name] for name, label in names.items()}
        found = [by_class[key] for key in dict.fromkeys(classes) if key in by_class]
        ones = [column.labels.meaning("1").astype(np.float64) for column in found]
        if len(found) < len(scores) or not are_shares(ones):
            continue
        # They may be a feature's, if they are not named as outcomes and another column could be.
        others = (column for column in flags.values() if column not in found)
        rival = any(c.says_outcome or len(c.labels.counts) == len(scores) for c in others)
        if all(column.hints_outcome for column in found) or not rival:
            return found
    return []


def one_hot_labels(scan: Scan, columns: Sequence[str]) -> Labels:
    """The class whose column holds 1."""
    ones, zeros, codes = (np.zeros(len(scan.kept), np.intp) for _ in range(3))
    for at, name in enumerate(columns):
        labels = scan.contents[name].labels
        marked = labels.meaning("1")
        ones += marked
        zeros += labels.meaning("0")
        codes[marked] = at
    blank = ones + zeros == 0
    codes[blank] = len(columns)
    astray = (ones != 1) | (ones + zeros < len(columns))
    row = scan.reject(astray & ~blank, "with no single true class")
    if row is not None:
        message = f"{scan.place(row)}: one of {listed(columns)} must be 1, and the others 0."
        raise question(message, [SKIP], "class_outcomes")
    return Labels(" / ".join(columns), [*differing_parts(columns), ""], codes)
