"""The folds, the arguments of each model's fit, and the classes that the rows must hold."""

import warnings
from collections.abc import Mapping
from itertools import compress
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.model_selection import StratifiedGroupKFold, check_cv
from sklearn.model_selection._search import BaseSearchCV
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing
from sklearn.utils.validation import _check_method_params, has_fit_parameter

from caliblab.data.arrays import Floats, Indices
from caliblab.data.checks import listed
from caliblab.data.matrix import to_softmax
from caliblab.sklearn.scores import Labels
from caliblab.uncertainty.interval import LEVEL

Fold = tuple[Indices, Indices]  # the rows to train on, and those to test


def folds_of(cv: Any, X: Any, y: Labels, classes: Labels, given: Mapping[str, Any]) -> list[Fold]:
    """Those that train on every class. Others would teach the repair a fault of their own.

    `given` goes to the splitter's `split`.
    """
    splitter = check_cv(cv, y, classifier=True)
    if "groups" in given and isinstance(cv, Integral | None):
        splitter = StratifiedGroupKFold(splitter.n_splits)
    codes = classes.searchsorted(y)
    folds = [(np.asarray(train), np.asarray(test)) for train, test in splitter.split(X, y, **given)]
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


def fitted_on(estimator: Any, X: Any, y: Labels, params: Mapping[str, Any], rows: Indices) -> Any:
    """A clone fitted on these rows. A parameter with a value for each row is cut down with them."""
    taken = _check_method_params(X, params, indices=rows)
    return clone(estimator).fit(_safe_indexing(X, rows), y[rows], **taken)


def weight_argument(estimator: Any) -> str | None:
    """The name under which the estimator's `fit` is sure to take weights, without routing."""
    if isinstance(estimator, Pipeline):
        if any(hasattr(step, "fit_resample") for _, step in estimator.steps):
            return None  # a sampler such as SMOTE changes the rows, and not their weights
        name, last = estimator.steps[-1]
        inner = weight_argument(last)
        return None if inner is None else f"{name}__{inner}"
    if has_fit_parameter(estimator, "sample_weight"):
        return "sample_weight"
    # A search, a vote and a stack hand `sample_weight` on to their members under that name.
    members = [member for _, member in getattr(estimator, "estimators", ()) if member != "drop"]
    if getattr(estimator, "final_estimator", None) is not None:
        members.append(estimator.final_estimator)
    if isinstance(estimator, BaseSearchCV):
        members.append(estimator.estimator)
    if members and all(weight_argument(member) == "sample_weight" for member in members):
        return "sample_weight"
    return None


def check_every_class_occurs(
    labels: Labels, classes: Labels, scores: Floats, logits: bool, method: str
) -> None:
    """Refuse rows that would teach a frozen model's repair that one of its classes never occurs.

    Of many classes, a rare one can be absent by chance. That harms only isotonic regression.
    """
    present = set(labels.tolist())
    absent = np.array([label not in present for label in classes.tolist()])
    if not absent.any():
        return
    cause = f"the calibration rows lack a class ({listed(list(map(str, classes[absent])))})"
    if len(classes) > 2 and method != "isotonic":
        expected = (to_softmax(scores.copy()) if logits else scores).sum(axis=0)
        # The Poisson chance of no row, against a share of the 5% for each class.
        if np.exp(-expected[absent].max()) > LEVEL / len(classes):
            warnings.warn(f"{cause}, so the repair cannot check its probabilities", stacklevel=3)
            return
    raise ValueError(
        f"{cause} that the frozen estimator predicts, so the repair would learn that it never "
        "occurs: calibrate on rows of every class"
    )
