"""The Murphy diagram: cost across all cost ratios (Ehm, Gneiting, Jordan and Krüger, 2016)."""

from numpy.typing import ArrayLike

from caliblab.data.arrays import Floats
from caliblab.data.checks import as_thresholds
from caliblab.data.table import PooledTable, score_table
from caliblab.decisions.cost import cost_curve


def murphy_diagram_of(table: PooledTable, thresholds: Floats) -> Floats:
    return cost_curve(table, thresholds, thresholds, 1 - thresholds)


def murphy_diagram(
    y_true: ArrayLike,
    y_prob: ArrayLike,
    thresholds: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
) -> Floats:
    """Cost per 100 rows of flagging `p > t`, if a false positive costs t and a miss 1 − t.

    A model whose curve lies below another's is cheaper at any costs. The area under the curve is
    50 times the Brier score.

    >>> murphy_diagram([0, 1, 0, 1], [0.1, 0.4, 0.6, 0.9], [0.2, 0.5])
    array([ 5., 25.])
    """
    checked = as_thresholds(thresholds)
    table = score_table(y_true, y_prob, sample_weight).pooled()
    return murphy_diagram_of(table.cut_only_at(table.cut(checked)), checked)
