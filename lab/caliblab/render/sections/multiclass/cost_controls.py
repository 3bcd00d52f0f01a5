"""The cost matrix and the cost of abstaining: their controls, and what is usable of their text."""

from collections.abc import Callable

from caliblab.analysis.multiclass.models import MulticlassAnalysis
from caliblab.multiclass.costs import as_abstain_cost
from caliblab.render.html import Html, join, note, table, tag
from caliblab.render.view import View

# With more classes than this, costs are written as rules.
_MOST_IN_A_GRID = 10


def usable_costs(view: View[MulticlassAnalysis]) -> tuple[str, str, list[str]]:
    """The two settings, blank where they cannot be read, and sentences on what is wrong."""
    faults = []

    def usable(text: str, read: Callable[[str], object], instead: str) -> str:
        try:
            read(text)
        except ValueError as error:
            faults.append(
                f"{str(error)[0].upper()}{str(error)[1:]}. Results assume that {instead}."
            )
            return ""
        return text.strip()

    matrix = usable(view.settings.cost_matrix, view.analysis.pricing, "each mistake costs 1")
    abstain = usable(view.settings.abstain_cost, as_abstain_cost, "every row is decided")
    return matrix, abstain, faults


def _cost_faults(view: View[MulticlassAnalysis]) -> str:
    return join(tag("p", fault, class_="fault") for fault in usable_costs(view)[2])


def _grid(view: View[MulticlassAnalysis]) -> Html:
    classes = view.analysis.study().classes
    costs = view.analysis.pricing(usable_costs(view)[0]).costs

    def cell(true: int, chosen: int) -> str:
        value = f"{true != chosen:d}" if costs is None else f"{costs[true, chosen]:.15g}"
        if not view.live:
            return value
        bound = {"data_setting": "cost_matrix", "data_cell": true * len(classes) + chosen}
        label = f"Cost of choosing {classes[chosen]} when it is {classes[true]}"
        return tag(
            "input", type="number", min=0, step="any", value=value, aria_label=label, **bound
        )

    places = range(len(classes))
    rows = ([classes[true], *(cell(true, chosen) for chosen in places)] for true in places)
    about = note("The cost of choosing a column's class when the row's is true.")
    return tag("div", about, table("Cost matrix", ["True class", *classes], rows), class_="costs")


def _rules(view: View[MulticlassAnalysis]) -> Html:
    if not view.live:
        return note(f"Costs: {usable_costs(view)[0] or 'each mistake costs 1'}.")
    first, second = view.analysis.study().classes[:2]
    example = f"{first} -> {second}: 5\n{second} -> *: 2"
    hint = note(
        "Each mistake costs 1 unless a line ",
        tag("code", "true -> chosen: cost"),
        " says otherwise; * stands for every other class.",
    )
    box = view.control.text("cost_matrix", "Cost matrix", lines=3, placeholder=example)
    return join([view.controls(box), hint])


def cost_controls(view: View[MulticlassAnalysis]) -> Html:
    few = len(view.analysis.study().classes) <= _MOST_IN_A_GRID
    abstain = view.control.text(
        "abstain_cost", "Cost of abstaining", placeholder="never abstain", inputmode="decimal"
    )
    faults = tag("div", view.panel(_cost_faults), role="status")
    return join([_grid(view) if few else _rules(view), view.controls(abstain), faults])
