"""Two models on the rows that both scored."""

import numpy as np

from caliblab.analysis.binary.models import Analysis
from caliblab.memo import memo
from caliblab.uncertainty.interval import Interval
from caliblab.uncertainty.paired import Paired


def rival_of(analysis: Analysis, model: str, versus: str) -> str:
    """The model to compare with: the one asked for, or else the best other one by Brier score."""
    own = analysis.study(model).name
    if versus and versus != own:
        return analysis.study(versus).name
    others = (name for name in analysis.names if name != own)
    return min(others, key=lambda name: analysis.study(name).unbinned_scores("raw")["brier"])


@memo
def pairing(analysis: Analysis, model: str, rival: str) -> Paired | str:
    """The models' common test rows, whose deltas are model − rival, or why there are none."""
    data = analysis.predictions
    if data.outcome is None:
        return "Pre-counted tables have no rows to pair, so models cannot be compared row by row."
    common = ~np.isnan(data.scores[model] + data.scores[rival])
    if data.calibration is not None:
        common &= ~data.calibration
    first = data.table(rival, common)
    if not len(first):
        return "The two models scored no row in common."
    return Paired(first, data.table(model, common))


@memo
def paired_scores(analysis: Analysis, model: str, rival: str) -> dict[str, Interval]:
    """The deltas that depend on no setting; empty where the models cannot be paired."""
    paired = pairing(analysis, model, rival)
    if isinstance(paired, str):
        return {}
    eps = analysis.predictions.eps
    return {"brier": paired.brier(), "log_loss": paired.log_loss(eps), "auc": paired.auc()}
