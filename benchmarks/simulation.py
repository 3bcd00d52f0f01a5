"""Check false alarms and coverage by simulation, as docs/uncertainty.md summarises them."""

import argparse
import math
from bisect import bisect_left
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from benchmarks import simulation_checks as checks
from benchmarks.simulation_worlds import WORLDS, World

ROWS = (100, 1_000, 10_000, 100_000)


class Experiment(NamedTuple):
    """`trials` has one entry for each of `ROWS`."""

    prepare: Callable[[World], checks.Check]
    trials: tuple[int, ...]


EXPERIMENTS = {
    "alarms": Experiment(checks.alarms, (2_000, 2_000, 2_000, 1_000)),
    "bands": Experiment(checks.bands, (100, 100, 100, 100)),
    "scores": Experiment(checks.one_model, (1_000, 1_000, 600, 200)),
    "pairs": Experiment(checks.two_models, (1_000, 1_000, 400, 0)),
    "repairs": Experiment(checks.repairs, (300, 300, 150, 0)),
    "verdicts": Experiment(checks.verdicts, (200, 200, 100, 40)),
    "groups": Experiment(checks.groups, (0, 0, 200, 100)),
}


def run(check: checks.Check, world: World, rows: int, trials: int) -> dict[str, float]:
    """Each column's mean in percent; NaN where most draws had too few events to show it."""
    rng = np.random.default_rng([WORLDS.index(world), rows])
    found: dict[str, list[float]] = {}
    for seed in range(trials):
        for name, hit in check(world.draw(rows, rng), seed).items():
            found.setdefault(name, []).extend([] if math.isnan(hit) else [hit])
    return {
        name: 100 * sum(hits) / len(hits) if len(hits) >= trials / 2 else math.nan
        for name, hits in found.items()
    }


def report(name: str, worlds: list[World], sizes: list[int], effort: float) -> None:
    prepare, trials = EXPERIMENTS[name]
    print(f"\n{name}\n")
    headed = False
    for world in worlds:
        check = prepare(world)
        for rows in sizes:
            count = trials[min(bisect_left(ROWS, rows), len(ROWS) - 1)]
            found = run(check, world, rows, math.ceil(count * effort))
            if found and not headed:
                headed = True
                print("| World | Rows |", " | ".join(found), "|")
                print("|---|--:|" + "--:|" * len(found))
            if not all(map(math.isnan, found.values())):
                cells = ("–" if math.isnan(value) else f"{value:.1f}" for value in found.values())
                print(f"| {world.name} | {rows:,} |", " | ".join(cells), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.simulation", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=EXPERIMENTS, default=list(EXPERIMENTS))
    parser.add_argument("--effort", type=float, default=1.0, help="multiplies the trials")
    parser.add_argument("--rows", nargs="+", type=int, default=ROWS)
    names = [world.name for world in WORLDS]
    parser.add_argument("--worlds", nargs="+", choices=names, default=names)
    options = parser.parse_args()
    for name in options.only:
        worlds = [world for world in WORLDS if world.name in options.worlds]
        report(name, worlds, options.rows, options.effort)


if __name__ == "__main__":
    main()
