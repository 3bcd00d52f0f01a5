"""Many classes, beside scikit-learn."""

from collections.abc import Iterator

import numpy as np
from sklearn import metrics
from sklearn.calibration import _TemperatureScaling
from sklearn.isotonic import IsotonicRegression

from benchmarks.harness import Case, Sample
from caliblab.calibrators.matrix.isotonic import OneVsRestIsotonic
from caliblab.calibrators.matrix.temperature import SoftmaxTemperature
from caliblab.data.arrays import Floats, Indices
from caliblab.multiclass.scores import multiclass_scores

_MOST_CELLS, _MOST_PEER_CELLS = 50_000_000, 10_000_000


def matrix_of(sample: Sample, classes: int) -> tuple[Indices, Floats]:
    """An overconfident model's labels and probabilities, with as many rows as the sample."""
    rng = np.random.default_rng(sample.p[:8].view(np.uint64))
    logits = rng.normal(0, 3, (len(sample.y), classes))
    labels = (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)
    matrix = np.exp(1.5 * logits)
    matrix /= matrix.sum(axis=1, keepdims=True)
    return labels, matrix.round(4) if sample.shape == "rounded" else matrix


def _cases(labels: Indices, matrix: Floats) -> Iterator[Case]:
    classes = range(matrix.shape[1])
    # scikit-learn would read rounded rows as logits.
    exact = matrix / matrix.sum(axis=1, keepdims=True)

    def peer_scores() -> object:
        return (
            metrics.brier_score_loss(labels, exact, labels=classes),
            metrics.log_loss(labels, exact, labels=classes),
            metrics.accuracy_score(labels, exact.argmax(axis=1)),
        )

    jobs = {
        "scores": (lambda: multiclass_scores(labels, matrix), peer_scores),
        "softmax temperature fit": (
            lambda: SoftmaxTemperature().fit(matrix, labels),
            lambda: _TemperatureScaling().fit(exact, labels),
        ),
        "one-against-rest isotonic fit": (
            lambda: OneVsRestIsotonic().fit(matrix, labels),
            lambda: [IsotonicRegression().fit(matrix[:, k], labels == k) for k in classes],
        ),
    }
    for name, (ours, peer) in jobs.items():
        peers = {"scikit-learn": peer} if matrix.size <= _MOST_PEER_CELLS else {}
        yield Case(f"{name}, {len(classes):,} classes", ours, peers)


def cases(sample: Sample) -> Iterator[Case]:
    for classes in (4, 100):
        if len(sample.y) * classes <= _MOST_CELLS:
            yield from _cases(*matrix_of(sample, classes))
