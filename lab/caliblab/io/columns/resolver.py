"""Settle the outcome and the scores: go ahead with the best reading if it is plain, or else ask.

It is plain where the names and the values agree, and no other reading is as well named or better
borne out by the values.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import permutations
from typing import Any

import numpy as np

from caliblab.data.arrays import ratio
from caliblab.data.cells import TRUTH
from caliblab.data.checks import listed, quoted
from caliblab.data.scales import SCALES
from caliblab.io.columns.choices import Choices
from caliblab.io.columns.classes import class_outcomes, one_hot_labels
from caliblab.io.columns.collecting import Scan
from caliblab.io.columns.confidence import could_be_predicted
from caliblab.io.columns.evidence import STRONG, evidence, separates
from caliblab.io.columns.profile import FEW_LABELS, Profile
from caliblab.io.columns.proposals import Proposal, of_classes, of_two_labels
from caliblab.io.columns.scores import best_named, could_be_scores, why_not_a_model
from caliblab.io.columns.vocabulary import (
    Claim,
    has_subject,
    is_about,
    only_names_outcome,
    outcome_claim,
    score_claim,
    words,
)
from caliblab.io.errors import Answer, ReadError, question

# Outcomes are ranked on at most so many pairs of columns, which takes a few seconds.
_MOST_PAIRS = 2000
# More unnamed columns than this after the outcome are its features, and not added models.
_MOST_APPENDED = 5
# The log-odds of being the outcome that a name gives.
_BY_NAME = {Claim.NONE: -2, Claim.HINTED: 2, Claim.NAMED: 4, Claim.CERTAIN: 7}
# Below the first log-odds it is taken for a feature, and above the second it may be plain.
_PLAUSIBLE, _PLAIN = -1.5, 3


class Resolver:
    """`choices` are the user's, with the split filled in."""

    def __init__(self, scan: Scan, columns: Mapping[str, Profile], choices: Choices) -> None:
        self._scan, self._columns, self._choices = scan, columns, choices
        taken, joined = choices.named(), scan.table.joined
        self._free = [column for name, column in columns.items() if name not in taken]
        self._own = own = [column for column in self._free if column.name not in joined]
        self._guesses = list(filter(could_be_predicted, own))
        self._scores = [columns[name] for name in choices.y_prob] or [
            c for c in own if could_be_scores(c) and c not in self._guesses
        ]
        if not (choices.y_prob or any(c.graded or score_claim(c.name) for c in self._scores)):
            self._scores = [c for c in own if c.span and score_claim(c.name)] or self._scores
        if not self._scores:
            raise self._no_scores()
        fractions = {c.name: c for c in self._scores if c.graded and c.is_on("probability")}
        last = [c.probabilities("probability") for c in [*fractions.values()][-_MOST_APPENDED:]]
        cuts = {c.name for c in own if c.sides and any(separates(p, c.events) for p in last)}
        self._flags = sum(bool(c.sides) for c in own) - len(cuts)
        others = {*taken, *fractions, *cuts}
        self._features = [
            n for n in scan.table.columns if score_claim(n) == Claim.NONE and n not in others
        ]

    def reading(self) -> Proposal:
        choices = self._choices
        best = Proposal({"y_prob": choices.y_prob or best_named(self._scores, choices)})
        rivals: list[Proposal] = []
        if not choices.rows:
            best, rivals = self._best()
        used, unjudged = replace(choices, **best.changes).named(), dict(best.unjudged)
        for column in [] if choices.y_prob else self._own:
            if (
                column.name not in used
                and score_claim(column.name)
                and (why := why_not_a_model(column))
            ):
                unjudged[column.name] = why
        doubts = list(best.doubts)
        if rivals or not self._is_plain(best):
            names = [
                each.changes.get("y_true", "a column for each class") for each in (best, *rivals)
            ]
            doubts.insert(0, f"The outcome may be {listed(names, 5, 'or')}, but that is not plain.")
        if not doubts:
            return best._replace(unjudged=unjudged)
        if broken := [name for name in unjudged if score_claim(name) == Claim.NAMED]:
            doubts.append(f"{quoted(broken[0])} is not judged, as {unjudged[broken[0]]}.")
        ways = [best.changes, *(each.changes for each in rivals[:3])]
        ways += [{**best.changes, **other} for other in best.others]
        if len(doubts) == len(best.doubts):  # the choice that is in doubt comes first
            ways = [{"y_prob": way["y_prob"], **way} for way in ways]
        answers = {_described(way): way for way in ways}
        elsewhere = ["labels"] if len(doubts) > len(best.doubts) else []
        raise question(" ".join(doubts), [Answer(*each) for each in answers.items()], *elsewhere)

    def _best(self) -> tuple[Proposal, list[Proposal]]:
        """The best reading, and its rivals."""
        choices, each_class = self._choices, self._choices.class_outcomes
        if not (each_class or choices.y_true):
            each_class = class_outcomes(self._free, self._scores)
        outcomes = [] if choices.class_outcomes else self._possible_outcomes(each_class)
        most = max(3, _MOST_PAIRS // max(1, len(outcomes)))
        found = [each for column in outcomes if (each := self._proposal(column, most))]
        if each_class:
            if not (
                one_hot := of_classes(one_hot_labels(self._scan, each_class), self._scores, choices)
            ):
                message = f"Each of {listed(each_class)} needs a score column named for its class."
                raise ReadError(message, ["y_prob"])
            changes = {"class_outcomes": each_class, **one_hot.changes}
            found.append(
                one_hot._replace(
                    changes=changes, claim=Claim.CERTAIN if choices.class_outcomes else Claim.HINTED
                )
            )
        real = [each for each in found if each.evidence.linked or not each.is_cut]
        skilled = any(each.evidence.fits for each in real)
        real.sort(key=lambda each: (-self._odds(each, skilled), each.is_cut))
        if not real or self._seems_a_feature(real[0]):
            raise self._no_outcome(found)
        best, *others = real
        if len(self._scores) > most and not best.classes:
            best = self._proposal(self._columns[best.changes["y_true"]], None) or best
        claim, linked = _firm_claim(best), best.evidence.linked
        return best, [p for p in others if p.claim >= claim or p.evidence.fits > linked]

    def _possible_outcomes(self, each_class: Sequence[str]) -> list[Profile]:
        """Of any columns that divide the rows alike, only the best named."""
        if self._choices.y_true:
            return [self._columns[self._choices.y_true]]
        joined = self._scan.table.joined
        possible = [
            c for c in self._free if outcome_claim(c.name) is not None and c.name not in each_class
        ]
        possible.sort(
            key=lambda c: (-(outcome_claim(c.name) or 0), not c.span, "1" not in words(c.name))
        )
        distinct: dict[object, Profile] = {}
        for column in possible:
            if column.name in joined or not joined:
                telling = column.sides and len(column.events) > 20
                division = (
                    np.abs(column.events - column.events[0]).tobytes() if telling else column.name
                )
                distinct.setdefault(division, column)
        return sorted(distinct.values(), key=lambda column: column.position)

    def _proposal(self, outcome: Profile, most_scores: int | None) -> Proposal | None:
        """None if nothing speaks for this column as the outcome."""
        choices, name = self._choices, outcome.name
        claim = Claim.CERTAIN if choices.y_true else outcome_claim(name) or Claim.NONE
        columns = [each for each in self._scores if each is not outcome]
        numbers = [
            c for c in (columns if choices.y_prob else self._own) if c.span and c is not outcome
        ]
        few = not outcome.graded and outcome.contents.has_at_most(FEW_LABELS + len(numbers))
        if few and numbers and (found := of_classes(outcome.labels, numbers, choices)):
            least = Claim.NONE if set(outcome.labels.counts) <= set(TRUTH) else Claim.HINTED
            return found._replace(
                changes={"y_true": name, **found.changes}, claim=max(claim, least)
            )
        if not (outcome.sides or claim or self._guesses):
            return None
        if not choices.y_prob and any(is_about(each.name, name) for each in columns):
            flags = [c.name for c in self._free if c.sides and c is not outcome]
            others = [flag for flag in flags if outcome_claim(flag) is not None]
            columns = [
                c
                for c in columns
                if is_about(c.name, name) or not any(is_about(c.name, other) for other in others)
            ]
        if len(columns) > (most_scores or len(columns)):
            columns = sorted(columns, key=lambda c: -(score_claim(c.name) or 0))[:most_scores]
        later = self._scan.table.columns[outcome.position + 1 :]
        few_follow = len(later) <= _MOST_APPENDED or not any(map(score_claim, later))
        appended = bool(later) and few_follow and not set(later) & set(self._features)
        found = of_two_labels(outcome, claim, columns, self._guesses, appended, choices)
        if found is None:
            return None
        if not (
            outcome.sides
            or choices.y_true
            or only_names_outcome(name)
            or "predicted" in found.changes
        ):
            if not (outcome.span and claim == Claim.CERTAIN):
                return None
            found = found._replace(claim=Claim.HINTED)  # an amount, such as `observed_rain`
        return found._replace(changes={"y_true": name, **found.changes})

    def _odds(self, reading: Proposal, skilled: bool = False) -> float:
        """The log-odds of its outcome. Each further column of two values could be it instead."""
        claim = _firm_claim(reading)
        name = _BY_NAME[claim] + (reading.claim > claim)
        if not reading.claim and all(map(has_subject, reading.changes["y_prob"])):
            name -= STRONG  # the scores are said to be of something else
        # Scores that fit some column have skill, so a lack of it cannot explain a missing link.
        values = reading.evidence.support - 2 * STRONG * (skilled and not reading.evidence.linked)
        return name + reading.place + values - math.log(max(1, self._flags))

    def _has_features(self, reading: Proposal) -> bool:
        return bool(reading.unjudged or set(self._features) - {reading.changes.get("y_true")})

    def _seems_a_feature(self, best: Proposal) -> bool:
        weak = best.evidence.can_tell and self._odds(best) < _PLAUSIBLE
        return weak and not self._scan.table.joined and self._has_features(best)

    def _is_plain(self, best: Proposal) -> bool:
        seen = best.evidence
        if best.claim >= Claim.NAMED or not seen.can_tell:
            return True
        if not self._has_features(best):
            return seen.linked or bool(best.claim)
        agree = seen.linked if _firm_claim(best) else seen.fits and best.place > 0
        return agree and self._odds(best) > _PLAIN

    def _no_scores(self) -> ReadError:
        columns = self._scan.table.columns
        message = f"No column plainly holds scores; the columns are {listed(columns)}."
        return ReadError(message, ["y_prob", "scale"], columns)

    def _no_outcome(self, found: Sequence[Proposal]) -> ReadError:
        columns = self._scan.table.columns
        if self._choices.y_true:
            return self._no_scores()
        if not found and (answers := self._counts_on_offer()):
            message = "No column holds an outcome. Is the table counted?"
            return question(message, answers, "y_true", "labels")
        reason = f"the columns are {listed(columns)}"
        if cut := [each.changes["y_true"] for each in found if each.is_cut]:
            reason = f"{quoted(cut[0])} equals the score cut at a threshold, as a prediction does"
        if features := [each.changes["y_true"] for each in found if not each.is_cut]:
            reason = f"the scores are not like probabilities of {listed(features, 5)}"
        advice = "Choose it, or add a file of outcomes."
        message = f"No column plainly holds the outcome: {reason}. {advice}"
        return ReadError(message, ["y_true", "labels"], columns)

    def _counts_on_offer(self) -> list[Answer]:
        """Two columns of whole numbers, whose ratio the scores predict."""
        score = self._columns[best_named(self._scores, self._choices)[0]].probabilities(
            "probability"
        )
        whole = [
            c
            for c in self._free
            if c.name in self._features and c.span and c.span[0] >= 0 and not (c.graded or c.sides)
        ]
        values = {c.name: c.contents.numbers()[c.rows] for c in whole[:20]}
        return [
            Answer(
                f"Each row counts {quoted(few)} out of {quoted(many)}",
                {"positives": few, "rows": many},
            )
            for few, many in permutations(values, 2)
            if not (values[few] > values[many]).any()
            and evidence(score, ratio(values[few], values[many])).correlation > 0.7
        ]


def _firm_claim(reading: Proposal) -> Claim:
    """A hint among other words, as in `prior_event`, ranks a reading but does not settle it."""
    vague = not (reading.classes or only_names_outcome(reading.changes["y_true"]))
    return Claim.NONE if vague and reading.claim == Claim.HINTED else reading.claim


def _described(changes: Mapping[str, Any]) -> str:
    """A reading in a few words."""
    choices = Choices(**changes)
    outcome = listed(choices.each("y_true") or choices.class_outcomes, 3)
    kind = " and ".join(dict.fromkeys(SCALES[name].several for name in choices.each("scale")))
    text = f"Judge the {kind or 'probabilities'} in {listed(choices.y_prob, 6)} against {outcome}"
    if choices.classes:
        return f"{text}, for {listed(choices.classes, 6)} in that order"
    return (
        f"{text}, as the confidence in {quoted(choices.predicted)}" if choices.predicted else text
    )
