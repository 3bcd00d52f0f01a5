"""Periods whose outcomes are still arriving.

Those that come first are seldom a fair sample: a default is known at once, a repayment at the end.
"""

import math

import numpy as np

from caliblab.analysis.time.periods import automatic, choices_of
from caliblab.data.arrays import Bools, Floats
from caliblab.data.predictions import Unlabelled
from caliblab.uncertainty.stretches import Times, places

# A period is full once it has this part of the usual share of outcomes.
FULL = 0.95


def all_times(time: Times, unlabelled: Unlabelled | None) -> Times:
    return time if unlabelled is None else np.concatenate([time, unlabelled.time])


def filling_rows(time: Times, weight: Floats | None, unlabelled: Unlabelled | None) -> Bools:
    """Which labelled rows lie in periods that have clearly fewer outcomes than the early ones."""
    if unlabelled is None:
        return np.zeros(len(time), dtype=bool)
    starts = automatic(choices_of(all_times(time, unlabelled)), math.inf).starts
    period, waiting = places(starts, time), places(starts, unlabelled.time)
    labelled = np.bincount(period, weight, len(starts))
    total = labelled + np.bincount(waiting, unlabelled.weight, len(starts))
    rows = np.bincount(np.concatenate([period, waiting]))
    # Some outcomes may never come, so the measure is the first third of the labelled rows.
    early = (labelled > 0) & (labelled.cumsum() - labelled <= labelled.sum() / 3)
    usual = labelled[early].sum() / total[early].sum()
    luck = 3 * np.sqrt(usual * (1 - usual) / rows)
    short: Bools = labelled < total * np.minimum(FULL * usual, usual - luck)
    return short[period]
