"""How often the calibration test finds eight shapes of fault, beside three classical tests."""

import argparse
from collections.abc import Callable

import numpy as np
from scipy import stats
from scipy.special import expit, logit, xlogy

from caliblab.data.arrays import Bools, Floats
from caliblab.metrics.line import calibration_line
from caliblab.uncertainty.omnibus import calibration_test
from caliblab.uncertainty.spiegelhalter import spiegelhalter

LEVEL = 0.05

# The mean and spread of the true log-odds x, and the model's log-odds as a function of x.
# Each fault is as large as the best classical test finds about nine times in ten, on 1,000 rows.
Shape = tuple[float, float, Callable[[Floats], Floats]]
SHAPES: dict[str, Shape] = {
    "too extreme": (-1.0, 1.5, lambda x: 1.25 * x),
    "timid": (-1.0, 1.5, lambda x: 0.75 * x),
    "sharp": (-1.0, 6.0, lambda x: 1.32 * x),
    "shifted": (-1.0, 1.5, lambda x: x + 0.28),
    "wavy": (-1.0, 1.5, lambda x: x + 0.55 * np.sin(2 * x)),
    "bent": (-1.0, 1.5, lambda x: x + 0.25 * ((x + 0.5) ** 2 - 1.5)),
    "rare": (-5.0, 1.5, lambda x: x + 0.73),
    "capped": (-1.0, 1.5, lambda x: np.minimum(x, logit(0.57))),
}


def cox(y: Bools, p: Floats) -> float:
    """The likelihood ratio test of slope 1 and intercept 0."""
    line = calibration_line(y, p)
    fitted = expit(line.slope * logit(p) + line.intercept)
    gain = xlogy(y, fitted / p) + xlogy(~y, (1 - fitted) / (1 - p))
    return float(stats.chi2.sf(2 * gain.sum(), 2))


def hosmer_lemeshow(y: Bools, p: Floats) -> float:
    """On tenths of the rows, with ten degrees of freedom, since nothing was fitted to them."""
    tenth = np.argsort(np.argsort(p)) * 10 // len(p)
    rows, seen, expected = (np.bincount(tenth, column) for column in (None, y, p))
    statistic = ((seen - expected) ** 2 / (expected * (1 - expected / rows))).sum()
    return float(stats.chi2.sf(statistic, 10))


TESTS: dict[str, Callable[[Bools, Floats], float]] = {
    "caliblab": lambda y, p: calibration_test(y, p).p_value,
    "Cox": cox,
    "Spiegelhalter": lambda y, p: spiegelhalter(y, p).p_value,
    "Hosmer-Lemeshow": hosmer_lemeshow,
}


def power(shape: Shape, rows: int, draws: int, rng: np.random.Generator) -> Floats:
    """The percentage of draws in which each test finds the fault."""
    centre, spread, model = shape
    found = np.zeros(len(TESTS))
    for _ in range(draws):
        truth = rng.normal(centre, spread, rows)
        y, p = rng.random(rows) < expit(truth), expit(model(truth).clip(-30, 30))
        found += [test(y, p) <= LEVEL for test in TESTS.values()]
    return 100 * found / draws


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.power", description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000)
    parser.add_argument("--draws", type=int, default=1_000)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    rng = np.random.default_rng(options.seed)
    found = {name: power(shape, options.rows, options.draws, rng) for name, shape in SHAPES.items()}
    found["mean"] = np.mean(list(found.values()), axis=0)
    print("| Fault |", " | ".join(TESTS), "|\n|---|" + "--:|" * len(TESTS))
    for name, row in found.items():
        print(f"| {name} |", " | ".join(f"{value:.0f}" for value in row), "|")


if __name__ == "__main__":
    main()
