"""Which columns may be a model's scores for an outcome, on which scale, and why."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from caliblab.data.arrays import Floats
from caliblab.data.cells import TRUTH
from caliblab.io.columns.choices import Choices
from caliblab.io.columns.contents import NumberContents
from caliblab.io.columns.evidence import STRONG, Evidence, are_shares, concordance, evidence
from caliblab.io.columns.profile import Profile
from caliblab.io.columns.vocabulary import (
    CHANCE,
    FORECAST,
    Claim,
    is_about,
    letters,
    names_scale,
    score_claim,
    side_named,
    words,
)
from caliblab.io.formats.tables import Table

# Whole numbers up to this are a rating, and no percentage.
_HIGHEST_RATING = 10
# The log-odds of being a model that a name gives, and those that being rescaled takes away.
_BY_NAME = {Claim.NONE: -1, Claim.HINTED: 1, Claim.NAMED: 6}
_RESCALED = 5
# Two models of one outcome mostly agree this well, and a model and a feature seldom do.
_CONCORDANT = 0.7


@dataclass(frozen=True, eq=False)
class Score:
    """A column as a model's scores, with what its name, its values and its place say for that."""

    name: str
    scale: str
    probabilities: Floats
    claim: Claim
    evidence: Evidence
    # 1 after an outcome that only scores follow, as where they were added to a table, -1 among the
    # features before such an outcome, and else 0.
    place: int
    # It runs from exactly 0 to 1, as a rescaled feature does, or strays past 1.
    rescaled: bool

    @property
    def odds(self) -> float:
        """The log-odds that it is a model, before it is compared with any other."""
        prior = _BY_NAME[self.claim] + STRONG * self.place - _RESCALED * self.rescaled
        return prior + self.evidence.support


def could_be_scores(column: Profile) -> bool:
    """Whether it holds numbers that are more than two labels, under a name that allows it."""
    if column.span is None or score_claim(column.name) is None:
        return False
    low, high = column.span
    return low < high and (not column.sides or high > _HIGHEST_RATING)


def possible_scales(column: Profile, choices: Choices) -> list[str]:
    """The declared scale, or else those that its values allow."""
    if declared := choices.scale_of(column.name):
        return [declared] if choices.y_prob or column.is_on(declared) else []
    low, high = column.span or (0, 0)
    if 0 <= low <= high <= 1 or (column.graded and column.is_on("probability")):
        return ["probability"]
    allowed = {
        "percent": column.is_on("percent") and (column.graded or high > _HIGHEST_RATING),
        "log": high <= 0,
        "logit": low < 0 and column.graded,
        "odds": low >= 1 and column.graded,
        "score": True,
    }
    return [scale for scale in allowed if allowed[scale]]


def readings_of(column: Profile, outcome: Profile, choices: Choices, place: int) -> list[Score]:
    """The column on each scale that makes sense of it, the likeliest first."""
    name, scales, found = column.name, possible_scales(column, choices), []
    claim = Claim.NAMED if is_about(name, outcome.name) else score_claim(name) or Claim.NONE
    for scale in scales:
        values, seen = column.probabilities(scale), Evidence()
        if outcome.sides:
            seen = evidence(values, outcome.events, outcome.counts)
            either_side = outcome.sides[1] not in TRUTH or side_named(name) is False
            if seen.correlation < 0 and (either_side or scale == "score"):
                seen = evidence(values, 1 - outcome.events, outcome.counts)
        # On a wrong scale, a column that predicts does worse than the base rate.
        sensible = seen.skill > 0 if seen.linked else scale != "odds"
        if scale == "score":  # it has no level to judge by
            seen = seen._replace(skill=-np.inf, support=0 if seen.linked else -2 * STRONG)
        if sensible or scale == "score" or names_scale(name, scale) or len(scales) == 1:
            low, high = column.span or (0, 0)
            rescaled = scale == "probability" and (high > 1 or (low, high) == (0, 1))
            found.append(Score(name, scale, values, claim, seen, place, rescaled))
    return sorted(found, key=lambda s: (not names_scale(name, s.scale), -s.evidence.skill))


