"""The curves of the decision study."""

import numpy as np

from caliblab.analysis.binary.study import Study
from caliblab.analysis.diagrams import score_range
from caliblab.arrays import Floats
from caliblab.decisions.cost import cost_curve
from caliblab.memo import memo

_POINTS = 100


def thresholds_up_to(highest: float) -> Floats:
    return np.arange(_POINTS + 1) / _POINTS * highest


@memo
def useful_threshold(study: Study) -> float:
    """Above this hardly a row is flagged. It is 1 unless the repaired scores are all small."""
    repaired = study.table(study.recommendation.method)
    highest = max(score_range(repaired, 0.001)[1], 2 * repaired.prevalence)
    return next((top for top in (0.001, 0.01, 0.05, 0.1, 0.25) if highest <= top), 1.0)


def cost_against_threshold(
    study: Study, method: str, threshold: float, cost_fp: float, cost_fn: float
) -> tuple[Floats, Floats]:
    """Thresholds that include the chosen one, and the observed cost per 100 rows at each."""
    highest = min(1.0, max(useful_threshold(study), 1.25 * threshold))
    # A small threshold would be lost against the axis.
    highest = min(highest, 20 * threshold or 1.0)
    thresholds = np.sort(np.append(thresholds_up_to(highest), threshold))
    return thresholds, cost_curve(study.table(method), thresholds, cost_fp, cost_fn)


@memo
def raw_threshold(study: Study, method: str, threshold: float) -> float:
    return study.calibrator(method).raw_threshold(threshold)
