"""From a column of labels to outcomes, classes, a split or groups."""

from collections.abc import Sequence

import numpy as np

from caliblab.arrays import Bools, Indices
from caliblab.checks import listed, quoted
from caliblab.io.columns.choices import ReadError
from caliblab.io.columns.collecting import Labels, Scan
from caliblab.io.columns.vocabulary import FITTING, TESTING, TRAINING, bears, side_named
from caliblab.io.formats.cells import TRUTH, label_key
from caliblab.predictions import Column


def binary_outcome(scan: Scan, labels: Labels, positive: str | None) -> tuple[Bools, str]:
    """Whether each row is positive, and the positive label as the file spells it."""
    counts = np.bincount(labels.codes)
    keys = sorted(labels.present(), key=lambda key: (-counts[labels.keys[key]], key))
    if len(keys) == 1 and keys[0] not in TRUTH:
        # Beside "fraud" alone, "none" is the other label and not a missing one.
        keys += [key for key in ("none", "-") if key in set(labels.keys) - labels.declared_missing]
    if not keys:
        raise ReadError(f"Column {quoted(labels.name)} holds no labels.", ["y_true"])
    yes, no = _sides(labels, keys, positive, scan.choices.y_prob)
    _keep_labels(scan, labels, keys, yes + no, f"a third label beside {_names(labels, no + yes)}")
    return labels.among(yes), labels.spelled(yes[0]) if yes else positive or "1"


def _sides(
    labels: Labels, keys: list[str], positive: str | None, scores: Sequence[str]
) -> tuple[list[str], list[str]]:
    """The positive and the negative keys. `keys` has the commonest first."""
    wanted = None if positive is None else label_key(positive)
    known = [key for key in keys if key in TRUTH]
    if wanted is None and len(scores) == 1:
        # A digit in a name such as model_0 is no label.
        borne = [k for k in keys[:2] if bears(scores[0], k) and (k not in TRUTH or len(k) > 1)]
        borne = [key for key in borne if not key.lstrip("-").isdigit()]
        borne = [k for k in borne if not any(k != other and bears(other, k) for other in borne)]
        wanted = borne[0] if len(borne) == 1 else None
    plain = len(known) == len(keys) or len({TRUTH[key] for key in known}) == 2
    if plain and wanted is None and len(scores) == 1 and side_named(scores[0]) is False:
        raise ReadError(
            f"{quoted(scores[0])} is named like the probability of the negative label. "
            f"Which label of {quoted(labels.name)} is it the probability of?",
            ["positive", "y_prob"],
            map(labels.spelled, sorted(keys)),
        )
    if plain and (wanted is None or (wanted in TRUTH and (TRUTH[wanted] or "-1" not in keys))):
        # Beside 0 and 1, -1 is a third label.
        known = [key for key in known if key != "-1" or "0" not in known]
        side = wanted is None or TRUTH[wanted]
        return [k for k in known if TRUTH[k] == side], [k for k in known if TRUTH[k] != side]
    if wanted in keys:
        return [wanted], [key for key in keys if key != wanted][:1]
    names = [labels.spelled(key) for key in sorted(keys)]
    holds = f"Column {quoted(labels.name)} holds {listed(names)}"
    if positive is not None:
        raise ReadError(f"{holds}, and no {quoted(positive)}.", ["positive"], names)
    if len(keys) > 2:
        raise ReadError(
            f"{holds}. An outcome has two labels, unless each class has a score column that bears "
            "its name, or a column holds the predicted label.",
            ["positive", "missing", "y_true", "y_prob", "predicted"],
            names,
        )
    raise ReadError(f"{holds}. Which label is the positive one?", ["positive"], names)


def top_label_outcome(scan: Scan, labels: Labels, predicted: Labels) -> Bools:
    for column in (labels, predicted):
        real = column.present() + [key for key in ("none",) if key not in column.declared_missing]
        scan.leave_out(~column.among(real), f"with no {quoted(column.name)}")
    as_true = np.array([labels.keys.get(key, -1) for key in predicted.keys], dtype=np.int32)
    right: Bools = as_true[predicted.codes] == labels.codes
    return right


def class_indices(scan: Scan, labels: Labels, classes: Sequence[str]) -> Indices:
    positions = {label_key(name): at for at, name in enumerate(classes)}
    valid = [key for key in positions if key not in labels.declared_missing]
    _keep_labels(scan, labels, labels.present() + valid, valid, "a class with no score column")
    return np.array([positions.get(key, 0) for key in labels.keys], dtype=np.intp)[labels.codes]


def _keep_labels(
    scan: Scan, labels: Labels, present: list[str], valid: list[str], fault: str
) -> None:
    if set(labels.keys) <= set(valid):
        return
    scan.leave_out(~labels.among(present), f"with no {quoted(labels.name)}")
    at = scan.reject(~labels.among(valid), f"whose {quoted(labels.name)} is {fault}")
    if at is not None:
        name = labels.names[labels.codes[at]]
        message = f"{scan.place(at, labels.name)}: {quoted(name)} is {fault}."
        raise ReadError(message, ["missing", "skip_invalid"], [name])


def _names(labels: Labels, keys: list[str]) -> str:
    return listed([labels.spelled(key) for key in keys])


def calibration_rows(scan: Scan, split: Labels) -> tuple[Bools | None, str | None]:
    """The rows on which repairs are fitted, and the value that marks them."""
    keys, asked = sorted(split.present()), scan.choices.calibration
    holds = f"The split column {quoted(split.name)} holds {_names(split, keys) or 'nothing'}"
    if asked is None and len(keys) < 2:
        scan.notes.append(f"{holds} alone, so it does not split the rows.")
        return None, None
    kinds = FITTING if asked is None else [{label_key(asked)}]
    fitting = next(filter(None, ([key for key in keys if key in kind] for kind in kinds)), [])
    if len(fitting) != 1 or len(keys) < 2:
        message = f"{holds}. Which marks the rows to fit repairs on, leaving others to judge them?"
        raise ReadError(message, ["calibration", "split"], map(split.spelled, keys))
    others = [key for key in keys if key not in fitting]
    judged = (
        [k for k in others if k in TESTING] or [k for k in others if k not in TRAINING] or others
    )
    scan.leave_out(~split.among(fitting + judged), f"with another value of {quoted(split.name)}")
    scan.notes.append(
        f"Repairs are fitted where {quoted(split.name)} is {_names(split, fitting)}, and all "
        f"figures are for {_names(split, judged)}."
    )
    return split.among(fitting), split.spelled(fitting[0])


def groups_of(labels: Labels, kept: Bools | slice) -> Column:
    """Groups in order of name. Rows without one form a group: "NA" may well be a region."""
    blank = {"", "nan", "null", *labels.declared_missing}
    names = ["(missing)" if key in blank else labels.spelled(key) for key in labels.keys]
    codes = labels.codes[kept]
    ordered = sorted({names[code] for code in np.flatnonzero(np.bincount(codes))})
    positions = {name: at for at, name in enumerate(ordered)}
    recoded = np.array([positions.get(name, 0) for name in names], dtype=np.intp)[codes]
    return Column(labels.name, recoded, tuple(ordered))
