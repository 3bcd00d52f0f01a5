"""The ambiguity measures, beside the ways to get them from scikit-learn and SciPy."""

from collections.abc import Iterator

import numpy as np
from scipy.special import entr
from sklearn.metrics import precision_recall_curve

from benchmarks.harness import Case, Sample
from caliblab.data.arrays import Floats
from caliblab.metrics.ambiguity import compute_AAF1, compute_AAMass, compute_AAPR, f1_threshold
from caliblab.metrics.ambiguity_spread import PROFILE_DELTAS, ambiguity_profile, mean_entropy
from caliblab.metrics.scores import auc


def cases(sample: Sample) -> Iterator[Case]:
    y, p = sample.y, sample.p

    def curves() -> tuple[Floats, Floats, Floats]:
        precision, recall, thresholds = precision_recall_curve(y, p)
        product = (precision * recall)[:-1]
        return product, 2 * product / np.maximum(precision + recall, 1e-300)[:-1], thresholds

    def area(curve: int) -> float:
        found = curves()
        return float(np.sum(found[curve] * np.diff(found[2], prepend=0)))

    def best_threshold() -> float:
        _, f1, thresholds = curves()
        return float(thresholds[f1.argmax()])

    def profile() -> list[float]:
        return [float(np.mean((p >= 0.5 - d) & (p <= 0.5 + d))) for d in PROFILE_DELTAS]

    small = len(y) <= 1_000_000
    yield Case(
        "AA_PR", lambda: compute_AAPR(y, p), {"scikit-learn": lambda: area(0)} if small else {}
    )
    yield Case(
        "AA_F1", lambda: compute_AAF1(y, p), {"scikit-learn": lambda: area(1)} if small else {}
    )
    yield Case("t*", lambda: f1_threshold(y, p), {"scikit-learn": best_threshold} if small else {})
    yield Case("AA_PR beside AUC", lambda: compute_AAPR(y, p), {"our AUC": lambda: auc(y, p)}, 0.7)
    yield Case("AA_Mass", lambda: compute_AAMass(y, p))
    yield Case("ambiguity profile", lambda: ambiguity_profile(y, p), {"NumPy": profile})
    yield Case(
        "entropy", lambda: mean_entropy(y, p), {"SciPy": lambda: np.mean(entr(p) + entr(1 - p))}
    )
