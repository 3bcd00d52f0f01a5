"""Many labels: `python -m benchmarks.guarantees_labels PART`. The goals:

alarms  The verdict alleges a fault of a sound model in at most 5% of draws, though a row's labels
        are related and many are rare.
large   The verdict on 1,000 labels by 50,000 rows, and their repair, take seconds and under 2 GB.
"""

import argparse
import resource
import time
from statistics import NormalDist

import numpy as np

from caliblab.analysis.labels import label_calibrator, labels_of
from caliblab.analysis.models import Analysis
from caliblab.data.arrays import sigmoid
from caliblab.io.arrays import array_predictions

# Rows, labels, and the mean log-odds of the rarest and the commonest.
WORLDS = (300, 3, -4, -1), (2000, 5, -3, 0), (1000, 40, -7, -2), (500, 100, -6, -5)


def alarms(rng: np.random.Generator, draws: int = 150) -> None:
    """Outcomes share a normal factor, so they are related but still calibrated."""
    cdf = np.vectorize(NormalDist().cdf)
    for rows, labels, rarest, commonest in WORLDS:
        alleged = 0
        for _ in range(draws):
            p = sigmoid(rng.normal(np.linspace(rarest, commonest, labels), 1.2, (rows, labels)))
            chance = cdf(0.6 * rng.normal(size=(rows, 1)) + 0.8 * rng.normal(size=p.shape))
            found = labels_of(Analysis(array_predictions(chance < p, p, multilabel=True)))
            alleged += "miscalibrated" in found.verdict.status
        print(f"{rows:,} rows by {labels} labels: {alleged} false alarms in {draws}", flush=True)


def large(rng: np.random.Generator, rows: int = 50_000, labels: int = 1000) -> None:
    p, y = np.empty((rows, labels)), np.empty((rows, labels), bool)
    for at, level in enumerate(np.linspace(-9, -1, labels)):
        logit = rng.normal(level, 1.5, rows)
        p[:, at], y[:, at] = sigmoid(1.2 * logit), rng.random(rows) < sigmoid(logit)
    start = time.process_time()
    analysis = Analysis(array_predictions(y, p, multilabel=True))
    print(labels_of(analysis).verdict)
    judged = time.process_time()
    label_calibrator(analysis)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(f"Verdict: {judged - start:.1f} s. Repair: {time.process_time() - judged:.1f} s more.")
    print(f"Peak memory, with the input: {peak:.2f} GB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=("alarms", "large"))
    parser.add_argument("--seed", type=int, default=2027)
    arguments = parser.parse_args()
    run = alarms if arguments.part == "alarms" else large
    run(np.random.default_rng(arguments.seed))


if __name__ == "__main__":
    main()
