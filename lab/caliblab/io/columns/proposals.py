"""For each column that could be the outcome, the best whole reading, with its reasons."""

from collections.abc import Mapping, Sequence
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

from caliblab.data.cells import TRUTH
from caliblab.data.checks import listed, quoted
from caliblab.data.labels import Labels
from caliblab.data.scales import SCALES, Scale
from caliblab.io.columns.classes import class_models, models_by_order, names_its_classes
from caliblab.io.columns.collecting import Scan
from caliblab.io.columns.confidence import could_be_predicted, prediction_for
from caliblab.io.columns.evidence import STRONG, Evidence, evidence, is_cut
from caliblab.io.columns.profile import FEW_LABELS, Profile
from caliblab.io.columns.scale_doubts import APART, judged_together, on_scales
from caliblab.io.columns.scores import Score, could_be_scores, odds_of_models, readings_of
from caliblab.io.columns.vocabulary import (
    Claim,
    bears,
    has_subject,
    is_about,
    names_past_event,
    only_names_outcome,
    score_claim,
)
from caliblab.io.errors import ReadError

Changes = Mapping[str, Any]
# Each doubt about the scores, with the other ways to take them.
Doubts = dict[str, Sequence[Changes]]

# Between these log-odds, whether a column is a model is a question. One that is passed over is
# named in a note, so that takes less proof.
_NO_MODEL, _MODEL = -2, 5
# A table has seldom had more models than this added to it.
_MOST_APPENDED = 5
# The log-odds that a column of two values is the outcome, before its name and values are seen.
_OUTCOME = -2.8


class Proposal(NamedTuple):
    """A whole reading, which `changes` to the choices would settle."""

    changes: Changes
    # What the outcome's name says, and what the values say of it and the best model.
    claim: Claim = Claim.CERTAIN
    evidence: Evidence = Evidence()
    # The log-odds from anything else, such as where the outcome stands.
    context: float = 0
    doubts: Mapping[str, Sequence[Changes]] = {}
    classes: tuple[str, ...] = ()
    # Columns that could be models and are not judged, each with the reason.
    unjudged: Mapping[str, str] = {}

    @property
    def outcome(self) -> str:
        return str(self.changes.get("y_true", "a column for each class"))

    @property
    def odds(self) -> float:
        """The log-odds that this is the outcome, against the table having none."""
        return self.claim + self.evidence.support + self.context + _OUTCOME

    @property
    def standing(self) -> float:
        """Those log-odds, where a past event counts as a name. That never spares a question."""
        return self.odds + STRONG * (not self.claim and names_past_event(self.outcome))


