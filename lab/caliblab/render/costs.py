"""The two mistakes: what they are called, for events or for answers, and their costs' boxes."""

from typing import NamedTuple

from caliblab.analysis.study import Study
from caliblab.render.html import Html, join, note, tag
from caliblab.render.view import View


class Words(NamedTuple):
    """The two mistakes in a sentence, as labels of their costs, and as heads of columns."""

    false_positive: str
    false_negative: str
    cost_fp: str
    cost_fn: str
    flagged: str
    false_positives: str
    false_negatives: str
    flag: str
    positive: str
    positives: str


EVENTS = Words(
    false_positive="a false alarm",
    false_negative="a miss",
    cost_fp="False-positive cost",
    cost_fn="False-negative cost",
    flagged="Predicted positives",
    false_positives="False positives",
    false_negatives="False negatives",
    flag="flag a row",
    positive="positive",
    positives="positives",
)
ANSWERS = Words(
    false_positive="a wrong answer",
    false_negative="withholding a right one",
    cost_fp="Cost of a wrong answer",
    cost_fn="Cost of withholding a right answer",
    flagged="Answered",
    false_positives="Wrong answers",
    false_negatives="Right answers withheld",
    flag="give an answer",
    positive="right",
    positives="right answers",
)


def words_for(study: Study) -> Words:
    return ANSWERS if study.rows.answers else EVENTS


def cost_boxes(view: View) -> list[Html]:
    """Beside a column of costs, the number is its factor."""
    columns, words, boxes = view.analysis.predictions.columns, words_for(view.study), []
    for role, label in ("cost_fp", words.cost_fp), ("cost_fn", words.cost_fn):
        unit = f", per unit of {columns[role].name}" if role in columns else ""
        boxes.append(view.control.number(role, label + unit))
    return boxes


def cost_fields(view: View) -> Html:
    example = tag("code", "0.8*amount")
    hint = note("A cost can differ by row: type a number times a column, as in ", example, ".")
    return join([view.controls(*cost_boxes(view)), hint if view.live and view.rewritable else ""])
