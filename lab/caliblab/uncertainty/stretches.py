"""Rows by their place in time."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from caliblab.data.arrays import Indices, run_starts

# datetime64[s], or float64 for plain numbers such as a season.
Times = NDArray[Any]

# Set by hand: few blocks are long and so nearly independent, and Student's t on 19 degrees of
# freedom is only 7% wider than the normal.
_TIME_BLOCKS = 20


def _numbers(time: Times) -> NDArray[Any]:
    """NumPy sorts and searches numbers several times faster than dates."""
    return time.view(np.int64) if time.dtype.kind == "M" else time


def sorted_times(time: Times) -> Times:
    return np.sort(_numbers(time)).view(time.dtype)


def distinct_times(time: Times) -> Times:
    ordered = sorted_times(time)
    return ordered[run_starts(_numbers(ordered))]


def places(starts: Times, time: Times) -> Indices:
    """For each time, the last of the rising `starts` that is not after it."""
    return _numbers(starts).searchsorted(_numbers(time), "right") - 1


def stretches(time: Times, most: int) -> tuple[Times, Indices]:
    """The starts of stretches that hold equally many distinct times, and each row's stretch.

    >>> stretches(np.array([7.0, 3.0, 9.0, 3.0, 4.0]), 2)[1].tolist()
    [1, 0, 1, 0, 0]
    """
    distinct = distinct_times(time)
    count = min(most, len(distinct))
    starts = distinct[(np.arange(count) * (len(distinct) / count)).astype(np.intp)]
    return starts, places(starts, time)


def time_blocks(time: Times) -> Indices:
    """Codes that, used as clusters, let an interval allow for dependence between near times.

    This is the batch-means form of Newey and West's estimate (Bester, Conley and Hansen, 2011).
    """
    return stretches(time, _TIME_BLOCKS)[1]
