"""A scikit-learn classifier with repaired probabilities. This module needs scikit-learn."""

import warnings
from collections.abc import Iterable
from inspect import signature
from itertools import compress
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn import get_config
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import StratifiedGroupKFold, check_cv
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing, assert_all_finite, column_or_1d, get_tags, indexable
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.parallel import Parallel, delayed
from sklearn.utils.validation import check_is_fitted

from caliblab.api import Report, analyze
from caliblab.calibrators import CALIBRATORS
from caliblab.calibrators.matrix import MATRIX_CALIBRATORS
from caliblab.data.arrays import Bools, Floats, Indices
from caliblab.data.checks import as_weights, check_choice, listed
from caliblab.data.matrix_checks import as_classes
from caliblab.data.predictions import Predictions
from caliblab.decisions.cost import cost_threshold
from caliblab.io.arrays import array_predictions
from caliblab.multiclass.costs import CostMatrix, as_costs

Labels = NDArray[Any]

_SHORT_LABEL = 32  # NumPy pads every string to the longest


class FoldAverage:
    """The models of the folds as one, whose scores are pooled from theirs."""

    def __init__(self, estimators: list[Any], classes: Labels) -> None:
        self.estimators_, self.classes_ = estimators, classes

    def _mean(self, X: Any) -> Floats:
        each = (_scores(estimator, X, self.classes_) for estimator in self.estimators_)
        return _pooled(each, len(self.estimators_), logits=not hasattr(self, "predict_proba"))

    @available_if(lambda self: hasattr(self.estimators_[0], "predict_proba"))  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Floats:
        return self._mean(X)

    @available_if(lambda self: not hasattr(self, "predict_proba"))  # type: ignore[untyped-decorator]
    def decision_function(self, X: Any) -> Floats:
        return self._mean(X)


