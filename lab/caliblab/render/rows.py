"""Totals in words. Where weights give importance, a total is a weight and not a number of rows."""

from caliblab.analysis.study import Study
from caliblab.data import spelling
from caliblab.render.html import note


def are_weights(study: Study) -> bool:
    return study.raw.squares is not None


def share_of_rows(study: Study, total: float, share: float) -> str:
    if are_weights(study):
        return f"{spelling.percent(share)} of the weight"
    rows = f"{spelling.count(total)} of {spelling.count(study.row_count)} rows"
    return f"{rows} ({spelling.percent(share)})"


def weights_note(study: Study) -> str:
    """For a table of totals."""
    return (
        note("The totals are sums of weights, not numbers of rows.") if are_weights(study) else ""
    )
