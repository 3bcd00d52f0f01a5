"""The ambiguity measures, beside the ways to get them from scikit-learn and SciPy."""

from collections.abc import Iterator

import numpy as np
from scipy.special import entr
from sklearn.metrics import precision_recall_curve, precision_score, recall_score

from benchmarks import harness
from benchmarks.harness import Case, Sample
from caliblab.arrays import Floats
from caliblab.metrics.ambiguity import compute_AAF1, compute_AAMass, compute_AAPR, f1_threshold
from caliblab.metrics.ambiguity_spread import PROFILE_DELTAS, ambiguity_profile, mean_entropy
from caliblab.metrics.scores import auc


def one_call_a_threshold(sample: Sample) -> float:
    """The usual way to the area under P·R, whose time grows with rows × distinct scores."""
    y, p = sample.y, sample.p
    thresholds = np.union1d(p, [0, 1])
    products = [
        precision_score(y, p >= t, zero_division=0) * recall_score(y, p >= t) for t in thresholds
    ]
    return float(np.trapezoid(products, thresholds))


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


if __name__ == "__main__":
    # This peer takes about a minute, so it runs apart: python -m benchmarks.suites.ambiguity
    rounded = harness.sample(16_000, "rounded", seed=0)
    ours = harness.best_seconds(lambda: compute_AAPR(rounded.y, rounded.p))
    usual = harness.best_seconds(lambda: one_call_a_threshold(rounded))
    print(f"AA_PR: {1000 * ours:.3f} ms; a call a threshold: {usual:.0f} s ({usual / ours:,.0f}x)")
