"""How often the gate, the headline and the saved repair mislead, world by world.

The goals: a sound model fails, or is said to have a fault, at most 5% of the time; a broken one
never passes; a saved repair raises fresh log loss by over 1.5% in at most 5% of draws; and in 90% a
lasting fault is repaired, which here means that over half of the excess log loss goes.
"""

import argparse
from collections.abc import Callable
from functools import partial

import numpy as np

import caliblab as cl
from benchmarks.trust_worlds import NAMED, Rng, World, mixed
from caliblab.analysis.models import Analysis
from caliblab.api import Report
from caliblab.data.arrays import Floats
from caliblab.gate import check_of
from caliblab.io.arrays import array_predictions

HARM = 0.015
COLUMNS = "Fails", "Alleges a fault", "Asks", "Saves a repair", "Harms", "Repairs"


def _log_loss(rate: Floats, probability: Floats) -> float:
    return float(-np.mean(rate * np.log(probability) + (1 - rate) * np.log1p(-probability)))


def outcomes(world: World, rng: Rng) -> list[bool]:
    """What happened in one draw, in the order of `COLUMNS`."""
    draw = world.draw(rng)
    predictions = array_predictions(draw.y_true, draw.y_prob, **draw.options)
    report = Report(Analysis(predictions), cl.Settings())
    gate = check_of(report, {})
    alleges = any("iscalibrated" in each.reason.partition(".")[0] for each in gate.conditions)
    raw, best = (_log_loss(draw.fresh_rate, each) for each in (draw.fresh, draw.fresh_rate))
    saves, loss = not report.verdict.objection, raw
    if saves:
        loss = _log_loss(draw.fresh_rate, report.calibrator().predict(draw.fresh))
    asks = report.verdict.question is not None
    return [not gate, alleges, asks, saves, loss > (1 + HARM) * raw, loss < (raw + best) / 2]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=100, help="of each named world")
    parser.add_argument("--seed", type=int, default=2027)
    parser.add_argument("--only", default="", help="the worlds whose name holds this")
    arguments = parser.parse_args()
    worlds: dict[str, tuple[Callable[[Rng], World], int]] = {
        name: (partial(lambda world, _: world, world), arguments.draws)
        for name, world in NAMED.items()
    }
    for kind in "sound", "broken", "lasting":
        worlds[f"mixed, {kind}"] = partial(mixed, kind), 4 * arguments.draws
    print("| World | Kind | Draws |", " | ".join(f"{name}, %" for name in COLUMNS), "|")
    print("|---|---|" + "--:|" * (1 + len(COLUMNS)))
    for index, (name, (make, draws)) in enumerate(worlds.items()):
        if arguments.only in name:
            rng = np.random.default_rng([arguments.seed, index])
            shares = np.mean([outcomes(world := make(rng), rng) for _ in range(draws)], axis=0)
            cells = [f"{100 * share:.3g}" for share in shares]
            if world.kind != "lasting":
                cells[-1] = ""
            print("|", " | ".join([name, world.kind, str(draws), *cells]), "|", flush=True)


if __name__ == "__main__":
    main()
