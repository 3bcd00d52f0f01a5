"""The monitor's false alarms and delays, also beside probcal's: for docs/monitor.md."""

import argparse
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count, islice
from typing import Any

import numpy as np
from probcal.monitor import CalibrationMonitor

from caliblab.data.arrays import Floats, Indices, sigmoid
from caliblab.monitor import Monitor

Batch = dict[str, Any]  # the arguments of `Monitor.update`
_CLUSTERS = "none", "day", "days", "copies", "patients", "panel"
_WEIGHTS = "none", "uneven", "undersampled"
_CHANGES = {"shift of 0.3": (0.3, 1.0), "shift of −0.3": (-0.3, 1.0), "slope of 0.7": (0.0, 0.7)}
_LONGEST_DELAY = 60
_STABLE = 30  # batches before the odds halve, and in a run of a sound model
_HALVED = -float(np.log(2))


@dataclass(frozen=True)
class World:
    """Scores are normal in log-odds. `shock` is the standard deviation of a batch's own shift."""

    rows: int = 2_000
    mean: float = -1.5
    shock: float = 0.0
    slope_shock: float = 0.0
    clusters: str = "none"
    weights: str = "none"


_WORLDS = {
    "no shocks": World(),
    "shocks of 0.1": World(shock=0.1),
    "shocks of 0.2": World(shock=0.2),
    "shocks of 0.3": World(shock=0.3),
    "shocks of 0.15, 50,000 rows": World(rows=50_000, shock=0.15),
    "shocks of 0.2, and of 0.05 in slope": World(shock=0.2, slope_shock=0.05),
    "shocks of 0.1, the day is the cluster": World(shock=0.1, clusters="day"),
    "shocks of 0.2, the day is the cluster": World(shock=0.2, clusters="day"),
    "seven days a batch, each a cluster with a shock of 0.2": World(shock=0.2, clusters="days"),
    "a churn panel whose rows stop at churn": World(clusters="panel"),
    "each row ten times, 2% events": World(mean=-4.5, clusters="copies"),
    "ten rows a patient": World(clusters="patients"),
    "uneven weights": World(weights="uneven"),
    "one negative in ten, weighted": World(weights="undersampled"),
}


def random_world(seed: int) -> World:
    rng = np.random.default_rng([seed, 1])
    shock = rng.uniform(0, 0.3) if rng.random() < 0.7 else 0.0
    clusters, weights = str(rng.choice(_CLUSTERS)), str(rng.choice(_WEIGHTS))
    rows = 10 * round(10 ** rng.uniform(1.5, 3))
    return World(rows, rng.uniform(-3.5, 0), shock, rng.uniform(0, shock / 3), clusters, weights)


def _batch(rng: np.random.Generator, world: World, shift: float, slope: float) -> Batch:
    rows, kind = world.rows, world.clusters
    tens: Indices = np.arange(rows) // 10
    cluster = {"none": None, "day": 0 * tens, "days": tens % 7}.get(kind, tens)
    logit, luck = rng.normal(world.mean, 1.2, rows), rng.random(rows)
    if kind in ("copies", "panel"):
        logit = logit[10 * tens]
    if kind in ("copies", "patients"):  # each row's luck stays uniform, so the model stays sound
        shared = rng.random(rows) < (1 if kind == "copies" else 0.7)
        luck = np.where(shared, luck[10 * tens], luck)
    shock: Floats | float = 0.0
    if world.shock:
        shock = rng.normal(0, world.shock, 7)[tens % 7 if kind == "days" else 0]
    tilt = rng.normal(0, world.slope_shock) if world.slope_shock else 0.0
    y = luck < sigmoid(shift + slope * logit + shock + tilt * (logit - world.mean))

    kept, weight = np.ones(rows, dtype=bool), None
    if kind == "panel":
        kept = (y.reshape(-1, 10).cumsum(axis=1).ravel() - y) == 0
    if world.weights == "uneven":
        weight = rng.lognormal(0, 1, rows)
    if world.weights == "undersampled":
        kept, weight = kept & (y | (rng.random(rows) < 0.1)), np.where(y, 1.0, 10.0)
    columns = {"y_true": y, "y_prob": sigmoid(logit), "cluster": cluster, "sample_weight": weight}
    return {name: column[kept] for name, column in columns.items() if column is not None}


