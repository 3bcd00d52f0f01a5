"""What the names of columns and labels tell about them."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from itertools import takewhile

from caliblab.data.cells import TRUTH, label_key


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


# A name with one of the first words says that its column is the outcome. The others only hint at
# it, unless they stand alone.
TRUTHFUL = _set("y true truth actual outcome obs observed gt")
OUTCOME = TRUTHFUL | _set("label labels target class event")
# Likewise for scores.
PREDICTED = _set("pred preds predict predicted prediction predictions hat yhat ypred")
CONFIDENCE = _set("confidence conf")
CHANCE = _set("p prob probs proba probability probabilities")
FORECAST = PREDICTED | CONFIDENCE | CHANCE | _set("forecast logit logits")
SCORE = FORECAST | _set("score scores risk estimate")
UNITS = _set("pct percent")
WEIGHT = _set("weight weights w wt")
INDEX = _set("id index idx unnamed")
# These often have two values, and are not what a model predicts.
TRAITS = _set("sex gender male female fold")


@lru_cache(maxsize=2048)
def words(name: str) -> frozenset[str]:
    """
    >>> sorted(words("yTrue_2"))
    ['2', 'true', 'y']
    """
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name[:200])
    return frozenset(re.findall(r"[^\W\d_]+|\d+", spaced.casefold()))


def is_identifier(name: str) -> bool:
    """
    >>> [is_identifier(name) for name in ("rowIndex", "patientid", "customer_age", "paid")]
    [True, True, False, False]
    """
    holders = r"(row|patient|subject|person|customer|client|user|account)"
    joined = "".join(filter(str.isalpha, name.casefold()))
    pattern = rf"{holders}(id|index|key|no|number)?|index|idx|key"
    return bool(words(name) & {"id", "uuid"} or re.fullmatch(pattern, joined))


def bears(column: str, label: str) -> bool:
    """Whether a column's name holds a label as whole words, and does not deny it."""
    found = words(column)
    denial = (found - words(label)) & {"not", "non", "no"}
    return bool(words(label)) and words(label) <= found and not denial


def side_named(column: str) -> bool | None:
    """The side of a yes-or-no outcome whose probability this column is called, if any.

    >>> [side_named(name) for name in ("prob_0", "P(yes)", "model_0", "prob")]
    [False, True, None, None]
    """
    rest = words(column) - CHANCE - {"class", "pred", "predicted", "y"}
    named = len(rest) == 1 and words(column) & CHANCE
    return TRUTH.get(min(rest)) if named else None


def _shared_start(names: Sequence[str]) -> int:
    letters = map(set, zip(*names, strict=False))
    return len(list(takewhile(lambda found: len(found) == 1, letters)))


def class_sets(columns: Iterable[str], labels: Collection[str]) -> list[dict[str, str]]:
    """Sets of columns named alike but for a label, which most of these label keys have a place in.

    Each maps its columns to their classes, and takes in classes that are not among the labels.

    >>> class_sets(["a_0", "a_1", "b_0", "b_1", "b_2", "c_1"], {"0", "1"})
    [{'a_0': '0', 'a_1': '1'}, {'b_0': '0', 'b_1': '1', 'b_2': '2'}]
    """
    keys = {key.replace("_", " ") for key in labels}
    lengths, names = set(map(len, keys)), [name for name in columns if len(name) < 200]
    covered: dict[tuple[str, str], set[str]] = defaultdict(set)
    for name in names:
        text = name.lower().replace("_", " ")
        for length in lengths:
            for start in range(len(text) - length + 1):
                if (key := text[start : start + length]) in keys:
                    covered[name[:start], name[start + length :]].add(key)
    most = max([2, len(keys) // 2 + 1, *map(len, covered.values())])
    spelled = {key.replace("_", " "): key for key in labels}

    def as_label(text: str) -> str:
        return text if text.lower() in labels else spelled.get(text.lower().replace("_", " "), text)

    return [
        {
            name: as_label(name[len(start) : len(name) - len(end)])
            for name in names
            if name.startswith(start) and name.endswith(end) and len(name) > len(start + end)
        }
        for (start, end), found in covered.items()
        if len(found) == most
    ]


def differing_parts(columns: Sequence[str]) -> list[str]:
    """The names less the whole words with which all start and end.

    >>> differing_parts(["p_cat", "p_cow"]), differing_parts(["prob1", "probtie"])
    (['cat', 'cow'], ['1', 'tie'])
    """

    def shared(names: Sequence[str]) -> int:
        inside = re.compile(r"[^\W\d_]{2}|\d\d").fullmatch
        ends = range(min(_shared_start(names), min(map(len, names)) - 1), 0, -1)
        return next((at for at in ends if not all(inside(n[at - 1 : at + 1]) for n in names)), 0)

    start = shared(columns)
    rests = [name[start:] for name in columns]
    end = shared([rest[::-1] for rest in rests])
    return [rest[: len(rest) - end] for rest in rests]


def class_names(columns: Sequence[str], labels: Collection[str]) -> list[str]:
    """The columns' names less the shared start and end that best lays bare these label keys.

    >>> class_names(["P(cat)", "P(cow)", "P(camel)"], {"cat", "cow"})
    ['cat', 'cow', 'camel']
    """
    starts = range(min(60, _shared_start(columns)) + 1)
    ends = range(min(30, _shared_start([name[::-1] for name in columns])) + 1)
    cuts = ([name[a : len(name) - b].strip() for name in columns] for a in starts for b in ends)
    return max(cuts, key=lambda names: sum(label_key(name) in labels for name in names))
