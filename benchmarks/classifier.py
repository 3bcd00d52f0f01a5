"""`CalibratedClassifier` beside scikit-learn's `CalibratedClassifierCV`, both with defaults."""

import time
from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.calibration import CalibratedClassifierCV
from sklearn.metrics import log_loss
from sklearn.model_selection import train_test_split
from sklearn.utils.parallel import Parallel, delayed

from benchmarks.datasets import models, r_tables, tables
from caliblab.data.arrays import Floats, Indices
from caliblab.sklearn import CalibratedClassifier

_METHODS = "sigmoid", "isotonic", "temperature"
_SPLITS = 5  # on one alone, the luck of the test rows outweighs most differences


def _tried(classifier: Any, split: list[Any]) -> tuple[float, float]:
    """Held-out log loss, and the processor's seconds to fit and predict."""
    train, test, known, unknown = split
    start = time.process_time()
    probability = classifier.fit(train, known).predict_proba(test)
    seconds = time.process_time() - start
    return log_loss(unknown, probability), seconds


def _case(features: Floats, labels: Indices, model: Any) -> list[list[tuple[float, float]]]:
    """For each split, the result of ours and then those of the peers."""
    peers = [CalibratedClassifierCV(model, method=method) for method in _METHODS]
    splits = (
        train_test_split(features, labels, train_size=0.5, stratify=labels, random_state=seed)
        for seed in range(_SPLITS)
    )
    return [
        [_tried(each, split) for each in (CalibratedClassifier(model), *peers)] for split in splits
    ]


def _goals(title: str, results: Floats) -> Iterator[tuple[str, str, str, bool]]:
    loss, seconds = results.T  # by classifier, split and case
    mean = loss.mean(axis=1)
    for place, method in enumerate(_METHODS, 1):
        wins, single = (mean[0] < mean[place]).mean(), (loss[0] < loss[place]).mean()
        gain, ratio = 1 - np.median(mean[0] / mean[place]), seconds[0].sum() / seconds[place].sum()
        found = f"{wins:.0%} of {len(results)} cases, by a median {gain:.1%}"
        yield f"{title}: lower log loss than `{method}`", found, "75%", wins >= 0.75
        yield f"{title}: the same, of single splits", f"{single:.0%}", "", True
        yield f"{title}: share of its time", f"{ratio:.0%}", "100%", ratio <= 1


def rows() -> Iterator[tuple[str, str, str, bool]]:
    sources = {"scikit-learn and public tables": [*tables()], "R packages": [*r_tables()]}
    parts = {
        title: Parallel(-1)(delayed(_case)(*table, model) for table in found for model in models())
        for title, found in sources.items()
    }
    yield from _goals("All", np.vstack([*parts.values()]))
    for title, results in parts.items():
        yield from _goals(title, np.array(results))
