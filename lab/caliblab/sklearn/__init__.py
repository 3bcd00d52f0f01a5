"""A scikit-learn classifier with repaired probabilities. This module needs scikit-learn."""

from __future__ import annotations

import warnings
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn import get_config
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin
from sklearn.frozen import FrozenEstimator
from sklearn.utils import _safe_indexing, assert_all_finite, column_or_1d, get_tags, indexable
from sklearn.utils.metadata_routing import MetadataRouter, MethodMapping, process_routing
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.parallel import Parallel, delayed
from sklearn.utils.validation import check_is_fitted

from caliblab.api import Report, analyze
from caliblab.calibrators import CALIBRATORS
from caliblab.calibrators.matrix import MATRIX_CALIBRATORS
from caliblab.data.arrays import Bools, Floats
from caliblab.data.checks import as_weights, check_choice, listed
from caliblab.data.matrix_checks import as_classes
from caliblab.data.predictions import Predictions
from caliblab.decisions.cost import cost_threshold
from caliblab.io.arrays import array_predictions
from caliblab.multiclass.costs import CostMatrix, as_costs
from caliblab.sklearn.fitting import (
    Fold,
    check_every_class_occurs,
    fitted_on,
    folds_of,
    weight_argument,
)
from caliblab.sklearn.scores import FoldAverage, Labels, pooled, scores_of

_SHORT_LABEL = 32  # characters; NumPy pads every string to the longest, so this bounds the memory


