"""What the names of columns and labels tell about them."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from enum import IntEnum
from functools import lru_cache

from caliblab.data.cells import TRUTH


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


_TRUTH = _set("y true truth actual outcome obs observed gt")
_GENERAL = _set("is class event")
_LABEL = _set("label labels target")
_RESULT = _set(
    "class event result resolution response correct status won churn churned default defaulted "
    "fraud died death dead survived converted purchase purchased readmitted spam"
)
PREDICTED = _set("pred preds predict predicted prediction predictions hat yhat ypred")
CONFIDENCE = _set("confidence conf top")
CHANCE = _set("p prob probs proba probability probabilities pd")
FORECAST = PREDICTED | CHANCE | _set("confidence conf forecast logit logits logprob odds")
_SCORE = FORECAST | _set("score scores risk estimate")
_MODELS = _set(
    "model xgb xgboost lgb lgbm lightgbm catboost gbm boosting rf random forest lr logreg logistic "
    "glm svm nn mlp knn ensemble champion challenger"
)
# Numbers under these names are no scores, and two values under these no outcome.
_NO_SCORE = _set("weight weights w wt id index idx unnamed value date timestamp")
_NO_OUTCOME = _set("sex gender male female fold id index idx unnamed")
_DURATION = _set("t time days weeks months years duration follow followup futime survtime tte")
TIME_NAMES = ("date", "timestamp")


class Claim(IntEnum):
    """How plainly a name says that its column has a role, as the log-odds that it adds."""

    NONE = 0
    HINTED = 2  # `target_group`, `engagement_score`
    USUAL = 4  # `churned`, `status`
    NAMED = 7  # `label`, `prob`, `xgb`
    CERTAIN = 10  # `y_true`


@lru_cache(maxsize=2048)
def words(name: str) -> frozenset[str]:
    """
    >>> sorted(words("yTrue_2"))
    ['2', 'true', 'y']
    """
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name[:200])
    return frozenset(re.findall(r"[^\W\d_]+|\d+", spaced.casefold()))


def letters(name: str) -> frozenset[str]:
    return frozenset(word for word in words(name) if not word.isdigit())


def score_claim(name: str) -> Claim | None:
    """None if the name rules it out.

    >>> [score_claim(name).name for name in ("xgb_v2", "model_year", "risk", "age")]
    ['NAMED', 'HINTED', 'HINTED', 'NONE']
    """
    found = letters(name)
    if ("outcome" in found and not found & PREDICTED) or found == {"p", "value"}:
        return None
    if is_identifier(name) and not found & CHANCE:
        return None
    rest = found - _MODELS - _SCORE
    if found & FORECAST or (found & (_MODELS | _SCORE) and rest == {"y"}):
        return Claim.NAMED
    if found & _MODELS and all(len(word) <= 3 for word in rest):
        return Claim.NAMED
    hinted = found & (_SCORE | _MODELS) or re.search("pred|prob", name.casefold())
    if not hinted and found & _NO_SCORE:
        return None
    return Claim.HINTED if hinted else Claim.NONE


def outcome_claim(name: str) -> Claim | None:
    """None if the name rules it out."""
    found = letters(name)
    if score_claim(name) == Claim.NAMED or (found and found <= _NO_OUTCOME):
        return None
    if found & _TRUTH:
        return Claim.CERTAIN
    if found and found <= _LABEL:
        return Claim.NAMED
    if only_names_outcome(name):
        return Claim.USUAL
    return Claim.HINTED if found & (_LABEL | _RESULT) else Claim.NONE


def only_names_outcome(name: str) -> bool:
    """Whether it says nothing else, as `actual_close_time` does."""
    return bool(letters(name)) and letters(name) <= _TRUTH | _LABEL | _RESULT | {"is"}


def names_past_event(name: str) -> bool:
    """Whether it says what happened to a row. So do most outcomes, but some features too.

    >>> [names_past_event(name) for name in ("Relapsed", "signed_up", "married", "speed", "bed")]
    [True, True, True, False, False]
    """
    return any(re.fullmatch(r"\w{2,}[^e]ed", word) for word in letters(name))


def is_general(name: str) -> bool:
    """Whether it is a word for any category, as `class` is, and so may well name a feature."""
    return letters(name) <= _GENERAL


def names_duration(name: str, outcome: str) -> bool:
    """Whether it names a length of time and nothing else, but for the event.

    >>> [names_duration(name, "died") for name in ("os_months", "time_to_death", "days_overdue")]
    [True, True, False]
    """
    rest = letters(name) - _DURATION - _RESULT - letters(outcome) - {"survival", "surv", "observed"}
    return bool(words(name) & _DURATION) and all(len(word) <= 3 for word in rest)


def names_right_answers(outcome: str) -> bool:
    return letters(outcome) - {"is", "was", "answer", "model"} in ({"correct"}, {"right"})


def subject_of(name: str) -> frozenset[str]:
    """What an outcome or a score is about, without the words that say which of the two it is.

    >>> subject_of("has_edema") == subject_of("Edema prob") == {"edema"}
    True
    """
    return words(name) - _TRUTH - _LABEL - _SCORE - {"is", "has", "calibrated"}


def is_about(score: str, outcome: str) -> bool:
    """
    >>> is_about("Fraud Score", "is_fraud"), is_about("p_mass", "y_mass"), is_about("p_y", "y")
    (True, True, False)
    """
    subject = letters(outcome) - _TRUTH - _LABEL - _GENERAL
    found = (word in (score.casefold() if len(word) > 3 else words(score)) for word in subject)
    return bool(score_claim(score) and subject) and all(found)


def has_subject(score: str) -> bool:
    """Whether its name says what it is the score of.

    >>> [has_subject(name) for name in ("churn_probability", "xgboost_prob", "oof_pred", "ours")]
    [True, False, False, False]
    """
    return bool(score_claim(score)) and any(len(word) > 3 for word in subject_of(score) - _MODELS)


def names_scale(name: str, scale: str) -> bool:
    """
    >>> [names_scale(name, "logit") for name in ("logit_a", "log_odds", "odds")]
    [True, True, False]
    """
    spelled = re.sub(r"(?i)%|pct", " percent ", re.sub(r"(?i)log.?odds|logits", "logit", name))
    return scale != "score" and scale in words(spelled.replace("logprob", "log"))


def is_identifier(name: str) -> bool:
    """
    >>> [is_identifier(name) for name in ("rowIndex", "patientid", "cust_no", "paid")]
    [True, True, True, False]
    """
    holders = r"(row|patient|subject|person|cust|customer|client|user|account)"
    joined = "".join(filter(str.isalpha, name.casefold()))
    pattern = rf"{holders}(id|index|key|no|number)?|index|idx|key"
    return bool(words(name) & {"id", "uuid"} or re.fullmatch(pattern, joined))


def is_unnamed(name: str) -> bool:
    """As is the index that pandas saves."""
    return bool(re.fullmatch(r"(column|unnamed:) \d+", name.casefold()))


def bears(column: str, label: str) -> bool:
    """Whether a column's name holds a label as whole words, and does not deny it."""
    found = words(column)
    denial = (found - words(label)) & {"not", "non", "no"}
    return bool(words(label)) and words(label) <= found and not denial


def names_negative(column: str) -> bool:
    """Whether it is called the probability of a yes-or-no outcome's negative side.

    >>> [names_negative(name) for name in ("prob_0", "P(yes)", "model_0", "prob")]
    [True, False, False, False]
    """
    sides = [TRUTH.get(word) for word in subject_of(column) - _GENERAL]
    return bool(words(column) & CHANCE) and sides == [False]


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
        ends = (
            at for at in range(min(map(len, names)) - 1, 0, -1) if len({n[:at] for n in names}) == 1
        )
        return next((at for at in ends if not all(inside(n[at - 1 : at + 1]) for n in names)), 0)

    start = shared(columns)
    rests = [name[start:] for name in columns]
    end = shared([rest[::-1] for rest in rests])
    return [rest[: len(rest) - end] for rest in rests]
