"""Clusters are independent and their rows are not, so noise is measured on the clusters' sums.

Wherever rows alone would give more noise than that, theirs is taken: the clusters' is a rougher
estimate, and luck should not narrow an interval.
"""

import math
from collections.abc import Iterable, Sequence
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from caliblab.data.arrays import Floats, Indices, blocks, dot, totals
from caliblab.data.members import Clusters, Members
from caliblab.data.memo import memo
from caliblab.data.table import RowValues, ScoreTable

Z = 1.959963984540054

# Sums by cluster and range of scores join clusters down to this many. A union of clusters is
# still a cluster, and a variance from so many is precise enough.
_MOST_CLUSTERS = 2**11
# Among many more clusters than this, a design effect is measured on a sample of about so many.
_SAMPLED_CLUSTERS = 5_000
_SAMPLING_ERROR = 0.025  # of a variance; an interval's end moves by a quarter of that, in widths


def student_factor(freedom: Floats | float) -> Floats:
    """Student's 97.5% quantile over the normal's (Abramowitz and Stegun, 26.7.5).

    `beta.student_quantile` is exact, but too slow to run for every bin as a slider moves.

    >>> round(float(Z * student_factor(9)), 3)
    2.262
    """
    x, u = Z * Z, 1 / np.maximum(freedom, 1.0)
    return np.asarray(
        1
        + u * (x + 1) / 4
        + u**2 * (5 * x**2 + 16 * x + 3) / 96
        + u**3 * (3 * x**3 + 19 * x**2 + 17 * x - 15) / 384
        + u**4 * (79 * x**4 + 776 * x**3 + 1482 * x**2 - 1920 * x - 945) / 92160
    )


def jackknife(weight: Floats) -> tuple[Floats, Floats]:
    """The factors on clusters' deviations from a mean whose squares then add up to its variance.

    Clusters run along the first axis. This is the delete-one-cluster jackknife (MacKinnon, Nielsen
    and Webb, 2023). With it comes `student_factor`, for Satterthwaite's degrees of freedom if a
    cluster's variance grows as its weight does, or as its square, whichever gives fewer.
    """
    share = weight / np.maximum(weight.sum(axis=0), 1e-300)
    squares = share * share
    second, fourth = (power.sum(axis=0).clip(1e-50, 1) for power in (squares, squares * squares))
    scale = np.sqrt(1 - second) / np.maximum(1 - share, 1e-9)
    return scale, student_factor(np.minimum(1 / second - 1, second**2 / fourth))


@memo
def _sizes(members: Members) -> tuple[Floats, float, float]:
    """The `jackknife`, and how many times a large cluster outweighs a typical one."""
    scale, student = jackknife(members.cluster_weight)
    share = members.cluster_weight / members.cluster_weight.sum()
    return scale, float(student), dot(share**2, share) / dot(share, share) ** 2


class _Sample(NamedTuple):
    """Some whole clusters: their members, their ranks among all, and the chance that each had."""

    members: Members
    ranks: Indices
    chance: Floats


@memo
def _sample(members: Members) -> _Sample | None:
    """A fixed Poisson sample. Large clusters make most of a variance, so they are all but sure."""
    squares = members.cluster_weight**2
    if len(squares) < 8 * _SAMPLED_CLUSTERS:
        return None
    chance = (_SAMPLED_CLUSTERS * squares / squares.sum()).clip(_SAMPLED_CLUSTERS / len(squares), 1)
    drawn = np.random.default_rng(0).random(len(chance)) < chance
    chosen = members.only(drawn[members.rank])
    return _Sample(chosen, np.flatnonzero(drawn), chance[drawn])


def _sampled_sums(
    table: ScoreTable, sample: _Sample, values: RowValues, known: float, mean: float
) -> Floats | None:
    """The sample's sums, scaled so that their squares add up to those of all the clusters' sums.

    This is the ratio estimator (Cochran, 1977, chapter 6), on the variance of independent rows,
    which is `known`. None if it would be rough, or if the sample misses what makes that variance.
    """
    assert table.clusters
    members, _, chance = sample
    rows = table.clusters.rows_of(members)
    value = np.where(members.outcome, values[0].take(rows), values[1].take(rows)) - mean
    terms = value * members.weight
    sums = totals(members.rank, terms) / np.sqrt(chance)
    own = totals(members.rank, terms * (terms if table.squares else value)) / chance
    together, alone = dot(sums, sums), float(own.sum())
    if not (together > 0 and 0.85 * known < alone < 1.15 * known):
        return None
    misfits = sums**2 / together - own / alone, own / alone / 2
    if max(dot(misfit**2, 1 - chance) for misfit in misfits) > _SAMPLING_ERROR**2:
        return None
    scaled: Floats = sums * math.sqrt(known / alone)
    return scaled


