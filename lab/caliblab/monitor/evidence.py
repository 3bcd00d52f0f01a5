"""Evidence of a lasting fault that may be looked at after every batch.

The e-value is a ratio of two likelihoods of all batches so far. Above the line is a mixture over
faults, over the batch at which they began (Shiryaev and Roberts' statistic, with a prior on the
start) and over sizes of shock. Below is that of no fault, at the size of shock that fits best, as
in universal inference (Wasserman, Ramdas and Balakrishnan, 2020).

So whichever size is true, the e-value is at most a likelihood ratio whose mean is 1. By Ville's
inequality, the chance that it ever reaches 20 is at most 1 in 20.
"""

import math
from dataclasses import dataclass

import numpy as np

from caliblab.data.arrays import Floats
from caliblab.monitor.likelihood import FAULT_PRIOR, SHIFT, SHOCK_PRIOR, SHOCK_SIZES, TILT

SHAPE = len(SHOCK_SIZES), len(SHIFT)
_MEDIAN_START = 24  # of the prior on a fault's start: two years of monthly batches; set by hand
_LARGEST_LOG = 700.0  # keeps an e-value within the range of a float


def _prior_after(batches: int) -> float:
    """The prior chance that a fault begins after this many batches."""
    return _MEDIAN_START / (_MEDIAN_START + batches)


@dataclass(frozen=True, eq=False)
class Evidence:
    """By size of shock and by fault, the log of the likelihood ratio times the prior of the start.

    That is `summed` over all starts so far; `best` is the largest term, and `start` its batch.
    `no_fault` is the log-likelihood of each size of shock alone, less that of the likeliest.
    """

    summed: Floats
    best: Floats
    start: Floats
    no_fault: Floats

    @classmethod
    def none(cls) -> "Evidence":
        never = np.full(SHAPE, -np.inf)
        return cls(never, never, np.zeros(SHAPE), np.zeros(len(SHOCK_SIZES)))

    @classmethod
    def without_shocks(
        cls, summed: Floats, best: Floats, start: Floats, batches: int
    ) -> "Evidence":
        """From batches that were weighed for the first size of shock alone, as in version 1.

        For the other sizes, those batches count neither for a fault nor against one.
        """
        evidence = cls(
            np.full(SHAPE, math.log1p(-_prior_after(batches))),
            np.full(SHAPE, -_LARGEST_LOG),
            np.zeros(SHAPE),
            np.zeros(len(SHOCK_SIZES)),
        )
        evidence.summed[0], evidence.best[0], evidence.start[0] = summed, best, start
        return evidence

    def after(self, batch: int, no_fault: Floats, ratios: Floats) -> "Evidence":
        """With one more batch, counted from 0, and its `log_likelihoods`."""
        begins_now = math.log(_prior_after(batch) - _prior_after(batch + 1))
        no_fault = self.no_fault + no_fault
        return Evidence(
            np.logaddexp(self.summed, begins_now) + ratios,
            np.maximum(self.best, begins_now) + ratios,
            np.where(begins_now > self.best, batch, self.start),
            no_fault - no_fault.max(),
        )

    @property
    def _log_weights(self) -> Floats:
        return np.asarray(np.log(np.outer(SHOCK_PRIOR, FAULT_PRIOR)) + self.no_fault[:, None])

    def e_value(self, batches: int) -> float:
        """The mixture. A fault that has yet to begin has a likelihood ratio of 1."""
        either = np.logaddexp(self.summed, math.log(_prior_after(batches)))
        log = float(np.logaddexp.reduce(either + self._log_weights, axis=None))
        return math.exp(min(log, _LARGEST_LOG))

    def likeliest_start(self) -> int:
        return int(self.start.flat[(self.best + self._log_weights).argmax()])

    def chances(self) -> dict[str, float]:
        """How likely it is that the probabilities have each tendency, given that they have one."""
        log_posterior = np.logaddexp.reduce(self.summed + self._log_weights, axis=0)
        posterior = np.exp(log_posterior - np.logaddexp.reduce(log_posterior))
        faults = {
            "too low": SHIFT > 0,
            "too high": SHIFT < 0,
            "too extreme": TILT < 0,
            "too timid": TILT > 0,
        }
        return {name: float(posterior[chosen].sum()) for name, chosen in faults.items()}
