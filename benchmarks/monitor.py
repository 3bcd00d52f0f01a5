"""The monitor's false alarms, and its delay beside probcal's: for docs/time.md."""

import argparse
from collections.abc import Callable, Iterator
from itertools import count, islice

import numpy as np
from probcal.monitor import CalibrationMonitor

from caliblab.data.arrays import Bools, Floats, sigmoid
from caliblab.monitor import Monitor

Batches = Iterator[tuple[Bools, Floats]]
_MONITORS: dict[str, Callable[[], Monitor | CalibrationMonitor]] = {
    "caliblab": Monitor,
    "probcal": CalibrationMonitor,
}
_CHANGES = {"shift of 0.3": (0.3, 1.0), "shift of −0.3": (-0.3, 1.0), "slope of 0.7": (0.0, 0.7)}
_LONGEST_DELAY = 60


def batches(seed: int, rows: int, stable: int, shift: float, slope: float) -> Batches:
    rng = np.random.default_rng([seed, rows, stable])
    for period in count():
        logit = rng.normal(-1.5, 1.2, rows)
        truth = logit if period < stable else shift + slope * logit
        yield rng.random(rows) < sigmoid(truth), sigmoid(logit)


def first_alarm(name: str, stream: Batches, periods: int) -> float:
    """The number of the batch that sets the monitor off, or infinity."""
    monitor = _MONITORS[name]()
    alarms = (monitor.update(y, p).alarm for y, p in islice(stream, periods))
    return next((number for number, alarm in enumerate(alarms, 1) if alarm), np.inf)


def median_delay(name: str, trials: int, rows: int, stable: int, change: str) -> float:
    """In periods since the change, over the runs that raised no alarm before it."""
    streams = (batches(seed, rows, stable, *_CHANGES[change]) for seed in range(trials))
    delays = np.array([first_alarm(name, each, stable + _LONGEST_DELAY) for each in streams])
    return float(np.median(delays[delays > stable])) - stable


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.monitor", description=__doc__)
    parser.add_argument("--trials", type=int, default=40, help="ten times as many for false alarms")
    trials = parser.parse_args().trials
    print("| Change | Rows a period | Stable periods | caliblab | probcal | Ratio |")
    print("|---|--:|--:|--:|--:|--:|")
    for rows, stable in ((500, 24), (2_000, 24), (500, 60)):
        for change in _CHANGES:
            ours, theirs = (median_delay(name, trials, rows, stable, change) for name in _MONITORS)
            cells = change, f"{rows:,}", stable, f"{ours:g}", f"{theirs:g}", f"{ours / theirs:.2f}"
            print("|", " | ".join(map(str, cells)), "|", flush=True)
    runs = [first_alarm("caliblab", batches(s, 200, 0, 0, 1), 200) for s in range(10 * trials)]
    print(f"\nFalse alarms in {len(runs)} runs of 200 periods: {np.isfinite(runs).mean():.1%}")


if __name__ == "__main__":
    main()