def batches(seed: int, world: World, stable: int, shift: float, slope: float) -> Iterator[Batch]:
    rng = np.random.default_rng([seed, world.rows, stable])
    for period in count():
        yield _batch(rng, world, 0, 1) if period < stable else _batch(rng, world, shift, slope)


def first_alarm(stream: Iterator[Batch], periods: int, peer: bool = False) -> float:
    """The number of the batch that sets the monitor off, or infinity."""
    monitor = CalibrationMonitor() if peer else Monitor()
    for number, batch in enumerate(islice(stream, periods), 1):
        if monitor.update(batch.pop("y_true"), batch.pop("y_prob"), **batch).alarm:
            return number
    return np.inf


def delays(
    worlds: list[World], stable: int, shift: float, slope: float, peer: bool = False
) -> Floats:
    """In batches since the change, with one run for each world. A false alarm is 0 or less."""
    streams = (batches(seed, world, stable, shift, slope) for seed, world in enumerate(worlds))
    return np.array([first_alarm(each, stable + _LONGEST_DELAY, peer) - stable for each in streams])


def _row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def beside_probcal(trials: int) -> None:
    """Goal: at most 0.6 of probcal's median delay."""
    _row("Change", "Rows a batch", "Stable batches", "caliblab", "probcal", "Ratio")
    print("|---|--:|--:|--:|--:|--:|")
    for rows, stable in ((500, 24), (2_000, 24), (500, 60)):
        for name, change in _CHANGES.items():
            runs = (delays([World(rows)] * trials, stable, *change, peer) for peer in (False, True))
            ours, theirs = (np.median(each[each > 0]) for each in runs)
            _row(name, f"{rows:,}", stable, f"{ours:g}", f"{theirs:g}", f"{ours / theirs:.2f}")


def _report(worlds: dict[str, list[World]]) -> None:
    """Goals: at most 5% false alarms, and a delay of at most five where the day is the cluster."""
    _row("World", "False alarms", "Median delay", "Found within 5", "Found within 60")
    print("|---|--:|--:|--:|--:|")
    for name, runs in worlds.items():
        each = delays(runs, _STABLE, _HALVED, 1)
        late = each[each > 0]
        found = (f"{np.mean(late <= limit):.0%}" for limit in (5, _LONGEST_DELAY))
        _row(name, f"{np.mean(each <= 0):.1%}", f"{np.median(late):g}", *found)


def named_worlds(trials: int) -> None:
    _report({name: [world] * trials for name, world in _WORLDS.items()})


def mixtures(trials: int) -> None:
    _report({"random mixtures": [*map(random_world, range(trials))]})


def long_runs(trials: int) -> None:
    for world in (World(200), World(shock=0.2)):
        runs = [first_alarm(batches(seed, world, 0, 0, 1), 200) for seed in range(trials)]
        found = f"{np.isfinite(runs).mean():.1%} of {trials} runs of 200 batches"
        print(f"False alarms with {world.rows:,} rows and shocks of {world.shock:g}: {found}")


def main() -> None:
    parts = {
        "probcal": (beside_probcal, 40),
        "worlds": (named_worlds, 60),
        "mixtures": (mixtures, 500),
        "long": (long_runs, 100),
    }
    parser = argparse.ArgumentParser(prog="python -m benchmarks.monitor", description=__doc__)
    parser.add_argument("part", nargs="?", choices=parts, help="by default, all of them")
    parser.add_argument("--trials", type=int, help="runs for each figure")
    arguments = parser.parse_args()
    for name, (run, trials) in parts.items():
        if arguments.part in (None, name):
            run(arguments.trials or trials)
            print()


if __name__ == "__main__":
    main()
