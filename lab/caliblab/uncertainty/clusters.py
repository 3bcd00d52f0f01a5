"""Clusters are independent and their rows are not, so noise is measured on the clusters' sums.

Wherever rows alone would give more noise than that, theirs is taken: the clusters' is a rougher
estimate, and luck should not narrow an interval.
"""

import math

import numpy as np

from caliblab.arrays import Floats, Indices, dot
from caliblab.members import Clusters
from caliblab.memo import memo
from caliblab.table import ScoreTable

Z = 1.959963984540054

# Sums by cluster and range of scores join clusters down to this many. A union of clusters is
# still a cluster, and a variance from so many is precise enough.
_MOST_CLUSTERS = 2**11


def student_factor(freedom: Floats | float) -> Floats:
    """Student's 97.5% quantile over the normal's (Abramowitz and Stegun, 26.7.5).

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


def jackknifed(deviations: Floats, weight: Floats) -> tuple[Floats, Floats]:
    """Clusters' deviations from a mean, scaled so that their squares add up to its variance.

    Clusters run along the first axis. This is the delete-one-cluster jackknife (MacKinnon, Nielsen
    and Webb, 2023). With it comes `student_factor`, for Satterthwaite's degrees of freedom if a
    cluster's variance grows as its weight does, or as its square, whichever gives fewer.
    """
    share = weight / np.maximum(weight.sum(axis=0), 1e-300)
    squares = share * share
    second, fourth = (power.sum(axis=0).clip(1e-50, 1) for power in (squares, squares * squares))
    scaled = deviations * np.sqrt(1 - second) / np.maximum(1 - share, 1e-9)
    return scaled, student_factor(np.minimum(1 / second - 1, second**2 / fourth))


def _squared_terms(table: ScoreTable, if_positive: Floats, if_negative: Floats) -> float:
    positive, negative = table.squared_weights
    return dot(positive, if_positive**2) + dot(negative, if_negative**2)


def design_effect(table: ScoreTable, if_positive: Floats, if_negative: Floats) -> float:
    """How many times clusters multiply the variance of a sum whose terms should average 0."""
    if table.clusters is None:
        return 1.0
    alone = _squared_terms(table, if_positive, if_negative)
    together = float((table.clusters.sums(if_positive, if_negative) ** 2).sum())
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
    weight, share = clusters.weight, clusters.weight / table.weight
    scaled, student = jackknifed(clusters.sums(if_positive, if_negative) - mean * weight, weight)
    alone = _squared_terms(table, if_positive - mean, if_negative - mean)
    # Rows that all have one value show no correlation, so clusters are taken to move as one.
    squares = float(sum(map(np.sum, table.squared_weights)))
    varies = alone > 1e-20 * mean**2 * squares
    effect = max(1.0, dot(scaled, scaled) / alone if varies else dot(weight, weight) / squares)
    large = dot(share**2, share) / dot(share, share) ** 2
    allowed = max(1.0, effect * float(student) ** 2)
    return allowed, max(allowed, 1 + (effect - 1) * large)


@memo
def residual_effect(table: ScoreTable) -> float:
    """How many times clusters multiply the variance of the mean of y − p."""
    if table.clusters is None:
        return 1.0
    residuals = 1 - table.score, -table.score
    return cluster_factors(table, *residuals, table.mean(*residuals))[0]


def weights_between(clusters: Clusters, cuts: Indices) -> Floats:
    """Negative and positive weight, by cluster and by range of a pooled table's rows."""
    members, ranges = clusters.members, len(cuts) - 1
    sizes = np.diff(np.append(0, clusters.count.cumsum())[cuts])
    most = min(len(clusters.weight), _MOST_CLUSTERS)
    place = (2 * np.arange(ranges).repeat(sizes) + members.outcome) * most
    sums = np.bincount(
        place + (members.rank & (_MOST_CLUSTERS - 1)), members.weight, 2 * ranges * most
    )
    return sums.reshape(ranges, 2, most).transpose(1, 2, 0).astype(np.float64)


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
        pairs = zip(if_positive, if_negative, strict=True)
        sums = np.transpose([clusters.sums(*pair) for pair in pairs])
        scaled, student = jackknifed(sums, clusters.weight[:, None])
        found = widest(found, student**2 * (scaled.T @ scaled))
    return found / table.weight / table.weight
