"""Two models on the rows that both scored."""

from dataclasses import dataclass
from functools import partial

from caliblab.analysis.binary.study import BinaryStudy
from caliblab.analysis.methods import RAW
from caliblab.analysis.models import Analysis
from caliblab.analysis.ranking import (
    Common,
    common_rows,
    enclosing,
    mean_difference,
    pairings,
    why_not_compared,
)
from caliblab.analysis.settings import Settings
from caliblab.analysis.task import Task
from caliblab.data.memo import memo
from caliblab.uncertainty.interval import Interval
from caliblab.uncertainty.paired import Paired


@dataclass(frozen=True)
class Comparison:
    """Each of the `differences` is the model's raw score minus the rival's."""

    rows: float
    differences: dict[str, Interval]
    withheld: str = ""


@partial(memo, most=1)
def _common(analysis: Analysis, model: str, rival: str) -> Common:
    return common_rows(analysis.study(model), analysis.study(rival))


@partial(memo, most=1)  # a pair is several times the size of its scores
def _paired(analysis: Analysis, model: str, rival: str) -> list[Paired]:
    study, other = analysis.study(model), analysis.study(rival)
    common = _common(analysis, model, rival)
    own = common.rows_of(study).table(model)
    return [Paired(table, own) for table in pairings(common.rows_of(other))]


@partial(memo, most=1_000)
def compare_scores(analysis: Analysis, model: str, rival: str) -> Comparison:
    """The differences that depend on no setting. With many classes, that is the Brier score's."""
    study, other = analysis.study(model), analysis.study(rival)
    if not (common := _common(analysis, model, rival)).chosen.any():
        return Comparison(0, {}, why_not_compared([study, other]))
    differences = {"brier": mean_difference(study, other, common, lambda one: one.row_errors(RAW))}
    if study.task is Task.BINARY:
        pairs = _paired(analysis, model, rival)
        differences["log_loss"] = enclosing(pair.log_loss(study.eps) for pair in pairs)
        differences["auc"] = enclosing(pair.auc() for pair in pairs)
    return Comparison(common.rows_of(study).counts()[0], differences)


def comparison_of(analysis: Analysis, model: str, rival: str, settings: Settings) -> Comparison:
    """`compare_scores`, and with two classes the cost per 100 rows."""
    found = compare_scores(analysis, model, rival)
    study, other = analysis.study(model), analysis.study(rival)
    if found.withheld or not (isinstance(study, BinaryStudy) and isinstance(other, BinaryStudy)):
        return found
    if study.cost_columns:
        common = _common(analysis, model, rival)
        cost = mean_difference(study, other, common, lambda one: one.paid(RAW, one.costs(settings)))
    else:
        costs = study.costs(settings)
        cost = enclosing(pair.cost(costs.fp, costs.fn) for pair in _paired(analysis, model, rival))
    return Comparison(found.rows, found.differences | {"cost": cost})
