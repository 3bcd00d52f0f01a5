"""Time every feature beside its fastest peer, and print a Markdown table."""

import argparse
import pkgutil
import time
import warnings
from collections import defaultdict
from importlib import import_module

from benchmarks import suites
from benchmarks.harness import SHAPES, best_seconds, sample

SUITES = [module.name for module in pkgutil.iter_modules(suites.__path__)]


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks",
        description=__doc__,
        epilog="example: python -m benchmarks core --rows 16000 --shapes full rounded",
    )
    parser.add_argument("suites", nargs="*", default=SUITES, help=", ".join(SUITES))
    parser.add_argument("--rows", nargs="+", type=int, default=[16_000, 1_000_000])
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=["full", "rounded"])
    parser.add_argument("--seed", type=int, default=int(time.time()))
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    results = defaultdict(list)
    for name in arguments.suites:
        for rows in arguments.rows:
            for shape in arguments.shapes:
                data = sample(rows, shape, arguments.seed)
                for case in import_module(f"benchmarks.suites.{name}").cases(data):
                    ours = best_seconds(case.ours)
                    peers = {peer: best_seconds(job) for peer, job in case.peers.items()}
                    results[case.name].append(ours)
                    against = " ".join(f"{p}={t / ours:.1f}x" for p, t in peers.items())
                    print(f"{case.name} {rows} {shape} {1000 * ours:.3f} ms {against}", flush=True)


if __name__ == "__main__":
    main()
