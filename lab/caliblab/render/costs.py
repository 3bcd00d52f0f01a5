"""The two costs, which every view that reads them offers."""

from caliblab.render.html import Html, join, note, tag
from caliblab.render.outcome_words import words_for
from caliblab.render.view import View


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
