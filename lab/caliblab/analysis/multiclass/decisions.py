"""What abstaining is worth with many classes, and how a measure scores the choices of class."""

import numpy as np

from caliblab.analysis.multiclass.study import MatrixStudy
from caliblab.data.arrays import Floats
from caliblab.data.memo import memo
from caliblab.measures.aggregation import AVERAGES, IndicatorMatrix
from caliblab.measures.measure import BinaryMeasure
from caliblab.multiclass.decisions import abstaining_curve

_POINTS = 101  # of a curve


def abstaining_curves(
    study: MatrixStudy, methods: tuple[str, ...], cost_matrix: str
) -> tuple[Floats, dict[str, Floats]]:
    """Costs of abstaining, up to where it never pays, and each method's cost per 100 there."""
    choices = {method: study.choices(method, cost_matrix) for method in methods}
    prices = np.linspace(0, max(one.risk.max() for one in choices.values()), _POINTS)
    weight = study.test.weights
    return prices, {
        method: abstaining_curve(one, weight, prices) for method, one in choices.items()
    }


@memo
def indicators(study: MatrixStudy, method: str) -> IndicatorMatrix:
    """The true classes beside the method's most probable ones."""
    labels, predicted = study.test.labels, study.row_scores(method).predicted
    classes = range(len(study.classes))
    return IndicatorMatrix(
        labels, predicted, "multiclass", classes=classes, sample_weight=study.test.weight
    )


def aggregated(study: MatrixStudy, method: str, measure: BinaryMeasure) -> dict[str, float]:
    return {average: indicators(study, method).compute(measure, average) for average in AVERAGES}
