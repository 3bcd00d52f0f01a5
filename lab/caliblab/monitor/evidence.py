"""Evidence against calibration that may be looked at after every batch.

Each *fault* is a shift and a tilt of the log-odds. The likelihood ratio of a fault that began at
some batch has mean 1 if the model is calibrated, and so has a mixture over faults and batches
(Shiryaev and Roberts' statistic, with a prior on the start). By Ville's inequality the chance that
it ever reaches 20 is then at most 1 in 20.
"""

import math
from dataclasses import dataclass

import numpy as np

from caliblab.data.arrays import Floats, Indices, dot
from caliblab.data.table import ScoreTable
from caliblab.uncertainty.change import bounded_logits


def _either_way(*sizes: float) -> tuple[Floats, Floats]:
    """0 and each size with both signs, and their prior: a third for 0 and for each sign."""
    values = np.array([0.0, *sizes, *np.negative(sizes)])
    return values, np.where(values == 0, 1, 1 / len(sizes)) / 3


# Saved states hold a number for each fault, so these belong to the version of the format.
_SHIFTS, _SHIFT_PRIOR = _either_way(0.1, 0.2, 0.4, 0.8, 1.6)
_TILTS, _TILT_PRIOR = _either_way(0.15, 0.3, 0.6)
# The first pair, (0, 0), is no fault.
SHIFT, TILT = (grid.ravel()[1:] for grid in np.meshgrid(_SHIFTS, _TILTS))
_PRIOR = np.outer(_TILT_PRIOR, _SHIFT_PRIOR).ravel()[1:]
_LOG_PRIOR = np.log(_PRIOR / _PRIOR.sum())
_MEDIAN_START = 24


def _prior_after(batches: int) -> float:
    """The prior chance that a fault begins after this many batches."""
    return _MEDIAN_START / (_MEDIAN_START + batches)


def log_likelihood_ratios(table: ScoreTable, cluster: Indices | None) -> Floats:
    """For each fault, the log of a factor whose mean is 1 if the batch is calibrated.

    A cluster counts as the mean of its rows' ratios, which holds however they depend on each
    other. Under importance weights, a row stakes its share of the heaviest row's weight.
    """
    logit, score = bounded_logits(table), table.score
    information = table.total * (score * (1 - score) + 1e-12)
    # Tilting about the centre moves no events overall, which keeps the two kinds of fault apart.
    lever = logit - dot(information, logit) / float(information.sum())
    residual = table.positive - table.total * score
    if cluster is not None:
        stake = np.maximum(
            np.bincount(cluster, table.total), table.total.max() if table.squares else 1
        )
        residual = residual / stake[cluster]
    elif table.squares:
        residual = residual / table.total.max()
    ratios = []
    for shift, tilt in zip(SHIFT, TILT, strict=True):
        log_odds_ratio = shift + tilt * lever
        rise = np.expm1(log_odds_ratio)
        if cluster is None and not table.squares:
            ratios.append(
                dot(table.positive, log_odds_ratio) - dot(table.total, np.log1p(score * rise))
            )
            continue
        # A row's likelihood ratio is 1 + gain, for y − p in place of its weighted residual.
        gain = residual * rise / (1 + score * rise)
        ratios.append(
            float(np.log1p(gain if cluster is None else np.bincount(cluster, gain)).sum())
        )
    return np.array(ratios)


@dataclass(frozen=True, eq=False)
class Evidence:
    """For each fault, the log of its ratio times the prior of its start.

    That is `summed` over all starts so far; `best` is the largest term, and `start` its batch.
    """

    summed: Floats
    best: Floats
    start: Floats

    @classmethod
    def none(cls) -> "Evidence":
        return cls(np.full(len(SHIFT), -np.inf), np.full(len(SHIFT), -np.inf), np.zeros(len(SHIFT)))

    def after(self, batch: int, ratios: Floats) -> "Evidence":
        """With one more batch, counted from 0."""
        fresh = math.log(_prior_after(batch) - _prior_after(batch + 1))
        return Evidence(
            np.logaddexp(self.summed, fresh) + ratios,
            np.maximum(self.best, fresh) + ratios,
            np.where(fresh > self.best, batch, self.start),
        )

    def e_value(self, batches: int) -> float:
        """The mixture. A fault that has yet to begin has a ratio of 1."""
        begun = float(np.logaddexp.reduce(self.summed + _LOG_PRIOR))
        return math.exp(min(begun, 700)) + _prior_after(batches)

    def likeliest_start(self) -> int:
        return int(self.start[(self.best + _LOG_PRIOR).argmax()])

    def chances(self) -> dict[str, float]:
        """How likely it is that the probabilities have each tendency, given that they have one."""
        log_posterior = self.summed + _LOG_PRIOR
        posterior = np.exp(log_posterior - np.logaddexp.reduce(log_posterior))
        faults = {
            "too low": SHIFT > 0,
            "too high": SHIFT < 0,
            "too extreme": TILT < 0,
            "too timid": TILT > 0,
        }
        return {name: float(posterior[chosen].sum()) for name, chosen in faults.items()}
