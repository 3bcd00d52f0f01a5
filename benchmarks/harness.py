"""Fresh inputs, and the timing of one function beside its peers."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np

from caliblab.data.arrays import Floats, Indices, sigmoid

Job = Callable[[], object]
SHAPES = ("full", "rounded", "rare", "masses", "sorted", "reversed")


@dataclass(frozen=True)
class Sample:
    shape: str
    y: Indices
    p: Floats


@dataclass(frozen=True)
class Case:
    """One job done by caliblab and by its peers; `goal` is the speed ratio aimed for."""

    name: str
    ours: Job
    peers: Mapping[str, Job] = field(default_factory=dict)
    goal: float = 2.0


def sample(rows: int, shape: str, seed: int) -> Sample:
    """An overconfident model's scores, in one of the shapes that real ones take."""
    rng = np.random.default_rng(seed)
    logit = rng.normal(-5.5 if shape == "rare" else -1.0, 1.5, rows)
    y, p = (rng.random(rows) < sigmoid(logit)).astype(np.intp), sigmoid(1.4 * logit + 0.2)
    if shape == "rounded":
        p = p.round(4)
    if shape == "masses":
        p = np.where(p < 0.1, 0.0, np.where(p > 0.8, 1.0, p))
    if shape in ("sorted", "reversed"):
        order = np.argsort(p if shape == "sorted" else -p)
        y, p = y[order], p[order]
    return Sample(shape, y, p)


def best_seconds(job: Job, budget: float = 0.15) -> float:
    """The fastest of the runs that fit the budget; a job under a second runs at least twice."""
    times: list[float] = []
    while sum(times) < budget or (len(times) == 1 and times[0] < 1):
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)
