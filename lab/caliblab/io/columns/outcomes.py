"""From a column of labels to outcomes or classes."""

import math
from collections.abc import Sequence

import numpy as np

from caliblab.data.arrays import Bools, Floats, Indices
from caliblab.data.cells import TRUTH, alike, label_key, number
from caliblab.data.checks import listed, quoted
from caliblab.data.labels import Labels
from caliblab.data.roles import spelled
from caliblab.io.columns.choices import Answer, Choices, ReadError, question
from caliblab.io.columns.collecting import SKIP, Rule, Scan, as_missing
from caliblab.io.columns.evidence import link
from caliblab.io.columns.profile import Profile
from caliblab.io.columns.vocabulary import bears, side_named, words

_ANY_AMOUNT = Rule(-1e300, 1e300, "a number")


def outcome_labels(scan: Scan, column: Profile) -> Labels:
    """The column's labels, once an amount has been cut and a blank has been explained."""
    choices, name = scan.choices, column.name
    if choices.above is not None:
        if not math.isfinite(cut := number(choices.above)):
            raise ReadError(f"The cut must be a number, got {quoted(choices.above)}.", ["above"])
        amounts = scan.numbers(name, _ANY_AMOUNT)
        scan.notes.append(f"{quoted(name)} counts as 1 above {spelled(cut)}, and else as 0.")
        labels = Labels(name, ["0", "1", ""], np.where(np.isnan(amounts), 2, amounts > cut))
    else:
        labels = column.labels
    present = labels.present()
    blank = ~labels.among(present)
    if choices.blank == "negative":
        scan.notes.append(f"A blank in {quoted(name)} is a negative outcome.")
        return labels.with_blanks_negative(choices.positive)
    if choices.blank is None and len(present) == 1 and TRUTH.get(present[0], True) and blank.any():
        label = labels.spelled(present[0])
        raise question(
            f"Column {quoted(name)} holds only {quoted(label)} and blanks. What does a blank mean?",
            [
                Answer("A negative outcome", {"blank": "negative", "positive": label}),
                Answer("The outcome is not known", {"blank": "missing"}),
            ],
        )
    return labels


def ask_if_amount(column: Profile, choices: Choices) -> None:
    """An outcome of many numbers, where the scores are of one event, needs a cut."""
    if choices.above or column.sides or column.span is None or column.contents.has_at_most(3):
        return
    amounts = column.contents.numbers()
    cuts = dict.fromkeys(
        [0.0] * bool(column.span[0] <= 0) + [float(f"{np.nanmedian(amounts):.3g}")]
    )
    answers = [
        Answer(f"Positive if above {cut:g}", {"above": spelled(cut)}, f"{share:.0%} of rows")
        for cut in cuts
        if (share := np.mean(amounts > cut))
    ]
    message = (
        f"Column {quoted(column.name)} holds amounts ({column.first_values()}). Above which is an "
        "outcome positive?"
    )
    raise question(message, answers, "above", "y_true")


def positive_of(labels: Labels, positive: str | None) -> str:
    """The chosen label, or else yes, true or 1, also as in `Class1`. With 1 and 2 it asks."""
    keys = labels.present()[:2]
    if positive is not None:
        usual = [key for key in keys if alike(key, label_key(positive))]
    elif all(key.isdigit() for key in keys) and "0" not in keys:
        usual = []
    else:
        usual = [key for key in keys if TRUTH.get(key, "1" in words(key))]
    if len(usual) != 1:
        raise which_positive(labels, keys[::-1])  # events are usually the rarer
    return labels.spelled(usual[0])


def which_positive(labels: Labels, keys: Sequence[str], lead: str = "") -> ReadError:
    """`keys` has the likeliest first."""
    counts = labels.counts
    holds = f"Column {quoted(labels.name)} holds {_names(labels, sorted(keys))}."
    answers = [
        Answer(
            labels.spelled(k), {"positive": labels.spelled(k)}, f"{counts.get(k, 0):,} of the rows"
        )
        for k in keys
    ]
    return question(f"{lead or holds} Which label is the positive one?", answers, "y_prob")


def binary_outcome(
    scan: Scan, labels: Labels, positive: str | None, scores: dict[str, Floats]
) -> tuple[Bools, str]:
    """Whether each row is positive, and the positive label as the file spells it."""
    keys = labels.present()
    if not keys:
        raise ReadError(f"Column {quoted(labels.name)} holds no labels.", ["y_true"])
    yes, no = _sides(labels, keys, positive, scores)
    _keep_labels(scan, labels, keys, yes + no, f"a third label beside {_names(labels, no + yes)}")
    return labels.among(yes), labels.spelled(yes[0]) if yes else positive or "1"


