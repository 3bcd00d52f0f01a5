"""False alarms and power of the test of change, by simulation: for docs/time.md."""

import argparse
from dataclasses import dataclass

import numpy as np

from caliblab.data.arrays import Floats, Indices, sigmoid
from caliblab.data.table import table_of_rows
from caliblab.uncertainty.change import Change, change_test


@dataclass(frozen=True)
class World:
    """Rows at `times` distinct times. Any change begins two thirds of the way through."""

    name: str
    rows: int = 12_000
    times: int = 730
    centre: float = -1.0
    score_drift: float = 0.0
    steady_fault: bool = False
    shock: float = 0.0  # in log-odds, shared by the rows of one time
    persistence: float = 0.0
    visits: int = 0  # rows for each patient, who all share one draw of luck
    stay: float = 0.0  # the share of the whole span over which a patient's rows lie
    weights: str = ""
    shift: float = 0.0
    slope: float = 1.0
    gradual: bool = False


def _shocks(world: World, rng: np.random.Generator) -> Floats:
    shocks = rng.standard_normal(world.times)
    for t in range(1, world.times):
        shocks[t] = (
            world.persistence * shocks[t - 1] + (1 - world.persistence**2) ** 0.5 * shocks[t]
        )
    return world.shock * shocks


def trial(world: World, rng: np.random.Generator) -> Change:
    when, luck = rng.random((2, world.rows))
    trait = rng.standard_normal(world.rows)
    patient: Indices | None = None
    if world.visits:
        count = world.rows // world.visits
        patient = rng.choice(count, world.rows, p=rng.dirichlet(np.full(count, 2.0)))
        when = (1 - world.stay) * rng.random(count)[patient] + world.stay * when
        luck, trait = luck[patient], trait[patient]
    time = (when * world.times).astype(np.intp)
    logit = world.centre + 1.3 * trait + world.score_drift * (when - 0.5)
    truth = 0.6 * logit + 0.5 + 0.5 * np.sin(1.5 * logit) if world.steady_fault else logit
    since = 3 * time / world.times - 2
    part = since.clip(0) if world.gradual else since >= 0
    truth = truth + part * (world.shift + (world.slope - 1) * truth) + _shocks(world, rng)[time]
    outcome = luck < sigmoid(truth)
    weight = rng.lognormal(0, 1, world.rows) if world.weights == "uneven" else None
    kept = np.ones(world.rows, dtype=bool)
    if world.weights == "undersampled":
        kept = outcome | (rng.random(world.rows) < 0.1)
        weight = np.where(outcome, 1.0, 10.0)[kept]
    table = table_of_rows(sigmoid(logit[kept]), outcome[kept], weight, importance=True)
    return change_test(table, time[kept].astype(np.float64), patient)


STEADY = (
    World("calibrated"),
    World("400 rows", rows=400),
    World("rare events", centre=-5.5),
    World("5 dates", times=5),
    World("steadily miscalibrated", steady_fault=True),
    World("the same, and the scores drift", rows=30_000, steady_fault=True, score_drift=2),
    World("uneven weights", weights="uneven"),
    World("undersampled negatives", centre=-4, weights="undersampled"),
    World("daily shocks", shock=0.5),
    World("daily shocks, correlation 0.9", shock=0.5, persistence=0.9),
    World("5 yearly shocks, correlation 0.5", times=5, shock=0.3, persistence=0.5),
    World("8 large shocks", rows=30_000, times=8, shock=1),
    World("12 monthly shocks", times=12, shock=0.3),
    World("24 monthly shocks, correlation 0.5", times=24, shock=0.3, persistence=0.5),
    World("60 faint monthly shocks, correlation 0.7", times=60, shock=0.1, persistence=0.7),
    World("10 rows a patient, on one day", visits=10),
    World("10 rows a patient, over 8 months", visits=10, stay=1 / 3),
    World("20 patients, over 8 months", rows=2_000, visits=100, stay=1 / 3),
)
CHANGING = (
    World("shift of 0.2", shift=0.2),
    World("shift of 0.3", shift=0.3),
    World("slope of 0.7", slope=0.7),
    World("drift to a shift of 0.5", shift=0.5, gradual=True),
    World("shift of 0.5, 12 dates", shift=0.5, times=12),
    World("shift of 0.5, 5 dates", shift=0.5, times=5),
    World("shift of 0.5, daily shocks", shift=0.5, shock=0.5),
    World("shift of 0.5, 10 rows a patient", shift=0.5, visits=10, stay=1 / 3),
)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.change", description=__doc__)
    parser.add_argument("--trials", type=int, default=1_000, help="a quarter as many for power")
    trials = parser.parse_args().trials
    rng = np.random.default_rng(14)
    print("| Nothing changes | False alarms, % |\n|---|--:|")
    for world in STEADY:
        alarms = np.mean([trial(world, rng).found for _ in range(trials)])
        print(f"| {world.name} | {100 * alarms:.1f} |", flush=True)
    print("\n| Change | Found, % | Date within the stated range, % |\n|---|--:|--:|")
    for world in CHANGING:
        found = [change for _ in range(trials // 4) if (change := trial(world, rng)).found]
        onset = np.ceil(world.times * 2 / 3)
        dated = np.mean([change.earliest <= onset <= change.latest for change in found])
        print(f"| {world.name} | {400 * len(found) / trials:.0f} | {100 * dated:.0f} |", flush=True)


if __name__ == "__main__":
    main()