class CalibratedClassifier(ClassifierMixin, MetaEstimatorMixin, BaseEstimator):  # type: ignore[misc]
    """Fit a classifier, and one repair on its out-of-fold scores.

    Parameters
    ----------
    estimator : classifier
        It needs `predict_proba`, or else `decision_function`, which is taken as logits. A
        `FrozenEstimator` is not refitted: all rows then serve the repair.
    method : str, default "blend"
        The repair, such as "platt", "temperature" or "isotonic".
    cv : int, splitter or iterable, default 5
        A number of stratified folds, or any splitter.
    ensemble : bool, default False
        By default one model is refitted on all rows. With True, the folds' models are pooled, if
        the folds test every row. That saves a fit, but the pool of an unstable model, such as a
        single tree, comes out too timid.
    cost_fp, cost_fn : float, optional
        With two classes, the costs of a false positive and of a false negative. `predict` then
        takes the cheaper class. `classes_[1]` is the positive one.
    cost_matrix : array-like, mapping or str, optional
        The same for many classes: the cost by true class and chosen class.
    weights_are_counts : bool, default False
        Whether a weight of 2 is as much evidence as two rows.
    n_jobs : int, optional
        How many models are fitted at once.

    Attributes
    ----------
    classes_ : ndarray of shape (classes,)
        The labels, in the order of the columns of `predict_proba`.
    estimator_ : classifier
        The fitted model, or the pool of the folds' models.
    calibrator_ : calibrator
        The repair that turns the scores of `estimator_` into `predict_proba`.
    report_ : Report
        The analysis of the out-of-fold scores.

    Examples
    --------
    >>> from sklearn.datasets import make_classification
    >>> from sklearn.naive_bayes import GaussianNB
    >>> X, y = make_classification(500, random_state=0)
    >>> CalibratedClassifier(GaussianNB()).fit(X, y).predict_proba(X[:3]).shape
    (3, 2)
    """

    # Under metadata routing it asks for groups by default, as scikit-learn's group splitters do.
    __metadata_request__fit: ClassVar = {"groups": True}

    def __init__(
        self,
        estimator: Any,
        method: str = "blend",
        cv: Any = 5,
        *,
        ensemble: bool = False,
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
        **fit_params: Any,
    ) -> Self:
        """Fit the model and its repair.

        Parameters
        ----------
        X : array-like of shape (rows, features)
            The features, in any form that the estimator takes.
        y : array-like of shape (rows,)
            The labels.
        sample_weight : array-like of shape (rows,), optional
            How much each row matters: to the repair, and to the estimator if it takes weights or,
            under metadata routing, requests them.
        groups : array-like of shape (rows,), optional
            Rows of one group stay in one fold, and form a cluster in `report_`.
        **fit_params
            For the estimator's `fit`, such as `eval_set`. One with a value for each row is split
            with the folds.

        Returns
        -------
        self
        """
        given = column_or_1d(y, warn=True)
        assert_all_finite(given, input_name="y")
        check_classification_targets(y := _quick_to_sort(given))
        weight = None if sample_weight is None else _weights(sample_weight)
        X, labels, weight, groups = indexable(X, y, weight, groups)
        frozen = isinstance(self.estimator, FrozenEstimator)
        classes = np.asarray(self.estimator.classes_) if frozen else np.unique(labels)
        self._check_options(classes, labels)
        if frozen:
            if fit_params:
                unused = listed(list(fit_params))
                warnings.warn(
                    f"a frozen estimator is not fitted, so {unused} is unused", stacklevel=2
                )
            self.estimator_, scored = self.estimator, np.ones(len(labels), dtype=bool)
            first, scores = self.estimator, scores_of(self.estimator, X, classes)
            counted = scored if weight is None else weight > 0
            logits = not hasattr(first, "predict_proba")
            check_every_class_occurs(labels[counted], classes, scores[counted], logits, self.method)
        else:
            for_fit, for_split = self._routed(weight, groups, fit_params)
            folds = folds_of(self.cv, X, labels, classes, for_split)
            first, scored, scores = self._cross_fit(X, labels, classes, folds, for_fit)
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

    def _routed(
        self, weight: Floats | None, groups: Any, fit_params: dict[str, Any]
    ) -> tuple[dict[str, Any], dict[str, Any]]:
        """The arguments of the estimator's `fit`, and of the splitter's `split`."""
        grouped = {} if groups is None else {"groups": groups}
        if get_config()["enable_metadata_routing"]:
            weighted = {} if weight is None else {"sample_weight": weight}
            routed = process_routing(self, "fit", **weighted, **grouped, **fit_params)
            return dict(routed.estimator.fit), grouped | dict(routed.splitter.split)
        if weight is None:
            return fit_params, grouped
        if argument := weight_argument(self.estimator):
            return {argument: weight} | fit_params, grouped
        warnings.warn(
            f"this {type(self.estimator).__name__} takes no weights, or cannot be relied on to "
            "pass them on, so only the repair uses them. Metadata routing can send them to a model "
            "inside it",
            stacklevel=3,
        )
        return fit_params, grouped

    def get_metadata_routing(self) -> MetadataRouter:
        """How `fit` hands its arguments to the estimator and the splitter, under routing.

        Returns
        -------
        MetadataRouter
        """
        to_fit, to_split = (MethodMapping().add(caller="fit", callee=c) for c in ("fit", "split"))
        router = MetadataRouter(owner=self).add_self_request(self)
        router.add(estimator=self.estimator, method_mapping=to_fit)
        return router.add(splitter=self.cv, method_mapping=to_split)

    def _cross_fit(
        self, X: Any, y: Labels, classes: Labels, folds: list[Fold], params: dict[str, Any]
    ) -> tuple[Any, Bools, Floats]:
        """Sets `estimator_`; gives one model, which rows were tested, and their scores."""
        times = np.bincount(np.concatenate([test for _, test in folds]), minlength=len(y))
        averaged = self.ensemble and times.all()
        trains = [train for train, _ in folds]
        if not averaged:
            trains.append(np.arange(len(y)))
        models = Parallel(n_jobs=self.n_jobs)(
            delayed(fitted_on)(self.estimator, X, y, params, train) for train in trains
        )
        self.estimator_ = FoldAverage(models, classes) if averaged else models[-1]
        parts = [
            (test, scores_of(model, _safe_indexing(X, test), classes))
            for model, (_, test) in zip(models, folds, strict=False)
        ]
        # A layer for each time that a row is tested.
        layers = np.zeros((times.max(), len(y), *parts[0][1].shape[1:]))
        depth = np.zeros(len(y), dtype=np.intp)
        for test, part in parts:
            layers[depth[test], test] = part
            depth[test] += 1
        tested, logits = depth > 0, not hasattr(models[0], "predict_proba")
        return models[0], tested, pooled(layers[:, tested], depth[tested], logits)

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
        """The repaired probability of each class.

        Parameters
        ----------
        X : array-like of shape (rows, features)
            The features.

        Returns
        -------
        ndarray of shape (rows, classes)
        """
        check_is_fitted(self)
        repaired: Floats = self.calibrator_.predict(scores_of(self.estimator_, X, self.classes_))
        return repaired if repaired.ndim == 2 else np.column_stack([1 - repaired, repaired])

    def predict(self, X: Any) -> Labels:
        """The cheapest class where costs are given, or else the most probable.

        Parameters
        ----------
        X : array-like of shape (rows, features)
            The features.

        Returns
        -------
        ndarray of shape (rows,)
        """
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


def _weights(sample_weight: ArrayLike) -> Floats:
    if np.ndim(weight := np.asarray(sample_weight)) != 1:
        raise ValueError(f"sample_weight must be one-dimensional, got shape {weight.shape}")
    if not weight.any():
        raise ValueError("sample_weight must hold a weight above zero, got none")
    return as_weights(weight)
