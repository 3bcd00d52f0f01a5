"""Goals that are set at one size, where a peer takes up to a minute."""

import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from sklearn.calibration import _TemperatureScaling
from sklearn.metrics import precision_score, recall_score

from benchmarks.harness import best_seconds, sample
from benchmarks.memory import peak_megabytes
from benchmarks.suites.multiclass import matrix_of
from caliblab.calibrators.matrix.temperature import SoftmaxTemperature
from caliblab.data.arrays import Floats, Indices
from caliblab.metrics.ambiguity import compute_AAPR

Row = tuple[str, str, str, bool]


def _ratio(what: str, ours: float, peer: float, goal: int) -> Row:
    found = f"{1000 * ours:,.1f} ms against {peer:.1f} s, {peer / ours:,.1f}x"
    return what, found, f"{goal:,}x", peer >= goal * ours


def _ambiguity(seed: int) -> Row:
    data = sample(16_000, "rounded", seed)
    y, p, thresholds = data.y, data.p, np.unique(data.p)
    ours = best_seconds(lambda: compute_AAPR(y, p))
    peer = best_seconds(
        lambda: [precision_score(y, p >= t) * recall_score(y, p >= t) for t in thresholds]
    )
    what = f"AA_PR on 16,000 rows, beside scikit-learn at each of {len(thresholds):,} thresholds"
    return _ratio(what, ours, peer, 10_000)


def _many_classes(seed: int) -> Iterator[Row]:
    labels, matrix = matrix_of(sample(50_000, "full", seed), 1000)
    ours = best_seconds(lambda: SoftmaxTemperature().fit(matrix, labels))
    peer = best_seconds(lambda: _TemperatureScaling().fit(matrix, labels))
    yield _ratio("Softmax temperature on 50,000 × 1,000, beside scikit-learn", ours, peer, 2)
    yield _report("probabilities", labels, matrix)
    yield _report("logits", labels, np.log(matrix), "--logits")


def _report(kind: str, labels: Indices, matrix: Floats, *options: str) -> Row:
    with tempfile.TemporaryDirectory() as folder:
        scores, truth = Path(folder, "scores.npy"), Path(folder, "labels.npy")
        np.save(scores, matrix.astype(np.float32))
        np.save(truth, labels)
        start = time.perf_counter()
        peak = peak_megabytes("report", scores, "--labels", truth, "--json", *options)
    times = peak / (matrix.size * 4e-6)
    found = f"{times:.2f} times the matrix, in {time.perf_counter() - start:.0f} s"
    return f"`report --json` on it as float32 {kind}: peak memory", found, "3 times", times <= 3


def rows() -> Iterator[Row]:
    seed = int(time.time())
    yield _ambiguity(seed)
    yield from _many_classes(seed)
