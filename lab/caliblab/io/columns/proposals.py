"""For one column as the outcome, the best whole reading, with what speaks for and against it."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from caliblab.data.cells import TRUTH, label_key
from caliblab.data.checks import listed, quoted
from caliblab.data.labels import Labels
from caliblab.data.scales import SCALES
from caliblab.io.columns.choices import Choices
from caliblab.io.columns.classes import class_models, model_by_order
from caliblab.io.columns.confidence import prediction_for
from caliblab.io.columns.evidence import STRONG, Evidence, evidence, separates
from caliblab.io.columns.profile import Profile
from caliblab.io.columns.scores import Score, lead_of, likely_models, readings_of, restates
from caliblab.io.columns.vocabulary import Claim, bears, is_about
from caliblab.io.errors import ReadError

# A perfect ranking is believed only where the scores themselves expect fewer mistakes than this.
_FEW_MISTAKES = 5


class Proposal(NamedTuple):
    """`changes` would settle the choices. Each of `others` takes the scores in another way."""

    changes: Mapping[str, Any]
    claim: Claim = Claim.CERTAIN
    evidence: Evidence = Evidence()
    doubts: Sequence[str] = ()
    others: Sequence[Mapping[str, Any]] = ()
    classes: tuple[str, ...] = ()
    # Columns that could be models and are not judged, each with the reason.
    unjudged: Mapping[str, str] = {}
    # The log-odds from where the outcome stands: last but for the scores, and next to one.
    place: float = STRONG + 1
    # The outcome equals the score cut at a threshold, as a predicted label does.
    is_cut: bool = False


def of_classes(labels: Labels, columns: Sequence[Profile], choices: Choices) -> Proposal | None:
    """The reading with a score for each of these labels, if there is one."""
    doubts, changes = [], {}
    models = [] if choices.classes else class_models(columns, labels, choices)
    named = models and labels.counts.keys() <= set(map(label_key, models[0].classes))
    if not named and (ordered := model_by_order(columns, labels, choices)):
        models, changes = [ordered], {"classes": ordered.classes}
        if not choices.classes:
            doubts.append(f"{listed(ordered.columns)} are not named after the classes.")
    if not models:
        return None
    names, classes, scale = models[0]
    if extra := [name for name in choices.y_prob if name not in names]:
        raise ReadError(f"{listed(extra)} is not among one model's {listed(names)}.", ["y_prob"])
    if len(models) > 1:
        doubts.append("With many classes, one model is judged at a time.")
    column = next(each for each in columns if each.name == names[0])
    events = labels.meaning(classes[0])[column.rows].astype(np.float64)
    return Proposal(
        _scores_on(names, [scale]) | changes,
        evidence=evidence(column.probabilities(scale), events, column.counts),
        doubts=doubts + _undeclared(names, [scale], choices),
        others=[_scores_on(each.columns, [each.scale]) for each in models[1:]],
        classes=classes,
    )


def of_two_labels(
    outcome: Profile,
    claim: Claim,
    columns: Sequence[Profile],
    guesses: Sequence[Profile],
    appended: bool,
    choices: Choices,
) -> Proposal | None:
    """The reading with a column for each model. `appended` is whether only scores follow it."""
    readings = {
        c.name: readings_of(c, outcome, choices, appended * np.sign(c.position - outcome.position))
        for c in columns
    }
    models = candidates = [each[0] for each in readings.values() if each]
    doubted: list[Score] = []
    if not candidates:
        return None
    if not choices.y_prob:
        lead = lead_of(candidates)
        candidates = [each for each in candidates if not restates(each, lead)]
        models, doubted = likely_models(candidates, lead)
    best = max(models, key=lambda each: each.evidence.support)
    changes = _changes(models)
    doubts = _undeclared(changes["y_prob"], [each.scale for each in models], choices)
    others = [_changes([each]) for each in readings[best.name][1:] if len(models) == 1]
    if doubted:
        names = listed([each.name for each in doubted], 5)
        doubts.append(f"{names} may or may not hold a model's scores.")
        sure = [each for each in models if each not in doubted]
        every = [each for each in candidates if each.scale == best.scale]
        ways = sure, every, *([one] for one in doubted)
        others += [_changes(each) for each in ways if each]

    seen = best.evidence
    may_be_confidence = choices.predicted is None and len(models) == 1 and not choices.above
    if may_be_confidence and (guess := prediction_for(best, outcome, guesses)):
        seen, changes["predicted"] = guess.evidence, guess.name
        if not (guess.plain or (claim == Claim.CERTAIN and seen.fits)):
            doubts.append(f"{quoted(best.name)} may be the confidence in {quoted(guess.name)}.")
            others.append(changes | {"predicted": ""})
        claim = max(claim, Claim.NAMED if outcome.sides else Claim.HINTED)
    labels = [key for key in outcome.sides if key and key not in TRUTH and not key.isdigit()]
    about = any(is_about(each.name, outcome.name) for each in models)
    if about or any(bears(best.name, key) for key in labels):
        claim = max(claim, Claim.NAMED)
    is_cut = claim < Claim.CERTAIN and any(
        separates(s.probabilities, outcome.events) for s in models
    )
    if (
        is_cut
        and np.nansum(np.minimum(best.probabilities, 1 - best.probabilities)) >= _FEW_MISTAKES
    ):
        claim, seen = Claim.NONE, Evidence()
    unjudged = {}
    for score in (each for each in candidates if each not in models):
        if score.scale == best.scale != "score":
            unjudged[score.name] = "it seems to be a feature"
        elif score.claim == Claim.NAMED or score.evidence.fits:
            unjudged[score.name] = f"it is not {SCALES[best.scale].one}"
    beside = any(
        abs(c.position - outcome.position) == 1 for c in columns if c.name in changes["y_prob"]
    )
    return Proposal(
        changes, claim, seen, doubts, others, (), unjudged, STRONG * appended + beside, is_cut
    )


def _undeclared(names: Sequence[str], scales: Sequence[str], choices: Choices) -> list[str]:
    """A scale is declared by the user, and never taken on trust."""
    if choices.scale or set(scales) == {"probability"}:
        return []
    return [f"Not all values of {listed(names, 3)} are probabilities from 0 to 1."]


def _scores_on(names: Sequence[str], scales: Sequence[str]) -> dict[str, Any]:
    """Columns always come with their scale, so that none is left over from other columns."""
    scale = tuple(scales) if len(set(scales)) > 1 else scales[0]
    return {"y_prob": tuple(names), "scale": None if scale == "probability" else scale}


def _changes(models: Sequence[Score]) -> dict[str, Any]:
    return _scores_on([each.name for each in models], [each.scale for each in models])
