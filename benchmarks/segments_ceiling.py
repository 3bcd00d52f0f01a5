"""How often any search could notice a planted segment: `python -m benchmarks.segments_ceiling`.

An oracle is given a list of faults, from which the planted one is drawn. Its likelihood ratio is
the most powerful test (Neyman and Pearson, 1933). A real search knows less, so at 5% false alarms
it cannot alarm more often. A longer list tells the oracle less, and gives a tighter bound.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy.special import logit, logsumexp

from benchmarks import segments_worlds as worlds
from benchmarks.segments_worlds import Rng, World

WORLDS: dict[str, Callable[[Rng], World]] = {
    "3,000 rows, 10 features": worlds.calibrated,
    "100 features": partial(worlds.calibrated, count=100),
    "1% events": worlds.NO_FAULT["1% events"],
}
_FAULTS, _RUNS = 40_000, 2000


def _power(rng: Rng, faults: Any, sound: Any) -> float:
    """Each row of `faults`, and of the `sound` cases that must pass, holds every row's chance."""

    def log_likelihood(outcomes: Any, cases: Any) -> Any:
        return logsumexp(outcomes @ logit(cases).T + np.log1p(-cases).sum(axis=1), axis=1)

    def log_ratios(cases: Any) -> Any:
        chances = cases[rng.integers(len(cases), size=_RUNS)]
        outcomes = (rng.random(chances.shape) < chances).astype(np.float32)
        return log_likelihood(outcomes, faults) - log_likelihood(outcomes, sound)

    return float(np.mean(log_ratios(faults) > np.quantile(log_ratios(sound), 0.95)))


def main() -> None:
    rng = np.random.default_rng(1)
    print("| World | A right model must pass | A shift of all rows must pass |\n|---|--:|--:|")
    for name, make in WORLDS.items():
        world = make(rng)
        faults = np.array([worlds.planted(rng, world, 6)[2] for _ in range(_FAULTS)], np.float32)
        shifted = np.array([worlds.shifted_to(world.p, each.sum()) for each in faults[:_RUNS]])
        powers = (f"{_power(rng, faults, sound):.0%}" for sound in (world.p[None], shifted))
        print(f"| {name} | {' | '.join(powers)} |", flush=True)


if __name__ == "__main__":
    main()
