"""Which column is the outcome: the one with the best claim, unless it has a real rival."""

import math
from collections.abc import Sequence
from enum import IntEnum

import numpy as np

from caliblab.data.arrays import Floats
from caliblab.data.cells import TRUTH
from caliblab.data.checks import listed, quoted
from caliblab.io.columns import vocabulary
from caliblab.io.columns.choices import Answer, ReadError, question
from caliblab.io.columns.classes import class_models
from caliblab.io.columns.collecting import Scan
from caliblab.io.columns.evidence import Link, link, separates
from caliblab.io.columns.profile import FEW_LABELS, Profile

# So many scores speak for all when outcomes are compared.
_WITNESSES = 3


class _Claim(IntEnum):
    NONE = 0
    LABELS = 1
    TWO_VALUES = 2
    HINTED = 3  # two values, under a name such as `target_group`
    NAMED = 4


def outcome_column(
    others: Sequence[Profile], scores: Sequence[Profile], possible: Sequence[Profile], scan: Scan
) -> Profile:
    """The column with the best claim, unless it has a rival."""
    claims = {c: claim for c in others if (claim := _claim(c, scores, possible, scan))}
    if any(column.says_truth and column.sides for column in claims):
        # Beside `y_true`, a `label` may well be the prediction.
        claims |= {c: _Claim.TWO_VALUES for c in claims if c.words == {"label"}}
    witnesses = [score.values for score in scores[:_WITNESSES]]
    links, echoes = dict.fromkeys(claims, Link()), []
    for column in claims:
        if column.sides and (len(claims) > 1 or not column.says_truth):
            events = column.indicator()
            found = (link(score, events, scan.sizes) for score in witnesses)
            links[column] = max(found, key=lambda each: each.strength)
            # A score cut at a threshold is a prediction.
            if not column.says_truth and any(separates(score, events) for score in witnesses):
                echoes.append(column)
    real = [column for column in claims if column not in echoes]
    if not real:
        return _lone_echo(echoes, witnesses[0], scan)
    best = max(real, key=claims.__getitem__)

    def is_rival(other: Profile) -> bool:
        if other in echoes:
            return claims[best] < _Claim.NAMED and not links[best].clear
        if claims[best] == _Claim.HINTED and other.sides and not links[best].beats(links[other]):
            return True
        better = links[other].beats(links[best]) and not links[best].clear
        return better or claims[other] == claims[best]

    if len(doubted := [c for c in claims if c is best or is_rival(c)]) > 1:
        doubted.sort(
            key=lambda c: (
                (c in echoes, not links[c].clear, -claims[c]),
                c.hints_prediction,
                _misfit(c, witnesses),
            )
        )
        raise question(
            f"Which column holds the outcome? {listed([c.name for c in doubted])} could.",
            [Answer(c.name, {"y_true": c.name}, c.first_values()) for c in doubted],
        )
    return best


def _misfit(column: Profile, scores: Sequence[Floats]) -> float:
    """How far the scores are from being calibrated for it, in level and in slope."""
    if not column.sides:
        return math.inf
    events, score = column.indicator(), np.nan_to_num(np.mean(scores, axis=0).clip(0, 1), nan=-1)
    rows = (score >= 0) & ~np.isnan(events)
    if not rows.any() or not score[rows].std():
        return math.inf
    events, score = events[rows], score[rows]
    slope = link(score, events).correlation * events.std() / score.std()
    rate = events.mean() if slope > 0 else 1 - events.mean()
    return float(abs(rate - score.mean()) + abs(abs(slope) - 1) * score.std())


def _claim(
    column: Profile, scores: Sequence[Profile], possible: Sequence[Profile], scan: Scan
) -> _Claim:
    if column.says_outcome:
        return _Claim.NAMED
    few = column.contents.has_at_most(max(FEW_LABELS, len(scan.table.columns)))
    trait = column.words and column.words <= vocabulary.TRAITS | vocabulary.INDEX
    if trait or not few or column.graded or column.is_empty:
        return _Claim.NONE
    keys = column.labels.present()
    in_range = [each for each in possible if each.in_range and each is not column]
    if not set(keys) <= set(TRUTH) and class_models(in_range, keys, scan.choices):
        return _Claim.NAMED
    if not column.sides:
        return _Claim(column.hints_outcome or column.span is None or set(keys) <= set(TRUTH))
    if any(score.is_about(column) for score in scores):
        return _Claim.NAMED
    return _Claim.HINTED if column.hints_outcome else _Claim.TWO_VALUES


def _lone_echo(echoes: Sequence[Profile], score: Floats, scan: Scan) -> Profile:
    """A perfect ranking is believed where the scores themselves expect hardly a mistake."""
    columns = scan.table.columns
    if not echoes:
        message = f"No column plainly holds the outcome; the columns are {listed(columns)}."
        raise ReadError(message, ["y_true", "labels"], columns)
    if len(echoes) == 1 and np.nansum(np.minimum(score, 1 - score)) < 5:
        return echoes[0]
    message = (
        f"{quoted(echoes[0].name)} equals the score cut at a threshold, so it seems to be a "
        "prediction. Which column holds what really happened?"
    )
    raise ReadError(message, ["y_true", "labels"], columns)