class Proposer:
    """Sorts the `free` columns into possible `scores`, `guesses` of the label, `cuts` of a score,
    and `features`.
    """

    def __init__(self, scan: Scan) -> None:
        table, columns, choices = scan.table, scan.columns, scan.choices
        self.table, self.choices, taken = table, choices, choices.named()
        self.free = [column for name, column in columns.items() if name not in taken]
        self.own = [column for column in self.free if column.name not in table.joined]
        self.guesses = list(filter(could_be_predicted, self.own))
        found = [c for c in self.own if could_be_scores(c) and c not in self.guesses]
        if not any(c.graded or c.as_score for c in found):  # a model may give only 0 and 1
            found = [c for c in self.own if c.span and c.as_score] or found
        self.scores = [columns[name] for name in choices.y_prob] or found
        likely = [c for c in self.scores if c.as_score or (c.holds_fractions and not c.rescaled)]
        likely = sorted(likely, key=lambda c: c.as_score or 0)[-_MOST_APPENDED:]
        values = [
            c.probabilities("probability" if c.is_on("probability") else "score") for c in likely
        ]
        flags = [c for c in self.free if c.sides and c.as_outcome != Claim.CERTAIN]
        self.cuts = [c.name for c in flags if any(is_cut(p, c.events) for p in values)]
        taken |= {*self.cuts, *(c.name for c in self.scores if c.holds_fractions)}
        self.features = {n for n in table.columns if score_claim(n) == Claim.NONE} - taken
        # Hundreds of flags may share their labels.
        self._class_models = cache(partial(class_models, choices=choices))

    def of_column(self, outcome: Profile, most_scores: int | None = None) -> Proposal | None:
        """None if nothing speaks for this column. Only the best named scores need be tried."""
        choices, name = self.choices, outcome.name
        claim = Claim.CERTAIN if choices.y_true else outcome.as_outcome or Claim.NONE
        numbers = self.scores if choices.y_prob else self.own
        numbers = [c for c in numbers if c.span and (c.sides or c is not outcome)]
        few = not outcome.graded and outcome.contents.has_at_most(FEW_LABELS + len(numbers))
        if few and numbers and (found := self.of_classes(outcome.labels, numbers)):
            if not set(outcome.labels.counts) <= set(TRUTH):
                claim = max(claim, Claim.USUAL)
            return found._replace(changes={**found.changes, "y_true": name}, claim=claim)
        if not (outcome.sides or claim or self.guesses):
            return None
        found = self._of_one_event(outcome, claim, most_scores)
        suits = outcome.sides or choices.y_true or only_names_outcome(name)
        if not found or suits or "predicted" in found.changes:
            return found
        is_amount = outcome.span and claim == Claim.CERTAIN  # such as `observed_rain`
        return found._replace(claim=Claim.HINTED) if is_amount else None

    def of_classes(self, labels: Labels, columns: Sequence[Profile]) -> Proposal | None:
        """The reading with a score for each of these labels, if there is one."""
        choices, changes, doubts = self.choices, {}, Doubts()
        keys = frozenset(labels.counts)
        models = [] if choices.classes else self._class_models(tuple(columns), keys)
        named = models and names_its_classes(models[0], labels, self.table)
        if not named and (ordered := models_by_order(columns, labels, choices, self.table)):
            models, changes = ordered[:1], {"classes": ordered[0].classes}
            if not choices.classes:
                doubt = f"{listed(ordered[0].columns)} are not named after the classes."
                doubts[doubt] = [{"classes": each.classes} for each in ordered[1:]]
        if not models:
            return None
        first, *others = (on_scales(dict.fromkeys(m.columns, m.scale)) for m in models)
        names, classes, scale = models[0]
        if extra := [name for name in choices.y_prob if name not in names]:
            message = f"{listed(extra)} is not among one model's {listed(names)}."
            raise ReadError(message, ["y_prob"])
        if others:
            doubts["With many classes, one model is judged at a time."] = others
        doubts |= self._about_scale(first, [])
        column = next(each for each in columns if each.name == names[0])
        events = labels.meaning(classes[0])[column.rows].astype(np.float64)
        seen = evidence(column.probabilities(scale), events, column.counts)
        return Proposal(first | changes, Claim.NONE, seen, 2 * STRONG, doubts, classes)

    def _of_one_event(self, outcome: Profile, claim: Claim, most: int | None) -> Proposal | None:
        """The reading with a column for each model."""
        choices, readings = self.choices, self._scores_for(outcome, most)
        if not readings:
            return None
        odds = dict.fromkeys(readings, np.inf) if choices.y_prob else odds_of_models([*readings])
        lead, *further = (s for s in odds if odds[s] >= min(_MODEL, max(odds.values())))
        may_be_confidence = not (further or choices.above) and choices.predicted is None
        if guess := may_be_confidence and prediction_for(lead, outcome, self.guesses):
            odds = dict.fromkeys(odds, -np.inf) | {lead: odds[lead]}
        models = [score for score in odds if odds[score] > 0]
        together, *apart = judged_together({each.name: each.scale for each in models})
        changes = together | {"y_true": outcome.name}
        seen = max((each.evidence for each in models), key=lambda each: each.support)
        scales = [_judging([each]) for each in readings[lead] if len(models) == 1]
        doubts = self._about_scale(changes, scales) | _about_models(odds, lead.scale)
        doubts |= {APART: apart} if apart else {}
        if guess:
            seen, changes["predicted"] = guess.evidence, guess.name
            if not (guess.plain or (claim == Claim.CERTAIN and seen.fits)):
                doubt = f"{quoted(lead.name)} may be the confidence in {quoted(guess.name)}."
                doubts[doubt] = [{"predicted": ""}]
            claim = max(claim, Claim.NAMED if outcome.sides else Claim.USUAL)
        if any(_speaks_of(each.name, outcome) for each in models):
            claim = max(claim, Claim.NAMED)
        context = _context(outcome, models, [*odds])
        return Proposal(changes, claim, seen, context, doubts, (), _unjudged(odds, lead.scale))

    def _scores_for(self, outcome: Profile, most: int | None) -> dict[Score, list[Score]]:
        """Each column on its likeliest scale, and on the others."""
        columns = [column for column in self.scores if column is not outcome]
        own = [c for c in columns if is_about(c.name, outcome.name)]
        if own and not self.choices.y_prob:  # other outcomes may have their own scores too
            flags = [c.name for c in self.free if c.sides and c.as_outcome is not None]
            columns = [
                c for c in columns if c in own or not any(is_about(c.name, f) for f in flags)
            ]
        if most and len(columns) > most:
            columns = sorted(columns, key=lambda c: -(c.as_score or 0))[:most]
        later = self.table.columns[outcome.position + 1 :]
        few_follow = len(later) <= _MOST_APPENDED or not any(map(score_claim, later))
        appended = bool(later) and few_follow and self.features.isdisjoint(later)
        found = (readings_of(column, outcome, self.choices, appended) for column in columns)
        return {each[0]: each[1:] for each in found if each}

    def _about_scale(self, changes: Changes, others: Sequence[Changes]) -> Doubts:
        """A scale is declared by the user, and never taken on trust."""
        if self.choices.scale or not changes["scale"]:
            return {}
        names = listed(changes["y_prob"], 3)
        return {f"Not all values of {names} are probabilities from 0 to 1.": others}


