"""Inference, aggregation and the best threshold, beside aggmetrics and scikit-learn."""

import math
from collections.abc import Iterator

import aggmetrics
import numpy as np
from sklearn import metrics

from benchmarks.harness import Case, Job, Sample
from caliblab.measures.aggregation import IndicatorMatrix
from caliblab.measures.inference import infer_properties
from caliblab.measures.thresholds import best_threshold

_CLASSES = 100
_DENSE_ROWS = 100_000  # aggmetrics builds rows-by-classes matrices


def _f1(tp: float, fp: float, fn: float, tn: float) -> float:
    return 2 * tp / (2 * tp + fp + fn)


def _scalar_mcc(tp: float, fp: float, fn: float, tn: float) -> float:
    margins = (tp + fp) * (tp + fn) * (tn + fp) * (tn + fn)
    return (tp * tn - fp * fn) / math.sqrt(margins) if margins else math.nan


def _aggregation(truth: np.ndarray, guess: np.ndarray, task: str, average: str) -> Case:
    peers: dict[str, Job] = {}
    if len(truth) <= _DENSE_ROWS:
        matrix = aggmetrics.IndicatorMatrix
        peers["aggmetrics"] = lambda: matrix(truth, guess, task).compute("f1", average)
    if len(truth) <= 1_000_000 and average != "exemplar":
        peers["scikit-learn"] = lambda: metrics.f1_score(truth, guess, average=average)
    return Case(
        f"{average} F1, {task}, {_CLASSES} classes",
        lambda: IndicatorMatrix(truth, guess, task).compute("f1", average),
        peers,
    )


def _best_f1(sample: Sample) -> float:
    precision, recall, thresholds = metrics.precision_recall_curve(sample.y, sample.p)
    return float(thresholds[np.nanargmax((precision * recall / (precision + recall))[:-1])])


def cases(sample: Sample) -> Iterator[Case]:
    rows = len(sample.y)
    yield Case(
        "inference, F1",
        lambda: infer_properties(_f1),
        {"aggmetrics": lambda: aggmetrics.infer_properties(_f1)},
    )
    yield Case(
        "inference, MCC written for scalars",
        lambda: infer_properties(_scalar_mcc),
        {"aggmetrics": lambda: aggmetrics.infer_properties(_scalar_mcc)},
    )
    yield Case(
        "best F1 threshold",
        lambda: best_threshold(sample.y, sample.p, "f1"),
        {"scikit-learn": lambda: _best_f1(sample)} if rows <= 3_000_000 else {},
    )
    rng = np.random.default_rng(rows)
    labels = rng.integers(_CLASSES, size=rows)
    predicted = np.where(sample.y, rng.integers(_CLASSES, size=rows), labels)
    for average in ("micro", "macro", "exemplar"):
        yield _aggregation(labels, predicted, "multiclass", average)
    if rows <= _DENSE_ROWS:
        truth = rng.random((rows, _CLASSES)) < 0.1
        guess = truth ^ (rng.random(truth.shape) < 0.05)
        for average in ("macro", "exemplar"):
            yield _aggregation(truth, guess, "multilabel", average)