def _sides(
    labels: Labels, keys: list[str], positive: str | None, scores: dict[str, Floats]
) -> tuple[list[str], list[str]]:
    """The positive and the negative keys. `keys` has the commonest first."""
    wanted = None if positive is None else label_key(positive)
    sides = labels.sides(positive)
    if sides and (wanted is None or wanted in TRUTH):
        return sides
    if wanted is None:
        # A digit in a name such as model_0 is no label.
        borne = [k for k in keys[:2] if all(bears(s, k) for s in scores) and not k.isdigit()]
        borne = [k for k in borne if not any(k != other and bears(other, k) for other in borne)]
        wanted = borne[0] if len(borne) == 1 else None
    if wanted in keys and not (labels.are_many and len(labels.codes) > 20):
        return [wanted], [key for key in keys if key != wanted][:1]
    first = next(iter(scores.values()))
    holds = f"Column {quoted(labels.name)} holds {_names(labels, sorted(keys))}"
    if positive is not None and wanted not in keys:
        lead = f"{holds}, and no {quoted(positive)}."
        raise which_positive(labels, _by_mean_score(labels, keys[:2], first), lead)
    if labels.are_many:
        raise ReadError(
            f"{holds}. An outcome has two labels, unless each class has a score column that bears "
            "its name, or a column holds the predicted label.",
            ["y_true", "y_prob", "predicted", "missing"],
        )
    raise which_positive(labels, _by_mean_score(labels, keys[:2], first))


def _by_mean_score(labels: Labels, keys: list[str], score: Floats) -> list[str]:
    return sorted(keys, key=lambda key: -link(score, labels.among([key]).astype(float)).correlation)


def confirm_positive(scan: Scan, labels: Labels, outcome: Bools, scores: dict[str, Floats]) -> None:
    """Ask about scores that fall as the outcome rises, or are named for its negative label."""
    known = scan.kept & ~labels.blank
    events = np.where(known, outcome, np.nan)
    links = {name: link(score, events, scan.sizes) for name, score in scores.items()}
    contrary = [
        name
        for name, each in links.items()
        if (each.correlation < 0 if each.clear else side_named(name) is False)
    ]
    sides = [labels.codes[known & side] for side in (~outcome, outcome)]
    if not contrary or not all(map(len, sides)):
        return
    no, yes = (labels.names[codes.min()] for codes in sides)
    other = [Answer(f"Of {quoted(no)}", {"positive": no})]
    if upright := tuple(name for name in scores if name not in contrary):
        other = [] if scan.choices.y_prob else [Answer("Leave it out", {"y_prob": upright})]
    sign = "is higher" if links[contrary[0]].clear else "is named as if it were higher"
    raise question(
        f"{quoted(contrary[0])} {sign} where {quoted(labels.name)} is {quoted(no)} than where it "
        f"is {quoted(yes)}. Which label is it the probability of?",
        [*other, Answer(f"Of {quoted(yes)}, all the same", {"positive": yes})],
    )


def same_labels(labels: Labels, other: Labels) -> Bools:
    """Where two columns agree. Yes and 1 do, if neither column has other labels."""
    sided = all(len(each.counts) < 3 and set(each.counts) <= set(TRUTH) for each in (labels, other))
    meanings: dict[object, int] = {}

    def recoded(column: Labels) -> Indices:
        keys = (TRUTH.get(key, key) if sided else key for key in column.keys)
        return np.array([meanings.setdefault(key, len(meanings)) for key in keys])[column.codes]

    return np.asarray(recoded(labels) == recoded(other))


def unnamed(labels: Labels) -> Bools:
    """The rows with no label. Among classes, "none" is one."""
    return ~labels.among({*labels.present(), *({"none"} - labels.declared_missing)})


def class_indices(scan: Scan, labels: Labels, classes: Sequence[str]) -> Indices:
    """The position of each row's class, and -1 where it has none."""
    positions = {label_key(name): at for at, name in enumerate(classes)}
    valid = [key for key in positions if key not in labels.declared_missing]
    _keep_labels(scan, labels, labels.present() + valid, valid, "a class with no score column")
    return np.array([positions[key] if key in valid else -1 for key in labels.keys], np.intp)[
        labels.codes
    ]


def _keep_labels(
    scan: Scan, labels: Labels, present: list[str], valid: list[str], fault: str
) -> None:
    if set(labels.keys) <= set(valid):
        return
    others = labels.among(present) & ~labels.among(valid)
    if (at := scan.reject(others, f"whose {quoted(labels.name)} is {fault}")) is None:
        return
    name = labels.names[labels.codes[at]]
    # As a code for missing, a number such as 0.5 would take real scores with it.
    answers = [as_missing([name], scan.choices)] * (not 0 <= number(name) <= 1) + [SKIP]
    if scan.count(others) > max(5, scan.count(scan.kept) / 4):
        answers = []  # these are no strays
    if set(valid) == {"0", "1"} and 1 < number(name) < 9:
        answers.insert(0, Answer("Anything above 0 is positive", {"above": "0"}))
    raise question(f"{scan.place(at, labels.name)}: {quoted(name)} is {fault}.", answers, "y_true")


def _names(labels: Labels, keys: Sequence[str]) -> str:
    return listed([labels.spelled(key) for key in keys])