def _sums(
    table: ScoreTable, terms: Sequence[RowValues], alone: Iterable[float], mean: float = 0.0
) -> tuple[Floats, Floats]:
    """Sums by statistic and cluster, or a sample that stands for them; and `jackknife` factors.

    Terms are taken less their `mean`. `alone` has the variance of each sum for independent rows.
    """
    assert table.clusters
    scale = _sizes(table.clusters.members)[0]
    if sample := _sample(table.clusters.members):
        tries = (
            _sampled_sums(table, sample, *each, mean) for each in zip(terms, alone, strict=True)
        )
        found = list(takewhile(lambda sums: sums is not None, tries))
        if len(found) == len(terms):
            return np.array(found), scale[sample.ranks]
    sums = np.array([table.clusters.sums(*values) for values in terms])
    return sums - mean * table.clusters.weight, scale


def _squared_terms(table: ScoreTable, values: RowValues, mean: float = 0.0) -> float:
    return sum(
        dot(squares[rows], np.square(value[rows] - mean))
        for squares, value in zip(table.squared_weights, values, strict=True)
        for rows in blocks(len(table))
    )


def design_effect(table: ScoreTable, if_positive: Floats, if_negative: Floats) -> float:
    """How many times clusters multiply the variance of a sum whose terms should average 0."""
    if table.clusters is None:
        return 1.0
    alone = _squared_terms(table, (if_positive, if_negative))
    together = float((_sums(table, [(if_positive, if_negative)], [alone])[0] ** 2).sum())
    return max(1.0, together / alone) if alone else 1.0


def cluster_factors(
    table: ScoreTable, if_positive: Floats, if_negative: Floats, mean: float
) -> tuple[float, float]:
    """How many times clusters multiply the variance of a mean, and the size of an unseen event.

    With these, an interval for independent rows serves for clusters (Korn and Graubard, 1998). The
    event is one in a large cluster, which takes as many rows along as the correlation implies.
    """
    if (clusters := table.clusters) is None:
        return 1.0, 1.0
    weight, (_, student, large) = clusters.weight, _sizes(clusters.members)
    alone = _squared_terms(table, (if_positive, if_negative), mean)
    (scaled,) = np.multiply(*_sums(table, [(if_positive, if_negative)], [alone], mean))
    # Rows that all have one value show no correlation, so clusters are taken to move as one.
    squares = float(sum(map(np.sum, table.squares))) if table.squares else table.weight
    varies = alone > 1e-20 * mean**2 * squares
    effect = max(1.0, dot(scaled, scaled) / alone if varies else dot(weight, weight) / squares)
    allowed = max(1.0, effect * student**2)
    return allowed, max(allowed, 1 + (effect - 1) * large)


@memo
def residual_effect(table: ScoreTable) -> float:
    """How many times clusters multiply the variance of the mean of y − p."""
    if table.clusters is None:
        return 1.0
    residuals = 1 - table.score, -table.score
    return cluster_factors(table, *residuals, table.mean(*residuals))[0]


@memo
def _cells(members: Members, most: int) -> Indices:
    return members.outcome * most + (members.rank & (_MOST_CLUSTERS - 1))


def weights_between(clusters: Clusters, cuts: Indices) -> Floats:
    """Negative and positive weight, by cluster and by range of a pooled table's rows."""
    members, ranges = clusters.members, len(cuts) - 1
    most = min(len(clusters.weight), _MOST_CLUSTERS)
    range_of_row = np.arange(ranges, dtype=np.min_scalar_type(ranges)).repeat(np.diff(cuts))
    range_of_home, cells = range_of_row.take(clusters.row), _cells(members, most)
    sums = np.zeros(2 * most * ranges)
    for own in blocks(len(cells)):
        place = cells[own] * ranges + range_of_home.take(members.home[own])
        np.add.at(sums, place, members.weight[own])
    return sums.reshape(2, most, ranges)


def residuals_between(clusters: Clusters, cuts: Indices, rate: Floats) -> Floats:
    """The events beyond those expected at each range's rate, by cluster and range."""
    negative, positive = weights_between(clusters, cuts)
    residuals: Floats = positive * (1 - rate) - negative * rate
    return residuals


def widest(first: Floats, second: Floats) -> Floats:
    """A covariance that is in no direction under either of two."""
    scale = np.sqrt(np.diag(first) + np.diag(second)).clip(math.ulp(1.0) ** 9)
    scales = np.outer(scale, scale)
    excess, directions = np.linalg.eigh((second - first) / scales)
    wider: Floats = first + (directions * excess.clip(0)) @ directions.T * scales
    return wider


def covariance(table: ScoreTable, if_positive: Floats, if_negative: Floats) -> Floats:
    """The covariance of the weighted means of several per-row influences, each of which averages 0.

    The influences are arrays of statistics by rows. Weights and clusters are allowed for, a small
    number of clusters included, so an interval is the estimate ± Z standard errors.
    """
    sides = zip(table.squared_weights, (if_positive, if_negative), strict=True)
    found: Floats = np.add(*((values * squares) @ values.T for squares, values in sides))
    if clusters := table.clusters:
        terms = list(zip(if_positive, if_negative, strict=True))
        scaled = np.multiply(*_sums(table, terms, np.diag(found)))
        found = widest(found, _sizes(clusters.members)[1] ** 2 * (scaled @ scaled.T))
    return found / table.weight / table.weight
