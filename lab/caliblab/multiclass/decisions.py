"""The class that is cheapest to choose, or abstaining, and what those choices cost."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from caliblab.data.arrays import Bools, Floats, Indices, dot, ratio
from caliblab.data.matrix import probability_blocks
from caliblab.data.predictions import MulticlassPredictions
from caliblab.multiclass.costs import CostMatrix, as_abstain_cost, as_costs
from caliblab.multiclass.inputs import multiclass_predictions
from caliblab.multiclass.scores import RowScores, row_scores_of

# Expected costs this close are a tie, whichever way rounding fell.
_TIE = 1 + 1e-12


class ClassChoices(NamedTuple):
    """For each row: the cheapest class, its expected cost, and its cost as things turned out."""

    chosen: Indices
    risk: Floats
    cost: Floats

    def abstains(self, abstain_cost: float | None) -> Bools:
        return self.risk > (np.inf if abstain_cost is None else abstain_cost * _TIE)

    def paid(self, abstain_cost: float | None) -> Floats:
        return np.where(self.abstains(abstain_cost), abstain_cost or 0.0, self.cost)


@dataclass(frozen=True, eq=False)
class MulticlassDecision:
    """Counts are in rows, or weight, and `chosen` has one for each class. Costs are per 100 rows.

    `accuracy` is that of the rows that were decided.
    """

    chosen: Floats
    abstained: float
    mistakes: float
    accuracy: float
    expected_cost: float
    observed_cost: float


def top_choices(rows: RowScores) -> ClassChoices:
    """Where every mistake costs 1, the most probable class is the cheapest."""
    return ClassChoices(rows.predicted, 1 - rows.confidence, np.where(rows.correct, 0.0, 1.0))


def choices_of(predictions: MulticlassPredictions, costs: Floats) -> ClassChoices:
    """Of classes that tie for the cheapest, the first is chosen."""
    labels = predictions.labels
    chosen, risk = np.empty(len(labels), dtype=np.intp), np.empty(len(labels))
    for rows, block in probability_blocks(predictions.matrix, predictions.logits):
        risks = np.matmul(block, costs, out=np.empty_like(block))
        risk[rows] = risks.min(axis=1)
        chosen[rows] = (risks <= risk[rows, None] * _TIE).argmax(axis=1)
    return ClassChoices(chosen, risk, costs[labels, chosen])


def multiclass_decision_of(
    choices: ClassChoices, rows: MulticlassPredictions, abstain_cost: float | None
) -> MulticlassDecision:
    weight, classes = rows.weights, len(rows.classes)
    abstains, wrong = choices.abstains(abstain_cost), choices.chosen != rows.labels
    decided, per_100 = weight * ~abstains, 100 / float(weight.sum())
    mistakes = (decided * wrong).sum()
    return MulticlassDecision(
        np.bincount(choices.chosen, decided, classes).astype(np.float64),
        float(weight[abstains].sum()),
        float(mistakes),
        float(1 - ratio(mistakes, decided.sum())),
        per_100 * dot(weight, np.where(abstains, abstain_cost or 0.0, choices.risk)),
        per_100 * dot(weight, choices.paid(abstain_cost)),
    )


def abstaining_curve(choices: ClassChoices, weight: Floats, prices: Floats) -> Floats:
    """Observed cost per 100 rows at each of some rising costs of abstaining."""
    decided_from = (prices * _TIE).searchsorted(choices.risk)
    decided, paid = (
        np.bincount(decided_from, column, len(prices))[: len(prices)].cumsum()
        for column in (weight, weight * choices.cost)
    )
    curve: Floats = 100 * (paid + prices * (weight.sum() - decided)) / weight.sum()
    return curve


def multiclass_decide(
    y_true: ArrayLike,
    y_prob: ArrayLike,
    *,
    costs: CostMatrix = None,
    abstain_cost: float | None = None,
    classes: Iterable[object] | None = None,
    logits: bool = False,
    sample_weight: ArrayLike | None = None,
) -> MulticlassDecision:
    """Choose the class of least expected cost, or abstain where that is cheaper still.

    Parameters
    ----------
    y_true : array-like of shape (n,)
        Each row's true class.
    y_prob : array-like of shape (n, k)
        A probability for each class, in rows that sum to 1.
    costs : array-like of shape (k, k), mapping or str, optional
        `costs[true, chosen]`, in the order of the classes, or only the pairs that differ from the
        default, in which each mistake costs 1.
    abstain_cost : float, optional
        The cost of choosing no class. By default a class is always chosen.
    classes : sequence, optional
        The class of each column. By default these are a frame's column names, or 0, 1, 2 and so on.
    logits : bool, default False
        Whether `y_prob` holds logits, to which a softmax is applied.
    sample_weight : array-like of shape (n,), optional
        How many rows each row stands for.

    Returns
    -------
    MulticlassDecision
        How often each class is `chosen`, the counts `abstained` and `mistakes`, the `accuracy` of
        the decided rows, and the `expected_cost` and `observed_cost` per 100 rows.

    References
    ----------
    Elkan (2001), "The foundations of cost-sensitive learning".

    Chow (1970), "On optimum recognition error and reject tradeoff".

    Examples
    --------
    >>> rows = [[0.9, 0.05, 0.05], [0.4, 0.3, 0.3]]
    >>> multiclass_decide([0, 1], rows, abstain_cost=0.25).observed_cost
    12.5
    """
    data = multiclass_predictions(
        y_true, y_prob, classes, logits=logits, sample_weight=sample_weight
    )
    matrix, abstain = as_costs(costs, data.classes), as_abstain_cost(abstain_cost)
    choices = top_choices(row_scores_of(data)) if matrix is None else choices_of(data, matrix)
    return multiclass_decision_of(choices, data, abstain)
