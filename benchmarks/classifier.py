"""`CalibratedClassifier` beside scikit-learn's `CalibratedClassifierCV`, both with defaults."""

import time
from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.calibration import CalibratedClassifierCV
from sklearn.metrics import log_loss
from sklearn.model_selection import train_test_split

from benchmarks.datasets import models, tables
from caliblab.sklearn import CalibratedClassifier

_METHODS = "sigmoid", "isotonic", "temperature"


def _tried(classifier: Any, split: list[Any]) -> tuple[float, float]:
    """Held-out log loss, and the processor's seconds to fit and predict."""
    train, test, known, unknown = split
    start = time.process_time()
    probability = classifier.fit(train, known).predict_proba(test)
    seconds = time.process_time() - start
    return log_loss(unknown, probability), seconds


def rows() -> Iterator[tuple[str, str, str, bool]]:
    results = []
    for features, labels in tables():
        split = train_test_split(features, labels, train_size=0.5, stratify=labels, random_state=0)
        for model in models():
            peers = (CalibratedClassifierCV(model, method=method) for method in _METHODS)
            results.append([_tried(each, split) for each in (CalibratedClassifier(model), *peers)])
    loss, seconds = np.array(results).T
    for place, method in enumerate(_METHODS, 1):
        wins, ratio = (loss[0] < loss[place]).mean(), seconds[0].sum() / seconds[place].sum()
        gain = 1 - np.median(loss[0] / loss[place])
        found = f"{wins:.0%} of {len(results)} cases; by a median {gain:.1%}"
        yield f"Lower log loss than `{method}`", found, "75%", wins >= 0.75
        yield f"Time, as a share of that with `{method}`", f"{ratio:.0%}", "100%", ratio <= 1