def lead_of(candidates: Sequence[Score]) -> Score:
    """The column that is likeliest to be a model. A broken one may have nothing but its name."""
    named = [s for s in candidates if s.claim == Claim.NAMED and s.scale == "probability"]
    return max(named or candidates, key=lambda s: s.odds + STRONG * (s.scale == "probability"))


def likely_models(candidates: Sequence[Score], lead: Score) -> tuple[list[Score], list[Score]]:
    """The lead and the columns that go with it, and then the columns that are in doubt."""
    alike = {s.name: s.probabilities for s in candidates if s.scale == lead.scale}
    sides = {name for pair in mirror_images(alike) if lead.name in pair for name in pair}
    plain = lead.claim or lead.evidence.fits or len(alike) == 1 or not lead.evidence.can_tell
    models, doubted = [], []
    for score in candidates:
        is_lead = score is lead or score.name in sides
        is_model, sure = (True, bool(plain)) if is_lead else _beside(score, lead)
        if is_model:
            models.append(score)
        if not sure:
            doubted.append(score)
    return models, doubted


def _beside(score: Score, lead: Score) -> tuple[bool, bool]:
    """Whether a column is a further model, and whether that answer is sure."""
    seen = score.evidence
    if score.scale != lead.scale or score.scale == "score":
        return False, score.claim <= lead.claim and not (score.claim and seen.beats(lead.evidence))
    numbered_alike = score.place > 0 and letters(score.name) == letters(lead.name)
    if score.claim == Claim.NAMED or numbered_alike:
        return True, True
    if not seen.can_tell:
        return score.claim >= lead.claim, True
    agrees = concordance(score.probabilities, lead.probabilities) > _CONCORDANT
    # Models of one outcome are alike: in their values, in their faults, and in how finely they
    # tell rows apart.
    coarser = 2 * len(np.unique(score.probabilities)) < len(np.unique(lead.probabilities))
    alike = agrees - coarser - 2 * lead.evidence.beats(seen)
    odds = score.odds - min(0, lead.evidence.support) + STRONG * alike
    if odds > 0:
        return True, (agrees or seen.fits) and bool(score.place > 0 or score.claim)
    if score.claim:
        return False, bool(words(lead.name) & FORECAST) and not seen.linked
    return False, lead.evidence.beats(seen) or not (
        odds > -1 or seen.fits or seen.beats(lead.evidence)
    )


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


def restates(score: Score, model: Score) -> bool:
    """Whether it is the confidence in the label that the model predicts."""
    given = model.probabilities
    confidence = np.maximum(given, 1 - given)
    same = np.allclose(score.probabilities, confidence, atol=1e-3, equal_nan=True)
    return same and bool((given < 0.5).any())


def why_not_a_model(column: Profile) -> str | None:
    """What is wrong with a column whose name says that it holds scores."""
    chance = words(column.name) & CHANCE
    if np.isnan(column.contents.numbers()).all():
        return "it is empty"
    if column.span is None:
        return "it holds text" if chance else None
    if 0 <= column.span[0] == column.span[1] <= 1:
        return "it is constant"
    return "it holds whole numbers" if chance and column.sides else None


def best_named(columns: Sequence[Profile], choices: Choices) -> tuple[str, ...]:
    """Where there is no outcome to judge by: the best named of those that are on their scale."""
    ranks = {
        c.name: (
            c.is_on(choices.scale_of(c.name) or "probability"),
            bool(score_claim(c.name)),
            c.graded,
        )
        for c in columns
    }
    return tuple(name for name, rank in ranks.items() if rank == max(ranks.values()))


def score_columns(table: Table, choices: Choices) -> list[str]:
    """The columns whose first rows look like scores, in a file that need not hold outcomes."""
    columns = [NumberContents(name, table.decimal, choices) for name in table.columns]
    for at, contents in enumerate(columns):
        contents.add([row[at] for row in table.sample])
    profiles = [Profile(contents, at) for at, contents in enumerate(columns)]
    possible = [
        c for c in profiles if c.span and (score_claim(c.name) or (c.graded and could_be_scores(c)))
    ]
    return list(best_named(possible, choices))
