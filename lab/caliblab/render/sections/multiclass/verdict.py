"""The answer, in a few sentences and three figures."""

from caliblab.analysis.multiclass.models import MulticlassAnalysis
from caliblab.render.sections import verdict
from caliblab.render.sections.multiclass.cost_controls import usable_costs
from caliblab.render.view import View


def _verdict(view: View[MulticlassAnalysis]) -> str:
    matrix, abstain, _ = usable_costs(view)
    priced = view.analysis.pricing(matrix).costs is not None
    costs = "your cost matrix" if priced else "each mistake costs 1"
    costs += f", abstaining {abstain}" if abstain else ""
    found = view.analysis.verdict(matrix, abstain)
    rows = view.analysis.row_count(), f"{len(view.analysis.predictions.classes):,} classes"
    return verdict.verdict_html(view.analysis.study().name, found, costs, *rows)


SECTION = verdict.SECTION._replace(layout=lambda view: view.panel(_verdict))
