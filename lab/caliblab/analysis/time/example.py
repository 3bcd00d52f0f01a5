"""Generated predictions of a model that goes stale."""

import numpy as np

from caliblab.data.arrays import sigmoid
from caliblab.data.predictions import Column, Predictions, Source, Unlabelled

_ROWS, _DAYS, _FIRST_DAY = 30_000, 912, np.datetime64("2023-01-01")
_DRIFT_BEGINS = 486  # on 1 May 2024
_NOTE = (
    "These loans are simulated. From May 2024 borrowers grow riskier than the model knows. "
    "Outcomes take a month or two to arrive."
)


def drift_example() -> Predictions:
    rng = np.random.default_rng(0)
    day = np.sort(rng.integers(0, _DAYS, _ROWS))
    drift = ((day - _DRIFT_BEGINS) / 300).clip(0)
    logit = rng.normal(-1.9 + 0.2 * drift, 1.2)
    outcome = rng.random(_ROWS) < sigmoid((1 - 0.25 * drift) * logit + 0.25 * drift)
    delay = np.where(outcome, rng.integers(30, 50, _ROWS), rng.integers(40, 60, _ROWS))
    known = day + delay < _DAYS
    score, time = sigmoid(logit).round(4), (_FIRST_DAY + day).astype("M8[s]")
    return Predictions(
        scores={"Loan model": score[known]},
        outcome=outcome[known],
        columns={"time": Column("date", time[known])},
        unlabelled=Unlabelled(
            scores={"Loan model": score[~known]}, columns={"time": Column("date", time[~known])}
        ),
        source=Source("A generated example with drift", (_NOTE,)),
    )
