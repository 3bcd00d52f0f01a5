"""Follow-up in a table: a status beside a duration, and the horizon that risks are for."""

import re
from collections.abc import Sequence

from caliblab.data.arrays import Floats
from caliblab.data.checks import quoted
from caliblab.data.labels import Labels
from caliblab.data.status import Status, UnclearStatusError, as_horizon, status_of
from caliblab.io.columns.choices import Choices
from caliblab.io.columns.evidence import evidence
from caliblab.io.columns.profile import Profile
from caliblab.io.columns.vocabulary import names_duration, words
from caliblab.io.errors import Answer, ReadError, question

_DAYS_IN = {"years": 365.25, "months": 365.25 / 12, "days": 1.0}
_HORIZON = re.compile(r"(\d+)[ _-]?(y|yrs?|years?|mo?|months?|d|days?)(?![a-z])")


def horizon_and_status(
    choices: Choices, labels: Labels, score: Floats
) -> tuple[float, Status | None]:
    """The horizon and, unless the labels are plainly two, what each of them means."""
    if not choices.horizon:
        message = f"By which time in {quoted(str(choices.follow_up))} are the risks meant?"
        raise question(message, [Answer("Give the horizon", {"horizon": ""})])
    try:
        return as_horizon(choices.horizon), status_of(labels, choices.positive, choices.censored)
    except UnclearStatusError as error:
        answers = [
            Answer(
                f"The event is {quoted(each.positive)}. {each.described(labels)}",
                {"positive": each.positive, "censored": each.censored or ("",)},
            )
            for each in _likeliest_first(error.readings, labels, score)
        ]
        raise question(f"With follow-up, {error}", answers) from None
    except ValueError as error:
        raise ReadError(f"With follow-up, {error}.", ["horizon", "positive", "censored"]) from None


def _likeliest_first(readings: Sequence[Status], labels: Labels, score: Floats) -> list[Status]:
    """The first reading for each event, by how well the score goes with it, and then the rest."""
    first = {each.positive: each for each in reversed(readings)}
    links = {e: evidence(score, labels.meaning(e).astype(float)).correlation for e in first}
    return sorted(readings, key=lambda r: (r not in first.values(), -links[r.positive]))


def ask_about_follow_up(free: Sequence[Profile], outcome: Profile, score: str) -> None:
    """Beside a duration, the names must speak of follow-up, or else the events come early."""
    horizon = _HORIZON.search(score.casefold())
    is_status = bool(words(outcome.name) & {"status", "event"})
    events = outcome.labels.meaning((outcome.sides or ["1"])[-1])[outcome.rows].astype(float)
    for column in free:
        if not names_duration(column.name, outcome.name) or column.sides:
            continue
        if column.span is None or not 0 <= column.span[0] < column.span[1]:
            continue
        link = evidence(column.probabilities("score"), events)
        early, late = (link.linked and sign * link.correlation > 0 for sign in (-1, 1))
        if not (horizon or is_status or early):
            continue
        value = _in_units_of(column, int(horizon[1]), horizon[2]) if horizon else ""
        yes = Answer(
            f"Yes, and the scores are risks up to {value or 'a horizon that I give'}",
            {"follow_up": column.name, "horizon": value},
            f"{quoted(column.name)} runs from {column.span[0]:,g} to {column.span[1]:,g}",
        )
        no = Answer("No: every outcome is final", {"follow_up": ""})
        message = f"Is {quoted(column.name)} the time for which each row was followed?"
        raise question(message, [yes, no] if horizon or (is_status and not late) else [no, yes])


def _in_units_of(duration: Profile, count: int, unit: str) -> str:
    """The horizon in the unit of the column's name, or else the smallest that some rows reach."""
    assert duration.span
    days = count * next(each for name, each in _DAYS_IN.items() if name[0] == unit[0])
    lengths = [days / _DAYS_IN[name] for name in words(duration.name) & set(_DAYS_IN) or _DAYS_IN]
    reached = [length for length in lengths if 0 < length <= duration.span[1]]
    return f"{round(max(reached), 0 if max(reached) > 50 else 2):g}" if reached else ""
