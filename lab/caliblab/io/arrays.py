"""Predictions from the arrays that a caller passes to `analyze`."""

import sys
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from caliblab.calibrators.by_group import NO_GROUP
from caliblab.data.arrays import EPSILON, Bools
from caliblab.data.checks import (
    as_codes,
    as_column,
    as_outcomes,
    as_scores,
    as_weights,
    check_lengths,
    check_range,
)
from caliblab.data.predictions import (
    AnyPredictions,
    Column,
    MulticlassPredictions,
    Predictions,
    Unlabelled,
)
from caliblab.decisions.cost import as_row_costs


def _flat(values: Any, name: str) -> NDArray[Any]:
    if (column := np.asarray(values)).ndim != 1:
        raise ValueError(f"{name} must be one-dimensional, got shape {column.shape}")
    return column


def _missing(column: NDArray[Any]) -> Bools:
    if column.dtype == object:
        return np.isin(column.astype(str), ["None", "nan", "<NA>", "NaT"])
    return np.asarray(column != column)


def _outcomes(y_true: Any, positive: object) -> Bools:
    if positive is None:
        try:
            return as_outcomes(y_true)
        except ValueError as error:
            raise ValueError(f"{error}. For other labels, name one with positive=") from None
    labels = np.asarray(y_true, dtype=object).ravel()
    found = set(labels.tolist())
    if _missing(labels).any() or len(found) > 2 or (len(found) == 2 and positive not in found):
        shown = sorted(map(repr, found))[:5]
        raise ValueError(
            f"y_true must hold {positive!r} and one other label, got {', '.join(shown)}"
        )
    return np.array([label == positive for label in labels], dtype=bool)


def _labels(values: Any, name: str) -> Column:
    column = _flat(values, name)
    if (missing := _missing(column)).any() or column.dtype == object:
        column = np.where(missing, NO_GROUP, column.astype(str))
    names, codes = np.unique(column, return_inverse=True)
    return Column(name, codes, tuple(map(str, names)))


def _clusters(values: Any, name: str) -> Column:
    return Column(name, as_codes(values, name))


def _times(values: Any, name: str) -> Column:
    from caliblab.data.dates import as_times

    if _missing(times := as_times(values)).any():
        raise ValueError(f"every row must have a time, got a missing value in {name}")
    return Column(name, _flat(times, name).copy())


def _costs(values: Any, name: str) -> Column:
    return Column(name, as_row_costs(values, name).copy())


def _calibration(calibration: ArrayLike) -> Bools:
    mask = as_column(calibration, "calibration")
    if mask.dtype != bool or mask.all() or not mask.any():
        raise ValueError(
            "calibration must be True for the rows to fit on and False for the rows to test on, "
            f"got {np.count_nonzero(mask)} of {len(mask)} set, as {mask.dtype}"
        )
    return mask


def _matrices(
    y_true: Any, models: Mapping[str, Any], classes: Any, shared: dict[str, Any]
) -> MulticlassPredictions:
    from caliblab.multiclass.inputs import multiclass_predictions

    found = []
    for name, matrix in models.items():
        one = multiclass_predictions(y_true, matrix, classes, logits=shared["logits"])
        found.append(replace(one, name=name, **shared))
        classes = one.classes
    return replace(found[0], rivals=tuple(found[1:]))


def _binary(
    y_true: Any, models: Mapping[str, Any], positive: object, shared: dict[str, Any]
) -> Predictions:
    """With a time, rows whose outcome is missing are those whose label is still to come."""
    # Copies, since a report reads its rows again whenever it draws.
    scores = {name: as_scores(each, shared["logits"]).copy() for name, each in models.items()}
    for column in scores.values():
        check_lengths(y_true=np.atleast_1d(y_true), y_prob=column)
    rows, time = Predictions(scores=scores, **shared), shared["columns"].get("time")
    if time and (late := _missing(labels := _flat(y_true, "y_true"))).any():
        waiting = rows.take(late)
        unlabelled = Unlabelled(
            scores=waiting.scores, weight=waiting.weight, columns=waiting.columns
        )
        rows, y_true = replace(rows.take(~late), unlabelled=unlabelled), labels[~late]
    return replace(rows, outcome=_outcomes(y_true, positive).copy())


def array_predictions(
    y_true: Any,
    y_prob: Any,
    *,
    sample_weight: ArrayLike | None = None,
    weights_are_counts: bool = False,
    calibration: ArrayLike | None = None,
    groups: Any = None,
    cluster: Any = None,
    time: Any = None,
    grades: Any = None,
    cost_fp_column: Any = None,
    cost_fn_column: Any = None,
    positive: object = None,
    classes: Any = None,
    logits: bool = False,
    eps: float = EPSILON,
) -> AnyPredictions:
    check_range(eps, "eps", sys.float_info.min, 0.5)
    if weights_are_counts and sample_weight is None:
        raise ValueError("weights_are_counts= has no effect without sample_weight=")
    roles: dict[str, tuple[Any, Callable[[Any, str], Column]]] = {
        "group": (groups, _labels),
        "cluster": (cluster, _clusters),
        "time": (time, _times),
        "grade": (grades, _labels),
        "cost_fp": (cost_fp_column, _costs),
        "cost_fn": (cost_fn_column, _costs),
    }
    columns = {
        role: read(values, str(getattr(values, "name", "") or role))
        for role, (values, read) in roles.items()
        if values is not None
    }
    weight = None if sample_weight is None else as_weights(sample_weight)
    split = None if calibration is None else _calibration(calibration)
    aligned = {role: column.values for role, column in columns.items()}
    check_lengths(y_true=np.atleast_1d(y_true), sample_weight=weight, calibration=split, **aligned)
    shared: dict[str, Any] = {
        "weight": weight,
        "weights_are_counts": weights_are_counts,
        "calibration": split,
        "columns": columns,
        "logits": logits,
        "eps": eps,
    }
    if not isinstance(y_prob, Mapping):
        name = getattr(y_prob, "name", "") if np.ndim(y_prob) == 1 else ""
        y_prob = {name or "model": y_prob}
    if not y_prob or "" in y_prob:
        raise ValueError(f"y_prob must hold at least one model, each named, got {list(y_prob)}")
    models = {str(name): scores for name, scores in y_prob.items()}
    if all(np.shape(scores)[1:] <= (1,) for scores in models.values()):
        if classes is not None:
            raise ValueError("classes= has no effect on one column of scores; see positive=")
        return _binary(y_true, models, positive, shared)
    found = _matrices(y_true, models, classes, shared)
    if positive is None and (found.classes != ("0", "1") or logits):
        return found
    # The two columns of `predict_proba` are one binary model.
    if len(found.classes) > 2 or logits:
        raise ValueError("positive= has no effect on many classes, or on a matrix of logits")
    from caliblab.multiclass.inputs import as_labels

    (place,) = as_labels(np.array([1 if positive in (None, True) else positive]), found.classes)
    scores = {one.name: one.matrix[:, place] for one in (found, *found.rivals)}
    return _binary(found.labels == place, scores, None, shared)
