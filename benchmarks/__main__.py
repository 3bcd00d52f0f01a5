"""Time every feature beside its fastest peer, and print the full tables."""

import argparse
import pkgutil
import sys
import time
import warnings
from collections.abc import Iterator
from importlib import import_module

from benchmarks import suites
from benchmarks.harness import SHAPES, best_seconds, sample
from benchmarks.tables import Timing, goal_table, suite_table

SUITES = [module.name for module in pkgutil.iter_modules(suites.__path__)]
# These have no input of their own size and shape, and give rows of measured goals.
STUDIES = ["page", "memory", "large", "warehouse", "arena", "classifier"]
# Every shape runs where it is cheap, and fewer where a peer takes seconds.
GRID = {1_000: SHAPES[:1], 100_000: SHAPES, 1_000_000: SHAPES[:2], 10_000_000: SHAPES[:1]}


def timings(suite: str, grid: dict[int, tuple[str, ...]], seed: int) -> Iterator[Timing]:
    for rows, shapes in grid.items():
        for shape in shapes:
            for case in import_module(f"benchmarks.suites.{suite}").cases(
                sample(rows, shape, seed)
            ):
                ours = best_seconds(case.ours)
                peers = {peer: best_seconds(job) for peer, job in case.peers.items()}
                ratios = " ".join(
                    f"{peer} {seconds / ours:.1f}x" for peer, seconds in peers.items()
                )
                print(
                    f"{case.name} | {rows} {shape} | {1000 * ours:.2f} ms | {ratios}",
                    file=sys.stderr,
                )
                yield Timing(case.name, rows, shape, ours, peers, case.goal)


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks",
        description=__doc__,
        epilog="example: python -m benchmarks core --rows 100000 --shapes full rounded",
    )
    everything = SUITES + STUDIES
    parser.add_argument("suites", nargs="*", default=everything, help=", ".join(everything))
    parser.add_argument("--rows", nargs="+", type=int, default=list(GRID))
    parser.add_argument("--shapes", nargs="+", choices=SHAPES)
    parser.add_argument("--seed", type=int, default=int(time.time()), help="default: a fresh one")
    arguments = parser.parse_args()
    if unknown := set(arguments.suites) - set(everything):
        parser.error(f"there is no suite called {min(unknown)!r}")
    grid = {rows: arguments.shapes or GRID.get(rows, SHAPES[:2]) for rows in arguments.rows}
    warnings.simplefilter("ignore")
    for name in arguments.suites:
        if name in STUDIES:
            table = goal_table(import_module(f"benchmarks.{name}").rows())
        else:
            table = suite_table(list(timings(name, grid, arguments.seed)))
        print(f"### {name.capitalize()}\n\n{table}\n", flush=True)


if __name__ == "__main__":
    main()
