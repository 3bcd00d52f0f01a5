"""Predictions from the arrays that a caller passes to `analyze`."""

import sys
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from caliblab.arrays import EPSILON, Bools
from caliblab.checks import (
    as_column,
    as_outcomes,
    as_scores,
    as_weights,
    check_lengths,
    check_range,
)
from caliblab.predictions import Column, MulticlassPredictions, Predictions, Source


def _outcomes(y_true: Any, positive: object) -> Bools:
    if positive is None:
        try:
            return as_outcomes(y_true)
        except ValueError as error:
            raise ValueError(f"{error}. For other labels, name one with positive=") from None
    labels = np.asarray(y_true, dtype=object).ravel().tolist()
    found = set(labels)
    missing = [label for label in found if label is None or str(label) in ("nan", "<NA>")]
    if missing or len(found) > 2 or (len(found) == 2 and positive not in found):
        shown = sorted(map(repr, found))[:5]
        raise ValueError(
            f"y_true must hold {positive!r} and one other label, got {', '.join(shown)}"
        )
    return np.array([label == positive for label in labels], dtype=bool)


def _groups(groups: Any) -> Column:
    column = np.asarray(groups)
    if column.ndim != 1:
        raise ValueError(f"groups must be one-dimensional, got shape {column.shape}")
    names, codes = np.unique(
        column.astype(str) if column.dtype == object else column, return_inverse=True
    )
    return Column(str(getattr(groups, "name", "") or "group"), codes, tuple(map(str, names)))


def _calibration(calibration: ArrayLike) -> Bools:
    mask = as_column(calibration, "calibration")
    if mask.dtype != bool or mask.all() or not mask.any():
        raise ValueError(
            "calibration must be True for the rows to fit on and False for the rows to test on, "
            f"got {np.count_nonzero(mask)} of {len(mask)} set, as {mask.dtype}"
        )
    return mask


def array_predictions(
    y_true: Any,
    y_prob: Any,
    *,
    sample_weight: ArrayLike | None = None,
    weights_are_counts: bool = False,
    calibration: ArrayLike | None = None,
    groups: Any = None,
    positive: object = None,
    classes: Any = None,
    logits: bool = False,
    eps: float = EPSILON,
) -> Predictions | MulticlassPredictions:
    check_range(eps, "eps", sys.float_info.min, 0.5)
    shared: dict[str, Any] = {
        "weight": None if sample_weight is None else as_weights(sample_weight),
        "calibration": None if calibration is None else _calibration(calibration),
        "columns": {} if groups is None else {"group": _groups(groups)},
        "weights_are_counts": weights_are_counts,
        "logits": logits,
        "eps": eps,
        "source": Source(),
    }
    aligned = {
        "sample_weight": shared["weight"],
        "calibration": shared["calibration"],
        **{role: column.values for role, column in shared["columns"].items()},
    }
    if not isinstance(y_prob, Mapping) and np.shape(y_prob)[1:] > (1,):
        from caliblab.multiclass.inputs import multiclass_predictions

        matrix = multiclass_predictions(y_true, y_prob, classes, logits=logits)
        check_lengths(y_true=matrix.labels, **aligned)
        if matrix.classes != ("0", "1") or logits:
            return replace(matrix, **shared)
        # The two columns of `predict_proba` are one binary model.
        y_true, y_prob = matrix.labels, matrix.matrix[:, int(positive != 0)]
    if not isinstance(y_prob, Mapping):
        y_prob = {getattr(y_prob, "name", "") or "model": y_prob}
    if not y_prob or "" in y_prob:
        raise ValueError(f"y_prob must hold at least one model, each named, got {list(y_prob)}")
    outcome = _outcomes(y_true, positive)
    # Copies, since a report reads its rows again whenever it draws.
    scores = {str(name): as_scores(column, logits).copy() for name, column in y_prob.items()}
    for column in scores.values():
        check_lengths(y_true=outcome, y_prob=column, **aligned)
    return Predictions(scores=scores, outcome=outcome.copy(), **shared)
