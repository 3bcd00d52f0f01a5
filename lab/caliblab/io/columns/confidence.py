"""Whether a lone score is the confidence in a predicted label, or one class's probability."""

from collections.abc import Sequence

import numpy as np

from caliblab.data.checks import quoted
from caliblab.io.columns import vocabulary
from caliblab.io.columns.choices import Answer, ReadError, question
from caliblab.io.columns.collecting import Scan
from caliblab.io.columns.contents import MAX_LABELS
from caliblab.io.columns.evidence import link, separates
from caliblab.io.columns.outcomes import same_labels
from caliblab.io.columns.profile import Profile

# Scores worked out from a confidence are in no column. Under this name, `apply` and SQL stop at a
# table that lacks them, where they would otherwise take the confidence.
DERIVED_COLUMN = "positive_class_score"


def predicted_column(
    others: Sequence[Profile], outcome: Profile, score: Profile, scan: Scan
) -> str | None:
    """The predicted label, if the score is the confidence in it."""
    confident = bool(score.words & (vocabulary.CONFIDENCE | {"top"}))
    of_one_class = any(vocabulary.bears(score.name, key) for key in outcome.labels.counts)
    of_one_class |= scan.choices.positive is not None and not outcome.sides
    if outcome.graded or (of_one_class and not confident):
        return None
    # In some tools "Label" is the prediction, and the truth keeps its own name.
    swappable = outcome.hints_prediction and not scan.choices.y_true
    for guess in others:
        if not ((guess.hints_prediction or swappable) and _shares_labels(guess, outcome)):
            continue
        if outcome.sides and separates(score.values, guess.indicator()):
            continue
        # Of two classes, the predicted one seldom has a probability under a half.
        high = guess.hints_prediction and not (score.values < _even(scan)).any()
        shown = not outcome.sides or (high and confident) or _turns(score, outcome, guess, scan)
        if shown and guess.hints_prediction and (guess.hints_score or not swappable):
            return guess.name
        if shown or high:
            raise _confidence_question(score, outcome, guess)
    return None


def _even(scan: Scan) -> float:
    return 0.0 if scan.choices.logits else 0.5


def _shares_labels(guess: Profile, outcome: Profile) -> bool:
    if guess.graded or not guess.contents.has_at_most(MAX_LABELS):
        return False
    guessed, true = len(guess.labels.counts), len(outcome.labels.counts)
    alike = guessed == 2 or min(guessed, true) > 2
    return alike and bool(same_labels(outcome.labels, guess.labels).any())


def _turns(score: Profile, outcome: Profile, guess: Profile, scan: Scan) -> bool:
    """Whether the score predicts far better when it is taken as the confidence in the guess."""
    events = outcome.indicator()
    says_event = same_labels(outcome.labels, guess.labels) == (events == 1)
    turned = link(np.where(says_event, 1, -1) * (score.values - _even(scan)), events, scan.sizes)
    return turned.correlation > 0 and turned.beats(link(score.values, events, scan.sizes))


def _confidence_question(score: Profile, outcome: Profile, guess: Profile) -> ReadError:
    pairs = [(outcome, guess)] if guess.hints_prediction else [(guess, outcome), (outcome, guess)]
    answers = [
        Answer(
            f"The confidence in {quoted(predicted.name)}, and {quoted(true.name)} is the outcome",
            {"predicted": predicted.name, "y_true": true.name},
            f"{predicted.name}: {predicted.first_values()}",
        )
        for true, predicted in pairs
    ]
    if outcome.sides:
        meaning = f"The probability of the positive label of {quoted(outcome.name)}"
        answers.append(Answer(meaning, {"predicted": "", "y_true": outcome.name}))
    message = f"{quoted(score.name)} may be the confidence in a predicted label. What is it?"
    return question(message, answers)
