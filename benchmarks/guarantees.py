"""Guaranteed thresholds and prediction sets beside MAPIE's: `python -m benchmarks.guarantees PART`.

Each file of predictions is a population from which samples are drawn with replacement, so the true
error of every rule is known. A row is an answer (the top label) with its confidence. The goals:

thresholds  Over ImageNet, CIFAR and the arena, the mean share left unanswered beyond the best
            possible threshold is at most half of MAPIE's with its default grid and procedure, at
            the same 95% confidence. Its fixed sequence, and its default of 90%, are shown too.
broken      No promise is broken in more than 5% of samples, with ties and with saturated scores.
sets        Coverage is at least 90%, and the mean size is at most that of MAPIE's smallest method.
speed       Both are at least twice as fast as MAPIE at 100,000 rows.
"""

import argparse
import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from mapie.classification import SplitConformalClassifier
from mapie.risk_control import BinaryClassificationController
from sklearn.base import BaseEstimator, ClassifierMixin

from benchmarks.datasets import DATA
from caliblab.calibrators.matrix.blend import MatrixBlend
from caliblab.data.arrays import Bools, Floats, Indices, sigmoid
from caliblab.guarantees.sets import PredictionSets
from caliblab.guarantees.threshold import guarantee

Rng = np.random.Generator
SIZES, ERRORS, COVERAGE = (500, 1000, 2000, 5000), (0.02, 0.05, 0.1), 0.9
DRAWS = {"ImageNet": 20, "CIFAR-100": 20, "CIFAR-10": 20, "arena": 1}
SET_METHODS = "lac", "aps", "raps", "top_k"


def matrices() -> Iterator[tuple[str, Floats, Indices]]:
    folder = DATA / "forecasts"
    matrix = np.load(folder / "cifar10_probabilities.npy").astype(float)
    yield "CIFAR-10", matrix, np.load(folder / "cifar10_labels.npy").astype(np.intp)
    arena = np.load(DATA / "arena.npz")
    for key in sorted(key for key in arena.files if key.endswith("p_cal")):
        model, table = key.removesuffix("/p_cal"), key.rsplit("/", 2)[0]
        p = np.concatenate([arena[f"{model}/p_{part}"] for part in ("cal", "test")]).astype(float)
        y = np.concatenate([arena[f"{table}/y_{part}"] for part in ("cal", "test")])
        yield "arena", np.column_stack([1 - p, p]) if p.ndim == 1 else p, y.astype(np.intp)


def answers() -> Iterator[tuple[str, Floats, Bools]]:
    for name, file in ("ImageNet", "imagenet_resnet34"), ("CIFAR-100", "cifar100_densenet40"):
        frame = pd.read_csv(DATA / "forecasts" / f"{file}.csv")
        yield name, frame.confidence.to_numpy(), (frame.true_label == frame.pred_label).to_numpy()
    for name, matrix, labels in matrices():
        yield name, matrix.max(axis=1).clip(0, 1), matrix.argmax(axis=1) == labels


def our_threshold(sure: Floats, right: Bools, error: float) -> float:
    return guarantee(right, sure, max_error=error, answers=True).threshold


def mapie_threshold(sure: Floats, right: Bools, error: float, **options: Any) -> float:
    controller = BinaryClassificationController(
        lambda p: np.column_stack([1 - p, p]), "precision", 1 - error, **options
    )
    found = controller.calibrate(sure, right.astype(int)).best_predict_param
    return np.nan if found is None else float(found)


CHOOSERS: dict[str, Callable[[Floats, Bools, float], float]] = {
    "caliblab": our_threshold,
    "MAPIE": partial(mapie_threshold, confidence_level=0.95),
    "MAPIE, fixed sequence": partial(
        mapie_threshold, confidence_level=0.95, fwer_method="fixed_sequence"
    ),
    "MAPIE at 90%": mapie_threshold,
}


def best_share(sure: Floats, right: Bools, error: float) -> float:
    code = np.unique(-sure, return_inverse=True)[1]
    rows, wrong = np.bincount(code).cumsum(), np.bincount(code, ~right).cumsum()
    return float(rows[wrong <= error * rows].max(initial=0) / len(sure))


def thresholds(rng: Rng) -> None:
    found = []
    for source, sure, right in answers():
        for error, size in product(ERRORS, SIZES):
            best = best_share(sure, right, error)
            for rows in rng.integers(len(sure), size=(DRAWS[source], size)):
                for method, choose in CHOOSERS.items():
                    taken = sure >= choose(sure[rows], right[rows], error)
                    broken = (taken & ~right).sum() > error * taken.sum()
                    share = taken.mean()
                    found.append((source, error, size, method, share, best - share, broken))
    names = ["source", "error", "rows", "method", "answered", "lost", "broken"]
    frame = pd.DataFrame(found, columns=names)
    for value, by in ("lost", "source"), ("lost", "rows"), ("broken", "source"):
        by_source = frame.groupby([*{by, "source"}, "method"])[value].mean()
        table = 100 * by_source.groupby([by, "method"]).mean().unstack()
        table.loc["mean"] = table.mean()
        print(f"\n{value}, %\n{table.round(1).to_string()}")
    one = frame.query("source == 'CIFAR-10' and error == 0.02 and rows == 2000")
    print("\nCIFAR-10 at 2% from 2,000 rows\n", one.groupby("method")[["answered", "lost"]].mean())


