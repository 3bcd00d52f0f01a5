"""Which columns are scores. Names propose, whole columns confirm, and a rival means a question."""

from collections.abc import Collection, Sequence
from itertools import combinations, permutations

import numpy as np

from caliblab.data.arrays import Floats
from caliblab.data.cells import TRUTH
from caliblab.data.checks import listed, quoted
from caliblab.io.columns import vocabulary
from caliblab.io.columns.candidates import TIME_NAMES
from caliblab.io.columns.choices import Answer, Choices, ReadError, question
from caliblab.io.columns.collecting import other_scale
from caliblab.io.columns.evidence import are_shares, link
from caliblab.io.columns.profile import Profile, sampled
from caliblab.io.formats.tables import Table

_OTHER_ROLES = vocabulary.WEIGHT | vocabulary.INDEX | vocabulary.TRUTHFUL | {"value", *TIME_NAMES}
_MOST_COUNTS = 20


def possible_scores(free: Sequence[Profile]) -> list[Profile]:
    return [
        column
        for column in free
        if column.hints_score
        or (not column.words & _OTHER_ROLES and (column.in_range or column.is_empty))
    ]


def proposed_scores(possible: Sequence[Profile]) -> list[Profile]:
    """The first of these kinds that occurs. One that is out of range leads to its own question."""
    graded = [column for column in possible if column.graded and column.varies]
    kinds = (
        [c for c in graded if c.hints_score and c.in_range],
        [c for c in graded if c.says_score],
        [c for c in graded if c.in_range],
        graded,
        [c for c in possible if c.says_score and c.span],
    )
    return sorted(next(filter(None, kinds), []), key=lambda column: not column.says_score)


def score_columns(table: Table, choices: Choices) -> list[str]:
    """The columns whose first rows look like scores, in a file that need not hold outcomes."""
    return [column.name for column in proposed_scores(possible_scores(sampled(table, choices)))]


def no_scores(table: Table, choices: Choices) -> ReadError:
    kind = "logits" if choices.logits else "probabilities from 0 to 1"
    message = f"No column plainly holds {kind}; the columns are {listed(table.columns)}."
    answers = [
        Answer(f"{column.name}: {scale.meaning.lower()}", scale.changes, column.first_values())
        for column in sampled(table, choices)
        if column.span and column.graded and not (choices.logits or choices.percent)
        for scale in other_scale(np.array(column.span), y_prob=(column.name,))
    ]
    return question(message, answers) if answers else ReadError(message, ["y_prob"], table.columns)


def one_side(scores: list[Profile], outcome: Profile, choices: Choices) -> list[Profile]:
    """Two columns that sum to 1 are one model, of which one side belongs to the outcome."""
    means = {c: float(np.nanmean(c.values.clip(-2, 2))) for c in scores if c.in_range}
    for pair in combinations(means, 2):
        if abs(sum(map(means.__getitem__, pair)) - 1) < 0.02 and are_shares(
            [c.values for c in pair]
        ):
            own = [c for c in pair if vocabulary.bears(outcome.name, c.name)]
            if choices.positive is None and set(outcome.sides) <= set(TRUTH):
                own = own or [c for c in pair if vocabulary.side_named(c.name)]
            if len(own) != 1:
                rest = tuple(c.name for c in scores if c not in pair)
                raise question(
                    f"{listed([c.name for c in pair])} sum to 1. Which is the probability of the "
                    "positive class?",
                    [Answer(c.name, {"y_prob": (c.name, *rest)}, c.first_values()) for c in pair],
                )
            scores = [column for column in scores if column not in pair or column in own]
    return scores