class CalibratedClassifier(ClassifierMixin, MetaEstimatorMixin, BaseEstimator):  # type: ignore[misc]
    """Fit a classifier, and one repair on its out-of-fold scores.

    `estimator` needs `predict_proba`, or else `decision_function`, which is taken as logits. A
    `FrozenEstimator` is not refitted: all rows then serve the repair. `cv` is a number of folds or
    any splitter. With `ensemble`, the folds' models are averaged; without it, or where the folds do
    not test every row, as in a time series, one model is refitted on all rows.

    With `cost_fp` and `cost_fn`, or `cost_matrix` for many classes, `predict` takes the cheapest
    class. Of two classes, `classes_[1]` is the positive one.

    After `fit`, `calibrator_` turns the scores of `estimator_` into `predict_proba`.
    """

    def __init__(
        self,
        estimator: Any,
        method: str = "blend",
        cv: Any = 5,
        *,
        ensemble: bool = True,
        cost_fp: float | None = None,
        cost_fn: float | None = None,
        cost_matrix: CostMatrix = None,
        weights_are_counts: bool = False,
        n_jobs: int | None = None,
    ) -> None:
        self.estimator = estimator
        self.method = method
        self.cv = cv
        self.ensemble = ensemble
        self.cost_fp = cost_fp
        self.cost_fn = cost_fn
        self.cost_matrix = cost_matrix
        self.weights_are_counts = weights_are_counts
        self.n_jobs = n_jobs

    def fit(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Rows of one of the `groups` stay in one fold, and form a cluster in `report_`."""
        given = column_or_1d(y, warn=True)
        assert_all_finite(given, input_name="y")
        check_classification_targets(y := _quick_to_sort(given))
        weight = None if sample_weight is None else _weights(sample_weight)
        X, labels, weight, groups = indexable(X, y, weight, groups)
        frozen = isinstance(self.estimator, FrozenEstimator)
        classes = np.asarray(self.estimator.classes_) if frozen else np.unique(labels)
        self._check_options(classes, labels)
        if frozen:
            self.estimator_, scored = self.estimator, np.ones(len(labels), dtype=bool)
            first, scores = self.estimator, _scores(self.estimator, X, classes)
        else:
            first, scored, scores = self._cross_fit(X, labels, weight, groups, classes)
        self.classes_ = classes if frozen else classes.astype(given.dtype)
        for name in ("n_features_in_", "feature_names_in_"):
            if hasattr(first, name):
                setattr(self, name, getattr(first, name))

        self._rows: dict[str, Any] = {
            "y_true": labels[scored] == classes[1] if len(classes) == 2 else labels[scored],
            "y_prob": scores,
            "classes": None if len(classes) == 2 else classes,
            "logits": not hasattr(first, "predict_proba"),
            "sample_weight": None if weight is None else weight[scored],
            "weights_are_counts": self.weights_are_counts and weight is not None,
            "cluster": None if groups is None else np.asarray(groups)[scored],
        }
        rows = array_predictions(**self._rows)
        self.calibrator_: Any = (
            CALIBRATORS[self.method]().fit_table(rows.table(rows.models[0]))
            if isinstance(rows, Predictions)
            else MATRIX_CALIBRATORS[self.method]().fit_predictions(rows)
        )
        return self

    def _check_options(self, classes: Labels, labels: Labels) -> None:
        if len(classes) < 2:
            raise ValueError(f"y must hold at least two classes, got {len(classes)} class(es)")
        if unknown := sorted(map(str, set(labels.tolist()) - set(classes.tolist()))):
            raise ValueError(f"the frozen estimator does not know the labels {listed(unknown)}")
        if not any(hasattr(self.estimator, n) for n in ("predict_proba", "decision_function")):
            name = type(self.estimator).__name__
            raise ValueError(f"{name} gives no scores: it needs predict_proba or decision_function")
        if get_tags(self.estimator).input_tags.pairwise:
            raise ValueError("the estimator must take features, not a precomputed kernel")
        check_choice(self.method, "method", MATRIX_CALIBRATORS if classes[2:].size else CALIBRATORS)
        self._costs(classes)

    def _cross_fit(
        self, X: Any, y: Labels, weight: Floats | None, groups: Any, classes: Labels
    ) -> tuple[Any, Bools, Floats]:
        """Sets `estimator_`; gives one model, which rows were tested, and their scores."""
        folds = _folds(self.cv, X, y, groups, classes)
        times = np.bincount(np.concatenate([test for _, test in folds]), minlength=len(y))
        averaged = self.ensemble and times.all()
        trains = [train for train, _ in folds] + [np.arange(len(y))] * (not averaged)
        key = None if weight is None else _weight_argument(self.estimator)
        models = Parallel(n_jobs=self.n_jobs)(
            delayed(_fitted)(self.estimator, X, y, {key: weight} if key else {}, train)
            for train in trains
        )
        self.estimator_ = FoldAverage(models, classes) if averaged else models[-1]
        parts = [
            (test, _scores(model, _safe_indexing(X, test), classes))
            for model, (_, test) in zip(models, folds, strict=False)
        ]
        # A layer for each time that a row is tested.
        layers = np.zeros((times.max(), len(y), *parts[0][1].shape[1:]))
        depth = np.zeros(len(y), dtype=np.intp)
        for test, part in parts:
            layers[depth[test], test] = part
            depth[test] += 1
        tested, logits = depth > 0, not hasattr(models[0], "predict_proba")
        return models[0], tested, _pooled(layers[:, tested], depth[tested], logits)

    def _costs(self, classes: Labels) -> Floats | None:
        """By true class and chosen class."""
        if len(classes) > 2 and self.cost_fp is None and self.cost_fn is None:
            return as_costs(self.cost_matrix, as_classes(classes))
        if len(classes) > 2 or self.cost_matrix is not None:
            raise ValueError("cost_fp and cost_fn are for two classes, and cost_matrix is for more")
        if self.cost_fp is None and self.cost_fn is None:
            return None
        if self.cost_fp is None or self.cost_fn is None:
            raise ValueError("a decision needs both cost_fp and cost_fn, got only one")
        cost_threshold(self.cost_fp, self.cost_fn)
        return np.array([[0, self.cost_fp], [self.cost_fn, 0]])

    @property
    def report_(self) -> Report:
        """The analysis of the out-of-fold scores, computed afresh each time that it is read."""
        check_is_fitted(self)
        costs: dict[str, Any] = {"cost_fp": self.cost_fp, "cost_fn": self.cost_fn}
        return analyze(**self._rows, **costs, cost_matrix=self.cost_matrix)

    def predict_proba(self, X: Any) -> Floats:
        check_is_fitted(self)
        repaired: Floats = self.calibrator_.predict(_scores(self.estimator_, X, self.classes_))
        return repaired if repaired.ndim == 2 else np.column_stack([1 - repaired, repaired])

    def predict(self, X: Any) -> Labels:
        """The cheapest class where costs are given, or else the most probable."""
        probability = self.predict_proba(X)
        if (costs := self._costs(self.classes_)) is None:
            chosen = probability.argmax(axis=1)
        elif len(self.classes_) == 2:
            chosen = (probability[:, 1] > cost_threshold(costs[0, 1], costs[1, 0])).astype(np.intp)
        else:
            chosen = (probability @ costs).argmin(axis=1)
        return np.asarray(self.classes_[chosen])

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "calibrator_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags = get_tags(self.estimator).input_tags
        return tags


def _quick_to_sort(labels: Labels) -> Labels:
    """Short Python strings as NumPy's. Sorting them in each fold would outlast a quick model."""
    names = labels.tolist() if labels.dtype == object else []
    if set(map(type, names)) == {str} and max(map(len, names)) <= _SHORT_LABEL:
        return labels.astype(str)
    return labels


def _folds(
    cv: Any, X: Any, y: Labels, groups: Any, classes: Labels
) -> list[tuple[Indices, Indices]]:
    """Those that train on every class. Others would teach the repair a fault of their own."""
    splitter = check_cv(cv, y, classifier=True)
    if groups is not None and isinstance(cv, Integral | None):
        splitter = StratifiedGroupKFold(splitter.n_splits)
    codes = classes.searchsorted(y)
    folds = [(np.asarray(train), np.asarray(test)) for train, test in splitter.split(X, y, groups)]
    trained, tested = (
        np.array([np.bincount(codes[rows], minlength=len(classes)) > 0 for rows in side])
        for side in zip(*folds, strict=True)
    )
    whole = [bool(seen.all()) for seen in trained]
    if all(whole):
        return folds
    lacking = listed([str(label) for label in classes[~trained.all(axis=0)]])
    cause = f"training rows in {whole.count(False)} of {len(folds)} folds lack a class ({lacking})"
    # The repair would learn that a class which is no longer tested never occurs.
    if (tested.any(axis=0) & ~tested[whole].any(axis=0)).any():
        raise ValueError(f"{cause}: stratify the folds, or merge or remove so rare a class")
    warnings.warn(f"{cause}, so the repair is fitted on the other folds", stacklevel=4)
    return list(compress(folds, whole))


def _pooled(scores: Iterable[Floats], count: int | Indices, logits: bool) -> Floats:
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


def _weights(sample_weight: ArrayLike) -> Floats:
    if np.ndim(weight := np.asarray(sample_weight)) != 1:
        raise ValueError(f"sample_weight must be one-dimensional, got shape {weight.shape}")
    if not weight.any():
        raise ValueError("sample_weight must hold a weight above zero, got none")
    return as_weights(weight)


def _weight_argument(estimator: Any) -> str | None:
    """The name under which the estimator's `fit` takes weights."""
    if isinstance(estimator, Pipeline) and not get_config()["enable_metadata_routing"]:
        name, last = estimator.steps[-1]
        return (inner := _weight_argument(last)) and f"{name}__{inner}"
    arguments = signature(estimator.fit).parameters.values()
    if any(each.name == "sample_weight" or each.kind == each.VAR_KEYWORD for each in arguments):
        return "sample_weight"
    warnings.warn(
        f"{type(estimator).__name__} takes no weights, so only the repair uses them", stacklevel=4
    )
    return None


def _fitted(estimator: Any, X: Any, y: Labels, weights: dict[str, Any], rows: Indices) -> Any:
    taken = {name: weight[rows] for name, weight in weights.items()}
    return clone(estimator).fit(_safe_indexing(X, rows), y[rows], **taken)


def _scores(model: Any, X: Any, classes: Labels) -> Floats:
    """Probabilities with a column for each class, or else the decision function."""
    if hasattr(model, "predict_proba"):
        columns = [model.classes_.tolist().index(label) for label in classes.tolist()]
        return np.asarray(model.predict_proba(X), dtype=np.float64)[:, columns].clip(0, 1)
    scores = np.asarray(model.decision_function(X), dtype=np.float64)
    if scores.shape[1:] not in ((), (len(classes),)):
        raise ValueError("decision_function must score each class, not one-against-one")
    return scores
