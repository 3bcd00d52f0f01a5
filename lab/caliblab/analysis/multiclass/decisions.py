"""What each method's choices of class cost, and how a measure scores them."""

import numpy as np

from caliblab.analysis.methods import RAW
from caliblab.analysis.multiclass.study import MatrixStudy
from caliblab.arrays import Floats
from caliblab.measures.aggregation import AVERAGES, IndicatorMatrix
from caliblab.measures.measure import BinaryMeasure
from caliblab.memo import memo
from caliblab.multiclass.costs import as_abstain_cost, as_costs
from caliblab.multiclass.decisions import (
    Choices,
    MulticlassDecision,
    abstaining_curve,
    choices_of,
    multiclass_decision_of,
    top_choices,
)
from caliblab.uncertainty.interval import Interval


class Pricing:
    """A study under one cost matrix. Costs are text, as the settings hold them."""

    def __init__(self, study: MatrixStudy, text: str) -> None:
        self.study, self.text = study, text
        costs = as_costs(text, study.classes)
        # None where every mistake costs 1, which needs no pass over the matrix.
        self.costs = None if costs is None or (costs == 1 - np.eye(len(costs))).all() else costs

    @memo
    def choices(self, method: str) -> Choices:
        if self.costs is None:
            return top_choices(self.study.rows(method))
        return choices_of(self.study.predictions(method), self.costs)

    @memo
    def decision(self, method: str, abstain_cost: str) -> MulticlassDecision:
        study, abstain = self.study, as_abstain_cost(abstain_cost)
        choices, classes = self.choices(method), len(study.classes)
        return multiclass_decision_of(choices, study.test.labels, study.weight, classes, abstain)

    @memo
    def cost_delta(self, method: str, abstain_cost: str) -> Interval:
        """Observed cost per 100 rows after the repair, minus that before."""
        abstain = as_abstain_cost(abstain_cost)
        before, after = (100 * self.choices(one).paid(abstain) for one in (RAW, method))
        return self.study.change(method, before, after)

    @memo
    def abstaining_curves(self) -> tuple[Floats, dict[str, Floats]]:
        """Costs of abstaining, up to where it never pays, and each method's cost per 100 there."""
        choices = {method: self.choices(method) for method in self.study.methods}
        prices = np.linspace(0, max(one.risk.max() for one in choices.values()), 101)
        weight = self.study.weight
        return prices, {
            method: abstaining_curve(one, weight, prices) for method, one in choices.items()
        }


@memo
def indicators(study: MatrixStudy, method: str) -> IndicatorMatrix:
    """The true classes beside the method's most probable ones."""
    labels, predicted = study.test.labels, study.rows(method).predicted
    classes = range(len(study.classes))
    return IndicatorMatrix(
        labels, predicted, "multiclass", classes=classes, sample_weight=study.test.weight
    )


def aggregated(study: MatrixStudy, method: str, measure: BinaryMeasure) -> dict[str, float]:
    return {average: indicators(study, method).compute(measure, average) for average in AVERAGES}
