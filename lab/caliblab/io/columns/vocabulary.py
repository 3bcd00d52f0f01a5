"""What the names of columns and labels tell about them."""

import re
from collections.abc import Collection, Sequence
from functools import lru_cache
from itertools import takewhile

from caliblab.io.formats.cells import TRUTH, label_key


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


OUTCOME = _set("y true truth label labels target outcome obs observed actual class event gt gold")
PREDICTED = _set("pred preds predict predicted prediction predictions hat yhat ypred estimate")
CONFIDENCE = _set("confidence conf")
_CHANCE = _set("p prob probs proba probability probabilities")
PROBABILITY = _CHANCE | _set("score scores risk logit logits")
SCORE = PREDICTED | CONFIDENCE | PROBABILITY | {"forecast"}
WEIGHT = _set("weight weights w wt")
INDEX = _set("id index idx unnamed")
# These often have two values, and are not what a model predicts.
TRAITS = _set("sex gender male female fold")
SPLIT = _set("split set subset partition")

# Values of a split column. Repairs are fitted on the first of these kinds that occurs.
TRAINING = _set("train training")
FITTING = (_set("calibration calibrate calib cal fit"), _set("validation valid val dev"), TRAINING)
TESTING = _set("test testing holdout eval evaluation")


@lru_cache(maxsize=2048)
def words(name: str) -> frozenset[str]:
    """
    >>> sorted(words("yTrue_2"))
    ['2', 'true', 'y']
    """
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name[:200])
    return frozenset(re.findall(r"[^\W\d_]+|\d+", spaced.casefold()))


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
    rest = words(column) - _CHANCE - {"class", "pred", "predicted", "y"}
    named = len(rest) == 1 and words(column) & _CHANCE
    return TRUTH.get(min(rest)) if named else None


def _shared_start(names: Sequence[str]) -> int:
    letters = map(set, zip(*names, strict=False))
    return len(list(takewhile(lambda found: len(found) == 1, letters)))


def class_names(columns: Sequence[str], labels: Collection[str]) -> list[str]:
    """The columns' names less the shared start and end that best lays bare these label keys.

    >>> class_names(["P(cat)", "P(cow)", "P(camel)"], {"cat", "cow"})
    ['cat', 'cow', 'camel']
    """
    starts = range(min(60, _shared_start(columns)) + 1)
    ends = range(min(30, _shared_start([name[::-1] for name in columns])) + 1)
    cuts = ([name[a : len(name) - b].strip() for name in columns] for a in starts for b in ends)
    return max(cuts, key=lambda names: sum(label_key(name) in labels for name in names))