def worlds(rng: Rng) -> Iterator[tuple[str, Floats, Floats]]:
    """Scores and their true rates. In "flat" every precision is just short of the target."""
    logit = rng.normal(1, 2.5, 20_000)
    rate = sigmoid(logit)
    yield "smooth", rate, rate
    yield "ties", rate.round(1), rate
    yield "saturated", sigmoid(12 * logit).astype(np.float32).astype(float), rate
    yield "flat", rate, np.full(len(rate), 0.899)
    yield "wrong when surest", rate, np.where(rate > 0.995, 0.8, rate)


def broken(rng: Rng, draws: int = 500) -> None:
    found = []
    targets = {"precision": 0.9, "recall": 0.9, "false_positive_rate": 0.1, "max_error": 0.1}
    for (world, score, rate), size in product(worlds(rng), (300, 3000)):
        for rows in rng.integers(len(score), size=(draws, size)):
            outcome = rng.random(size) < rate[rows]
            for measure, target in targets.items():
                named: dict[str, Any] = {measure: target}
                taken = guarantee(outcome, score[rows], **named).predict(score)
                errors, among = {
                    "precision": ((1 - rate) @ taken, taken.sum()),
                    "recall": (rate @ ~taken, rate.sum()),
                    "false_positive_rate": ((1 - rate) @ taken, (1 - rate).sum()),
                    "max_error": (np.where(score >= 0.5, 1 - rate, rate) @ taken, taken.sum()),
                }[measure]
                found.append((world, size, measure, taken.any() and errors > 0.1 * among))
    frame = pd.DataFrame(found, columns=["world", "rows", "measure", "broken"])
    table = 100 * frame.pivot_table("broken", ["world", "rows"], "measure")
    print(f"Broken promises in {draws} samples, %\n{table.round(1).to_string()}")


class Given(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A fitted classifier whose features are its probabilities."""

    def fit(self, matrix: Floats, _: object = None) -> "Given":
        self.classes_, self.n_features_in_ = np.arange(matrix.shape[1]), matrix.shape[1]
        return self

    def predict_proba(self, matrix: Floats) -> Floats:
        return matrix

    def predict(self, matrix: Floats) -> Indices:
        return np.asarray(matrix.argmax(axis=1))


def mapie_sets(method: str, matrix: Floats, labels: Indices, new: Floats) -> Bools:
    model = SplitConformalClassifier(Given().fit(matrix), COVERAGE, method, random_state=0)
    return np.asarray(model.conformalize(matrix, labels).predict_set(new)[1][:, :, 0])


def our_sets(matrix: Floats, labels: Indices, new: Floats) -> Bools:
    return PredictionSets(COVERAGE).fit(matrix, labels).predict(new)


def repaired_sets(matrix: Floats, labels: Indices, new: Floats) -> Bools:
    """Half of the rows fit the repair, since the other half must be new to it."""
    repair = MatrixBlend().fit(matrix[::2], labels[::2])
    rest, fresh = (np.asarray(repair.predict(each), np.float64) for each in (matrix[1::2], new))
    return our_sets(rest, labels[1::2], fresh)


def sets(rng: Rng, size: int = 1000, draws: int = 5) -> None:
    methods = {"caliblab": our_sets, "repaired first": repaired_sets}
    methods |= {name: partial(mapie_sets, name) for name in SET_METHODS}
    found = []
    for case, (_, given, labels) in enumerate(each for each in matrices() if each[1].shape[1] > 2):
        matrix = given / given.sum(axis=1, keepdims=True)
        for rows in rng.integers(len(labels), size=(draws, size)):
            for name, method in methods.items():
                held = method(matrix[rows], labels[rows], matrix)
                covered = held[np.arange(len(labels)), labels].mean()
                found.append((case, name, covered, held.sum(axis=1).mean()))
    frame = pd.DataFrame(found, columns=["case", "method", "coverage", "size"])
    print(frame.groupby("method")[["coverage", "size"]].mean().round(4).to_string())
    sizes = frame.pivot_table("size", "case", "method")
    smallest = sizes[list(SET_METHODS)].min(axis=1)
    print(f"MAPIE's smallest method, case by case: {smallest.mean():.4f}")
    print(f"No larger than that in {(sizes.caliblab <= smallest).sum()} of {len(sizes)} cases")
    print(f"The repair helps in {(sizes['repaired first'] < sizes.caliblab).sum()}")


def _cpu_seconds(job: Callable[[], object]) -> float:
    times = []
    for _ in range(5):
        start = time.process_time()
        job()
        times.append(time.process_time() - start)
    return min(times)


def speed(rng: Rng, rows: int = 100_000) -> None:
    matrix = rng.dirichlet(np.full(10, 0.05), rows)
    labels = (matrix.cumsum(axis=1) < rng.random((rows, 1))).sum(axis=1).clip(0, 9)
    sure, right = matrix.max(axis=1), matrix.argmax(axis=1) == labels
    jobs: dict[str, list[Callable[[], object]]] = {
        "threshold": [partial(CHOOSERS[by], sure, right, 0.05) for by in ("caliblab", "MAPIE")],
        "sets": [
            partial(each, matrix, labels, matrix) for each in (our_sets, partial(mapie_sets, "lac"))
        ],
    }
    for name, pair in jobs.items():
        ours, theirs = map(_cpu_seconds, pair)
        print(
            f"{name}: {1000 * ours:.1f} ms against {1000 * theirs:.1f}, {theirs / ours:.1f} times"
        )


def main() -> None:
    parts: dict[str, Callable[[Rng], None]] = {
        each.__name__: each for each in (thresholds, broken, sets, speed)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--seed", type=int, default=2027)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")  # MAPIE warns whenever it finds no threshold
    parts[arguments.part](np.random.default_rng(arguments.seed))


if __name__ == "__main__":
    main()
