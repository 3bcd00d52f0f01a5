"""One question about the whole reading, however many doubts there are on the way."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from caliblab.io.columns.choices import COLUMN_CHOICES, Choices
from caliblab.io.errors import Answer, ReadError, question

# Each doubt costs a pass over the file.
_MOST_DOUBTS = 6


def one_question(
    error: ReadError, choices: Choices, settled: Callable[[Choices], Choices]
) -> ReadError:
    """Follow the likeliest answer to each doubt, until `settled` can read the table.

    The first answer is the whole of that reading. Each of the others departs from it at one doubt.
    """
    doubts: list[ReadError] = []
    taken: dict[str, Any] = {}
    others: list[Answer] = []
    while error.answers and len(doubts) < _MOST_DOUBTS:
        doubts.append(error)
        others += [each._replace(changes={**taken, **each.changes}) for each in error.answers[1:]]
        taken |= error.answers[0].changes
        if taken.get("horizon") == "":  # only the user can go on from here
            break
        try:
            final = settled(replace(choices, **taken))
        except ReadError as later:
            error = later
        else:
            names = *COLUMN_CHOICES, "labels_id", *([] if final.multilabel else ["y_prob"])
            taken |= {name: getattr(final, name) for name in names if getattr(final, name)}
            break
    if not doubts:
        return error

    def new(changes: Mapping[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in changes.items() if value != getattr(choices, name)}

    first = [doubt.answers[0] for doubt in doubts]
    best = Answer(
        ". ".join(each.meaning for each in first), taken, "" if first[1:] else first[0].values
    )
    answers = [each._replace(changes=new(each.changes)) for each in (best, *others)]
    asked = question(" ".join(map(str, doubts)), answers)
    fields = dict.fromkeys(name for doubt in doubts for name in doubt.fields)
    return ReadError(str(asked), fields, doubts[0].candidates, asked.answers)
