"""The two costs, which every view that reads them offers."""

from caliblab.render.html import Html
from caliblab.render.view import View

_LABELS = {"cost_fp": "False-positive cost", "cost_fn": "False-negative cost"}


def cost_boxes(view: View) -> list[Html]:
    """Beside a column of costs, the number is its factor."""
    columns = view.analysis.predictions.columns
    units = {role: f", per unit of {columns[role].name}" for role in _LABELS if role in columns}
    return [view.control.number(role, text + units.get(role, "")) for role, text in _LABELS.items()]


def cost_fields(view: View) -> Html:
    return view.controls(*cost_boxes(view))
