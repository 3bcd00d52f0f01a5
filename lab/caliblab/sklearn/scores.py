"""The scores of a fitted model, and of several models as one."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.metaestimators import available_if

from caliblab.data.arrays import Floats, Indices

Labels = NDArray[Any]


def scores_of(model: Any, X: Any, classes: Labels) -> Floats:
    """Probabilities with a column for each class, or else the decision function."""
    if hasattr(model, "predict_proba"):
        columns = [model.classes_.tolist().index(label) for label in classes.tolist()]
        return np.asarray(model.predict_proba(X), dtype=np.float64)[:, columns].clip(0, 1)
    scores = np.asarray(model.decision_function(X), dtype=np.float64)
    # Three classes make three pairs, so the number of columns alone cannot tell.
    if scores.ndim == 2 and (scores.shape[1] != len(classes) or _scores_pairs(model)):
        raise ValueError(
            "decision_function must score each class, not one-against-one: "
            'set decision_function_shape="ovr"'
        )
    return scores


def _scores_pairs(model: Any) -> bool:
    """Whether the model, or the one that it wraps, is set to score pairs of classes."""
    if hasattr(model, "steps"):
        return _scores_pairs(model.steps[-1][1])
    for name in ("best_estimator_", "final_estimator_", "estimator_"):
        if hasattr(model, name):
            return _scores_pairs(getattr(model, name))
    return getattr(model, "decision_function_shape", None) == "ovo"


def pooled(scores: Iterable[Floats], count: int | Indices, logits: bool) -> Floats:
    """Each row's `count` scores as one; any further ones are 0.

    A plain mean of probabilities is too timid (Ranjan and Gneiting, 2010), and a geometric one lets
    a single 0 overrule the rest. The mean of their square roots lies between (Amari, 2007).
    """
    if np.all(count == 1):
        return next(iter(scores))
    if logits:
        return np.asarray(np.transpose(sum(scores)) / count).T
    squared = np.square(sum(map(np.sqrt, scores)))
    return np.asarray(squared / squared.sum(axis=1, keepdims=True))


class FoldAverage:
    """The models of the folds as one, whose scores are pooled from theirs."""

    def __init__(self, estimators: list[Any], classes: Labels) -> None:
        self.estimators_, self.classes_ = estimators, classes

    def _mean(self, X: Any) -> Floats:
        each = (scores_of(estimator, X, self.classes_) for estimator in self.estimators_)
        return pooled(each, len(self.estimators_), logits=not hasattr(self, "predict_proba"))

    @available_if(lambda self: hasattr(self.estimators_[0], "predict_proba"))  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Floats:
        return self._mean(X)

    @available_if(lambda self: not hasattr(self, "predict_proba"))  # type: ignore[untyped-decorator]
    def decision_function(self, X: Any) -> Floats:
        return self._mean(X)