def confirmed_scores(
    proposed: Sequence[Profile],
    unused: Sequence[Profile],
    outcome: Profile,
    paired: Collection[Profile],
    counts: Floats | None,
) -> list[Profile]:
    """Less those that seem to be features. It asks if an unused column seems to be a model."""
    unused = [
        c for c in unused if c.graded and c.varies and c.span and (c.in_range or c.span[1] <= 100)
    ]
    if len(proposed) + len(unused) == 1 or not outcome.sides:
        return list(proposed)
    events = outcome.indicator()
    links = {column: link(column.values, events, counts) for column in (*proposed, *unused)}
    best = max((links[column] for column in proposed), key=lambda each: each.strength)
    sure = [
        c for c in proposed if c.in_range and (c.says_score or c.is_about(outcome) or c in paired)
    ]
    kept = [
        c for c in proposed if c in sure or links[c].clear or not (sure or best.beats(links[c]))
    ]
    if rivals := [
        c for c in unused if (links[c].beats(best) if sure else not best.beats(links[c]))
    ]:
        doubted = sorted(kept + rivals, key=lambda column: -links[column].strength)
        answers = [Answer(c.name, {"y_prob": (c.name,)}, c.first_values()) for c in doubted]
        if len(likely := tuple(c.name for c in doubted if links[c].clear and c.in_range)) > 1:
            answers.insert(0, Answer(", ".join(likely), {"y_prob": likely}, "each is a model"))
        names = listed([column.name for column in doubted])
        raise question(f"Which columns hold a model's scores? {names} could.", answers)
    return kept


def unnamed_models(
    unused: Sequence[Profile], scores: Sequence[Profile], outcome: Profile, counts: Floats | None
) -> list[str]:
    """Columns within 0 and 100 that predict about as well as the models, and so may be one."""
    unused = [c for c in unused if c.span and c.span[0] >= 0 and c.span[1] <= 100 and not c.sides]
    if not (unused and outcome.sides):
        return []
    events, named = outcome.indicator(), any(score.hints_score for score in scores)
    links = [link(score.values, events, counts) for score in scores]
    best, level = max(links, key=lambda each: each.strength), np.nanmedian(scores[0].values)

    def could_be(column: Profile) -> bool:
        own, middle = link(column.values, events, counts), np.nanmedian(column.values)
        # Beside `p`, an `age` may predict as well. A model also lies near it.
        near = abs(middle / (1 if column.in_range else 100) - level) < level / 4
        agrees = own.clear and own.correlation * best.correlation > 0
        return bool(agrees and not best.beats(own) and (near or not named))

    return [c.name for c in unused if not c.words & _OTHER_ROLES and could_be(c)]


def offering_counts(error: ReadError, table: Table, choices: Choices) -> ReadError:
    """Where no outcome is found, two columns of whole numbers may be events out of rows."""
    columns = sampled(table, choices)
    scores = [c.values for c in proposed_scores(possible_scores(columns)) if c.in_range]
    whole = [c for c in columns if c.span and c.span[0] >= 0 and c.span[1] > 1 and not c.graded]
    whole = [c for c in whole if not c.words & vocabulary.INDEX][:_MOST_COUNTS]
    answers = [
        Answer(
            f"Each row counts {quoted(few.name)} out of {quoted(many.name)}",
            {"positives": few.name, "rows": many.name},
        )
        for few, many in permutations(whole, 2)
        if not (few.values > many.values).any()
        and any(0.1 < np.nansum(p * many.values) / np.nansum(few.values) < 10 for p in scores[:1])
    ]
    if not answers:
        return error
    message = str(error) if error.answers else "No column holds an outcome. Is the table counted?"
    return question(message, [*error.answers, *answers], *error.fields)


def why_passed_over(column: Profile, was_proposed: bool) -> str | None:
    """What is wrong with a column that is not judged, if it may be meant as a model."""
    if column.is_empty:
        return "it is empty"
    if column.span is None:
        return "it holds text" if column.words & vocabulary.CHANCE else None
    if column.words & {"raw", "logit", "logits"} and not column.in_range:
        return None  # the same model, before it is made a probability
    if not column.in_range:
        return "it is not from 0 to 1" if column.says_score or column.span[1] <= 100 else None
    if not column.varies:
        return "it is constant"
    if not column.graded:
        return "it holds whole numbers" if column.words & vocabulary.CHANCE else None
    return "it does not predict the outcome" if was_proposed else None
