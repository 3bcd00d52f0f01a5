"""Array types, and the numerical primitives that the statistics share."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Bools = NDArray[np.bool_]
Chosen = Bools | Indices | slice  # some of the rows

EPSILON = float(np.finfo(np.float64).eps)
LARGEST = float(np.finfo(np.float64).max)
TINY = 1e-300  # stands for 0 in a divisor or a logarithm, and is too small to change anything else
LARGEST_WEIGHT = 1e50  # variances take the squares and cubes of sums, which must stay finite
LARGEST_LOGIT = 1e50  # stands for an infinite one, and keeps its cube finite
CERTAIN_LOGIT = 37.0  # past this, a probability is 1 in floats
# Half a unit in the fourth decimal: the most that a probability written as 0.0000 can have been.
# Wherever a score of exactly 0 or 1 would be infinitely sure, it is taken to be this far from it.
ROUNDS_TO_ZERO = 0.00005


def dot(left: Floats, right: Floats) -> float:
    """Sum of products. BLAS is avoided: its threads stall on a busy machine."""
    return float(np.einsum("i,i->", left, right))


def sigmoid(logit: Floats) -> Floats:
    with np.errstate(over="ignore"):
        return 1.0 / (1.0 + np.exp(-logit))


def softplus(logit: Floats) -> Floats:
    """ln(1 + exp(logit)), as `np.logaddexp(0, logit)` gives it in several times as long."""
    return np.asarray(np.maximum(logit, 0) + np.log1p(np.exp(-np.abs(logit))))


def running_sum(values: Floats) -> Floats:
    """Cumulative sums with a leading 0, so that rows i to j sum to `out[j] - out[i]`."""
    out = np.empty(len(values) + 1)
    out[0] = 0.0
    np.cumsum(values, out=out[1:])
    return out


def ratio(numerator: Floats, denominator: Floats | float) -> Floats:
    """A quotient in which 0/0 is quietly NaN."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return numerator / denominator


def run_starts(values: Floats | Indices) -> Indices:
    """Where each run of equal values begins."""
    differs = np.empty(len(values), dtype=bool)
    differs[:1] = True
    np.not_equal(values[1:], values[:-1], out=differs[1:])
    return np.flatnonzero(differs)


def run_lengths(starts: Indices, length: int) -> Indices:
    """The length of each run, where the last one ends at `length`."""
    return np.diff(starts, append=length)


def totals(codes: Indices, values: Floats, least: int = 0) -> Floats:
    """The sum of the values for each code, for at `least` so many codes."""
    return np.asarray(np.bincount(codes, values, least), np.float64)


def histograms_of(codes: Indices, columns: Sequence[Floats] | Floats, count: int) -> Floats:
    """Each column's `totals` for a known `count` of codes, which spares a pass over the codes."""
    histograms = np.zeros((len(columns), count))
    for histogram, column in zip(histograms, columns, strict=True):
        np.add.at(histogram, codes, column)
    return histograms


def ranks(codes: Indices) -> Indices:
    """Codes that are not negative, renumbered in their order so that none is skipped."""
    present = np.zeros(codes.max(initial=-1) + 1, dtype=bool)
    present[codes] = True
    if present.all():
        return codes
    rank, used = np.empty(len(present), np.intp), np.flatnonzero(present)
    rank[used] = np.arange(len(used))
    return rank[codes]


def is_sorted(values: Floats) -> bool:
    return bool((values[1:] >= values[:-1]).all())


def rows_by_code(codes: Indices, least: int = 0) -> list[Indices]:
    """For each code from 0, and at `least` so many, the rows that have it, in their order."""
    # NumPy sorts 16-bit integers by radix, in linear time.
    order = np.argsort(codes.astype(np.min_scalar_type(codes.max(initial=0))), kind="stable")
    return np.split(order, np.bincount(codes, minlength=least).cumsum()[:-1])
