"""Simulated Gaussian mixtures, from well separated to heavily overlapping."""

import math

import numpy as np
import pandas as pd
from scipy.special import ndtri
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline

from caliblab.data.arrays import Floats
from caliblab.data.predictions import Source
from caliblab.training.dataset import Dataset
from caliblab.training.models import SEED, Models, shared_models

# A mixture is the positives' components, each a share, a mean and a standard deviation. The
# negatives mirror them around 0.
Mixture = tuple[tuple[float, float, float], ...]

_GUESSED = 0.4
# Pairs of guessed rows are ranked by chance, and all other pairs correctly.
_PAIR_AUC = 1 - _GUESSED**2 / 2
MIXTURES: dict[str, Mixture] = {
    "Well separated": ((1, 2.0, 1),),
    "Slight overlap": ((1, 1.4, 1),),
    "Evenly unsure": ((1, float(ndtri(_PAIR_AUC)) / math.sqrt(2), 1),),
    "Sure or guessing": ((1 - _GUESSED, 6.0, 1), (_GUESSED, 0.0, 0.1)),
    "Wide overlap": ((1, 0.5, 1),),
    "Heavy overlap": ((1, 0.2, 1),),
}
SOURCE = Source(
    title="Gaussian mixtures",
    notes=(
        "Each model is a logistic regression on one simulated feature; half the rows are positive.",
        f"“Evenly unsure” and “Sure or guessing” both have an AUC of {_PAIR_AUC:.2f}. The second "
        f"is sure of most rows, and knows nothing about the other {_GUESSED:.0%}.",
    ),
    credit="Simulated by caliblab.",
    default_model="Sure or guessing",
)


def _quantiles(mixture: Mixture, rows: int) -> Floats:
    """Evenly spaced quantiles in place of draws, so that a sample has its population's AUC."""
    parts = []
    for share, mean, deviation in mixture:
        size = round(share * rows)
        parts.append(mean + deviation * ndtri((np.arange(size) + 0.5) / size))
    return np.concatenate(parts)


def _simulate(rows_per_class: int, rng: "np.random.Generator") -> Dataset:
    columns = {}
    for name, mixture in MIXTURES.items():
        values = _quantiles(mixture, rows_per_class)
        columns[name] = np.concatenate([rng.permutation(values), -rng.permutation(values)])
    outcome = np.arange(2 * rows_per_class) < rows_per_class
    return Dataset(pd.DataFrame(columns), outcome, SOURCE, {"mixtures": MIXTURES})


def simulate_mixtures() -> tuple[Dataset, Dataset]:
    """Rows to develop on and rows to test on, with one feature for each mixture."""
    rng = np.random.default_rng(SEED)
    return _simulate(4000, rng), _simulate(2000, rng)


def mixture_models() -> Models:
    """One model for each mixture, which sees that feature alone."""
    model = shared_models()["Logistic regression"]
    return {
        name: make_pipeline(make_column_transformer(("passthrough", [name])), model)
        for name in MIXTURES
    }
