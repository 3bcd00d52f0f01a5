"""The two costs, which every view that reads them offers."""

from caliblab.render.html import Html
from caliblab.render.view import View


def cost_fields(view: View) -> Html:
    control = view.control
    return view.controls(
        control.number("cost_fp", "False-positive cost"),
        control.number("cost_fn", "False-negative cost"),
    )
