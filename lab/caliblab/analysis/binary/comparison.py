"""Two models on the rows that both scored."""

import numpy as np

from caliblab.analysis.binary.study import BinaryStudy
from caliblab.analysis.methods import RAW
from caliblab.analysis.models import Analysis
from caliblab.analysis.settings import Costs
from caliblab.memo import memo
from caliblab.uncertainty.interval import Interval
from caliblab.uncertainty.paired import Paired


def rival_of(analysis: Analysis, model: str, versus: str) -> str:
    """The model asked for, or else the best other one by Brier score; "" if there is none."""
    if versus and versus != model:
        return versus
    others = (name for name in analysis.names if name != model)
    return min(
        others, key=lambda name: analysis.study(name).unbinned_scores(RAW)["brier"], default=""
    )


@memo
def pairing(study: BinaryStudy, rival: str) -> Paired | str:
    """The models' common test rows, whose deltas are model − rival, or why there are none."""
    data = study.data
    if data.outcome is None:
        return "Pre-counted tables have no rows to pair, so models cannot be compared row by row."
    common = study.judged & ~np.isnan(data.scores[rival])
    if not common.any():
        return "The two models scored no row in common."
    return Paired(data.table(rival, common), data.table(study.name, common))


@memo
def paired_scores(study: BinaryStudy, rival: str) -> dict[str, Interval]:
    """The deltas that depend on no setting; empty where the models cannot be paired."""
    if isinstance(paired := pairing(study, rival), str):
        return {}
    return {"brier": paired.brier(), "log_loss": paired.log_loss(study.eps), "auc": paired.auc()}


def paired_deltas(study: BinaryStudy, rival: str, costs: Costs) -> dict[str, Interval]:
    if isinstance(paired := pairing(study, rival), str):
        return {}
    return paired_scores(study, rival) | {"cost": paired.cost(costs.fp, costs.fn)}