def _speaks_of(score: str, outcome: Profile) -> bool:
    """As `fraud_score` does of `is_fraud`, and `p_spam` of a column that holds "spam"."""
    labels = [key for key in outcome.sides if key not in TRUTH and not key.isdigit()]
    return is_about(score, outcome.name) or any(bears(score, key) for key in labels)


def _context(outcome: Profile, models: Sequence[Score], candidates: Sequence[Score]) -> float:
    """The log-odds from where an outcome stands, and from which columns it takes for models."""
    appended = any(each.place > 0 for each in models)
    beside = any(abs(each.column.position - outcome.position) == 1 for each in models)
    unlike_a_model = max(each.prior for each in candidates) - max(each.prior for each in models)
    odds = 1.5 * appended + 2.5 * beside - unlike_a_model
    if not (outcome.as_outcome or any(_speaks_of(each.name, outcome) for each in models)):
        of_something_else = all(has_subject(each.name) for each in models)
        odds -= 2 * of_something_else + STRONG * (not outcome.says_yes_or_no)
    return odds


def _about_models(odds: Mapping[Score, float], scale: str) -> Doubts:
    if not (doubted := [score for score in odds if _NO_MODEL < odds[score] < _MODEL]):
        return {}
    sure = [score for score in odds if odds[score] >= _MODEL]
    every = [score for score in odds if score.scale == scale]
    ways = [_judging(each) for each in (sure, every, *([one] for one in doubted)) if each]
    names = listed([score.name for score in doubted], 5)
    return {f"{names} may or may not hold a model's scores.": ways}


def _unjudged(odds: Mapping[Score, float], scale: str) -> dict[str, str]:
    found = {}
    for score in (each for each in odds if odds[each] <= 0):
        if score.scale == scale != "score":
            found[score.name] = "it seems to be a feature"
        elif score.claim == Claim.NAMED or score.evidence.fits:
            # Any numbers could be logits or rising scores, so their range is no reason.
            why = "plainly on the same scale" if Scale(scale).logits else SCALES[scale].one
            found[score.name] = f"it is not {why}"
    return found


def _judging(models: Sequence[Score]) -> dict[str, Any]:
    return on_scales({each.name: each.scale for each in models})
