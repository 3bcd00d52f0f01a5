"""What each statistic is called, and what it means in a few words."""

from collections.abc import Collection
from functools import lru_cache
from typing import NamedTuple

from caliblab.render.html import Html, join, tag


class Meaning(NamedTuple):
    """`better` is the sign of a change for the better, or 0 if there is none."""

    label: str
    gloss: str
    better: int = -1


SCORES = {
    "ece": Meaning("ECE", "mean gap over bins"),
    "mce": Meaning("MCE", "widest gap in a bin"),
    "brier": Meaning("Brier", "mean squared error"),
    "rel": Meaning("REL", "Murphy's reliability"),
    "res": Meaning("RES", "Murphy's resolution", 1),
    "unc": Meaning("UNC", "uncertainty of outcomes", 0),
    "mcb": Meaning("MCB", "CORP miscalibration"),
    "dsc": Meaning("DSC", "CORP discrimination", 1),
    "log_loss": Meaning("Log loss", "mean surprise, in nats"),
    "auc": Meaning("AUC", "quality of the ranking", 1),
    "accuracy": Meaning("Accuracy", "top labels that are right", 1),
}
_WITH_MANY_CLASSES = {
    "ece": "top label's mean gap",
    "mce": "top label's widest gap",
    "brier": "summed over classes",
    "auc": "mean over classes",
}

DIAGNOSES = {
    "smooth_ece": Meaning("Smooth ECE", "ECE with a kernel for bins"),
    "slope": Meaning("Calibration slope", "1 is right; below 1, too extreme"),
    "in_the_large": Meaning("Calibration intercept", "0 is right; slope held at 1"),
    "intercept": Meaning("Joint intercept", "0 is right; fitted with the slope"),
    "spiegelhalter_z": Meaning("Spiegelhalter's z", "within ±1.96 by chance"),
}


def meanings_of(scores: Collection[str]) -> dict[str, Meaning]:
    """The meanings of a study's scores, in reading order. Only many classes have an accuracy."""
    glosses = _WITH_MANY_CLASSES if "accuracy" in scores else {}
    return {
        key: meaning._replace(gloss=glosses.get(key, meaning.gloss))
        for key, meaning in SCORES.items()
        if key in scores
    }


@lru_cache
def term(meaning: Meaning) -> Html:
    return join([meaning.label, tag("small", meaning.gloss)])
