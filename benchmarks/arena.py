"""The blend beside the best repairs in the field, on held-out rows of real predictions.

A method's regret is its loss over that of the case's best peer, less 1, averaged over cases.
"""

import csv
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from importlib import import_module
from importlib.util import find_spec
from typing import Any, NamedTuple

import numpy as np
import probcal
from sklearn.model_selection import train_test_split

import caliblab as cl
from benchmarks.datasets import DATA, forecasts, models, tables
from caliblab.data.arrays import Floats, Indices

Row = tuple[str, str, str, bool]
Losses = tuple[float, float]  # log loss and Brier score
_WINS = {"binary": 0.75, "multi": 0.65}
_TITLES = {"binary": "two classes", "multi": "many classes"}


class Case(NamedTuple):
    p_cal: Floats
    p_test: Floats
    y_cal: Indices
    y_test: Indices

    @property
    def kind(self) -> str:
        return "binary" if self.p_cal.ndim == 1 else "multi"

    def losses(self, found: Floats) -> Losses:
        """As the peers' were recorded: the true class's probability is raised to 1e-6."""
        matrix = np.column_stack([1 - found, found]) if found.ndim == 1 else found
        hit = np.eye(matrix.shape[1], dtype=bool)[self.y_test]
        brier = ((matrix - hit) ** 2).sum(axis=1).mean() / (2 if found.ndim == 1 else 1)
        return float(-np.log(matrix[hit].clip(1e-6)).mean()), float(brier)

    def repaired(self, kind: Callable[[], Any], predict: str = "predict") -> Losses:
        return self.losses(getattr(kind().fit(self.p_cal, self.y_cal), predict)(self.p_test))


def _blend(case: Case) -> Callable[[], Any]:
    return cl.Blend if case.kind == "binary" else cl.MatrixBlend


def _goals(title: str, results: list[tuple[Case, dict[str, Losses]]]) -> Iterator[Row]:
    kind, names = results[0][0].kind, list(results[0][1])
    title = f"{title}, {_TITLES[kind]} ({len(results)} cases)"
    ours = np.array([case.repaired(_blend(case)) for case, _ in results])
    peers = np.array([[losses[name] for name in names] for _, losses in results])
    best = peers.min(axis=1)
    regret, regrets = (ours / best - 1).mean(axis=0), (peers / best[:, None] - 1).mean(axis=0)
    for column, score in enumerate(("log loss", "Brier")):
        peer = regrets[:, column].argmin()
        found = f"{regret[column]:.2%}, against {regrets[peer, column]:.2%} for {names[peer]}"
        met = regret[column] <= regrets[peer, column] / 2
        yield f"{title}: regret in {score}", found, "half of that", met
    wins = (ours[:, None, 0] < peers[:, :, 0]).mean(axis=0)
    found = f"{wins.min():.0%} or more; least against {names[wins.argmin()]}"
    goal = _WINS[kind]
    yield f"{title}: lower log loss than each peer", found, f"{goal:.0%}", wins.min() >= goal


def _arena(kind: str) -> dict[str, list[tuple[Case, dict[str, Losses]]]]:
    """The cases of each data set, with the peers' recorded losses."""
    peers: dict[str, dict[str, Losses]] = defaultdict(dict)
    with (DATA / "arena_peers.csv").open() as stream:
        for row in csv.DictReader(stream):
            peers[row["case"]][row["method"]] = float(row["log_loss"]), float(row["brier"])
    sets = defaultdict(list)
    with np.load(DATA / "arena.npz") as arena:
        for name in (name for name in peers if name.startswith(kind)):
            data = name.rpartition("/")[0]
            scores = (arena[f"{name}/p_{part}"].astype(float) for part in ("cal", "test"))
            labels = (arena[f"{data}/y_{part}"].astype(np.intp) for part in ("cal", "test"))
            sets[data].append((Case(*scores, *labels), peers[name]))
    return sets


def _other_cases() -> Iterator[Case]:
    predictions = list(forecasts())
    for features, labels in tables():
        train, rest, known, y = train_test_split(
            features, labels, train_size=0.35, stratify=labels, random_state=0
        )
        for model in (each for each in models() if hasattr(each, "predict_proba")):
            matrix = model.fit(train, known).predict_proba(rest)
            predictions.append((matrix[:, 1] if matrix.shape[1] == 2 else matrix, y))
    for p, y in predictions:
        yield Case(*train_test_split(p, y, train_size=0.4, stratify=y, random_state=0))


def _structured_matrix() -> Any:
    return import_module("probmetrics.calibrators").SMSCalibrator()


def _live_peers(case: Case) -> dict[str, Losses]:
    found = {"raw": case.losses(case.p_test)}
    if case.kind == "binary":
        found |= {kind.name: case.repaired(kind) for kind in (cl.Temperature, cl.Platt, cl.Beta)}
        found["probcal_selector"] = case.repaired(probcal.CalibratorSelector, "predict_proba")
    else:
        found["temperature"] = case.repaired(cl.SoftmaxTemperature)
        if find_spec("probmetrics"):
            found["structured_matrix"] = case.repaired(_structured_matrix, "predict_proba")
    return found


def _speed(cases: list[Case]) -> Row:
    def seconds(kind: Callable[[], Any]) -> float:
        kind().fit(cases[0].p_cal, cases[0].y_cal)  # imports are not counted
        start = time.process_time()
        for case in cases:
            kind().fit(case.p_cal, case.y_cal)
        return (time.process_time() - start) / len(cases)

    binary, ours = cases[0].kind == "binary", seconds(_blend(cases[0]))
    what = f"Mean fit, {_TITLES[cases[0].kind]}, beside "
    what += "probcal's selector" if binary else "probmetrics' structured matrix scaling"
    if not (binary or find_spec("probmetrics")):
        return what, f"{1000 * ours:.1f} ms; probmetrics is not installed", "", True
    peer = seconds(probcal.CalibratorSelector if binary else _structured_matrix)
    found = f"{1000 * ours:.1f} ms against {1000 * peer:.0f} ms, {peer / ours:.0f}x"
    return what, found, "2x" * binary, not binary or peer >= 2 * ours


def rows() -> Iterator[Row]:
    others = [(case, _live_peers(case)) for case in _other_cases()]
    for kind in _TITLES:
        if (DATA / "arena.npz").exists():
            sets = [cases for _, cases in sorted(_arena(kind).items())]
            every = [result for cases in sets for result in cases]
            yield from _goals("Arena", every)
            # The blends were designed on every other data set, from the first.
            yield from _goals("Its unseen half", [each for cases in sets[1::2] for each in cases])
            yield _speed([case for case, _ in every])
        else:
            yield f"Arena, {_TITLES[kind]}", "skipped: ../shared/data is absent", "", True
        yield from _goals("Other data", [each for each in others if each[0].kind == kind])
