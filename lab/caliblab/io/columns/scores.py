"""Which columns may be a model's scores for an outcome, on which scale, and at what odds."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from caliblab.data.arrays import Floats
from caliblab.io.columns.choices import Choices
from caliblab.io.columns.contents import NumberContents
from caliblab.io.columns.evidence import STRONG, Evidence, agree, are_shares, evidence
from caliblab.io.columns.profile import Profile
from caliblab.io.columns.vocabulary import (
    CHANCE,
    FORECAST,
    Claim,
    is_about,
    letters,
    names_negative,
    names_scale,
    words,
)
from caliblab.io.formats.tables import Table

# Whole numbers up to this are a rating, and no percentage.
_HIGHEST_RATING = 10
# Log-odds that lean to one side, and so only say which answer to offer first.
_UNSURE = 1


@dataclass(frozen=True, eq=False)
class Score:
    """A column on one scale, as a model of one outcome.

    `place` is the log-odds from where it stands. They are above 0 after an outcome that only scores
    follow, as where models were added to a table, and below 0 among the features before it.
    """

    column: Profile
    scale: str
    probabilities: Floats
    claim: Claim
    evidence: Evidence
    place: int

    @property
    def name(self) -> str:
        return self.column.name

    @property
    def prior(self) -> float:
        """The log-odds that it is a model, from the column alone."""
        unusual = 3 * self.column.rescaled if self.scale == "probability" else 1
        return self.claim - STRONG * unusual

    @property
    def odds(self) -> float:
        """Those log-odds, given the outcome."""
        return self.prior + self.place + self.evidence.support


def could_be_scores(column: Profile) -> bool:
    """Whether it holds numbers that are more than two labels, under a name that allows it."""
    if column.span is None or column.as_score is None:
        return False
    low, high = column.span
    return low < high and (not column.sides or high > _HIGHEST_RATING)


def possible_scales(column: Profile, choices: Choices) -> list[str]:
    """The declared scale, or else those that its values allow."""
    if declared := choices.scale_of(column.name):
        return [declared] if choices.y_prob or column.is_on(declared) else []
    low, high = column.span or (0, 0)
    if 0 <= low <= high <= 1 or column.holds_fractions:
        return ["probability"]
    allowed = {
        "percent": column.is_on("percent") and (column.graded or high > _HIGHEST_RATING),
        "log": high <= 0,
        "logit": low < 0 and column.graded,
        "odds": low >= 1 and column.graded,
        "score": True,
    }
    return [scale for scale in allowed if allowed[scale]]


def readings_of(column: Profile, outcome: Profile, choices: Choices, appended: bool) -> list[Score]:
    """The column on each scale that makes sense of it, the likeliest first.

    `appended` is whether only scores follow the outcome.
    """
    name, scales, found = column.name, possible_scales(column, choices), []
    claim = Claim.NAMED if is_about(name, outcome.name) else column.as_score or Claim.NONE
    place = appended * (4 if column.position > outcome.position else -2)
    either_side = not outcome.says_yes_or_no or names_negative(name)
    for scale in scales:
        values = column.probabilities(scale)
        seen = evidence(values, outcome.events, outcome.counts)
        if seen.correlation < 0 and (either_side or scale == "score"):
            seen = evidence(values, 1 - outcome.events, outcome.counts)
        # On a wrong scale, a column that predicts does worse than the base rate.
        sensible = seen.skill > 0 if seen.linked else scale != "odds"
        if scale == "score":  # it has no level to judge by
            seen = seen._replace(skill=-np.inf, support=0 if seen.linked else -STRONG)
        if sensible or scale == "score" or names_scale(name, scale) or len(scales) == 1:
            found.append(Score(column, scale, values, claim, seen, place))
    return sorted(found, key=lambda s: (not names_scale(name, s.scale), -s.evidence.skill))


def odds_of_models(candidates: Sequence[Score]) -> dict[Score, float]:
    """The log-odds that each is a model. One must be, so the likeliest leads the others.

    A broken model may have nothing but its name. The lead's confidence is no further model.
    """
    named = [s for s in candidates if s.claim == Claim.NAMED and s.scale == "probability"]
    lead = max(named or candidates, key=lambda s: s.odds + STRONG * s.evidence.fits)
    alike = {s.name: s.probabilities for s in candidates if s.scale == lead.scale}
    sides = {lead.name}.union(*(pair for pair in mirror_images(alike) if lead.name in pair))
    sure = lead.claim or lead.evidence.fits or len(alike) == 1 or not lead.evidence.can_tell
    return {
        score: (math.inf if sure else _UNSURE) if score.name in sides else _beside(score, lead)
        for score in candidates
        if score is lead or not _restates(score, lead)
    }


def _beside(score: Score, lead: Score) -> float:
    """Models of one outcome are alike: in their names, values, skill and faults."""
    seen, led = score.evidence, lead.evidence
    if score.scale != lead.scale or score.scale == "score":  # the two cannot be judged together
        by_name = score.claim > lead.claim if led.linked else score.claim >= lead.claim
        return -_UNSURE if score.claim and (by_name or seen.beats(led)) else -math.inf
    numbered_alike = score.place > 0 and letters(score.name) == letters(lead.name)
    if score.claim == Claim.NAMED or numbered_alike or not seen.can_tell:
        return math.inf if score.claim >= lead.claim else -math.inf
    agrees = agree(score.probabilities, lead.probabilities)
    outdone = (led.fits and seen.skill < 0) + led.beats(seen) * (1 if seen.linked else 2)
    shared_fault = min(0, max(led.support, seen.support))
    odds = score.odds - shared_fault + STRONG * (agrees - outdone)
    # A hint in its name earns a question, unless it predicts nothing beside a plain `prob`.
    if score.claim and (seen.linked or not words(lead.name) & FORECAST):
        odds = max(odds, -_UNSURE)
    return odds if agrees or seen.fits else min(odds, _UNSURE)


def _restates(score: Score, model: Score) -> bool:
    given = model.probabilities
    confidence = np.maximum(given, 1 - given)
    same = np.allclose(score.probabilities, confidence, atol=1e-3, equal_nan=True)
    return same and bool((given < 0.5).any())


def mirror_images(scores: Mapping[str, Floats]) -> list[tuple[str, str]]:
    """The pairs that sum to 1, and so are the two sides of one model."""
    first = {name: each[np.isfinite(each)][:1].sum() for name, each in scores.items()}
    return [
        (one, other)
        for one, other in combinations(scores, 2)
        if abs(first[one] + first[other] - 1) < 0.02  # a quick look at one row
        and are_shares([scores[one], scores[other]])
        and np.nanstd(scores[one]) > 0
    ]


def why_not_a_model(column: Profile) -> str | None:
    """What is wrong with a column whose name says that it holds scores, if it does."""
    chance = words(column.name) & CHANCE
    if not column.as_score:
        return None
    if np.isnan(column.contents.numbers()).all():
        return "it is empty"
    if column.span is None:
        return "it holds text" if chance else None
    if 0 <= column.span[0] == column.span[1] <= 1:
        return "it is constant"
    return "it holds whole numbers" if chance and column.sides else None


def best_named(columns: Sequence[Profile], choices: Choices) -> tuple[str, ...]:
    """Where there is no outcome to judge by: the best named of those that are on their scale."""

    def rank(column: Profile) -> tuple[bool, bool, bool]:
        scale = choices.scale_of(column.name) or "probability"
        return column.is_on(scale), bool(column.as_score), column.graded

    ranks = {column.name: rank(column) for column in columns}
    return tuple(name for name in ranks if ranks[name] == max(ranks.values()))


def score_columns(table: Table, choices: Choices) -> list[str]:
    """The columns whose first rows look like scores, in a file that need not hold outcomes."""
    possible = []
    for at, name in enumerate(table.columns):
        column = Profile(NumberContents(name, table.decimal, choices), at)
        column.contents.add([row[at] for row in table.sample])
        if column.span and (column.as_score or (column.graded and could_be_scores(column))):
            possible.append(column)
    return list(best_named(possible, choices))
