"""Clusters are independent and their rows are not, so noise is measured on the clusters' sums.

Wherever rows alone would give more noise than that, theirs is taken: the clusters' is a rougher
estimate, and luck should not narrow an interval.
"""

from typing import NamedTuple

import numpy as np

from caliblab.data.arrays import EPSILON, TINY, Floats, dot
from caliblab.data.memo import memo
from caliblab.data.table import ScoreTable

Z = 1.959963984540054  # the 97.5% point of the standard normal
_SAME_VALUE = 1e-10  # values that differ from their mean by less, relatively, differ by rounding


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
    share = weight / np.maximum(weight.sum(axis=0), TINY)
    squares = share * share
    second, fourth = (power.sum(axis=0).clip(TINY, 1) for power in (squares, squares * squares))
    scale = np.sqrt(1 - second) / np.maximum(1 - share, EPSILON)
    return scale, student_factor(np.minimum(1 / second - 1, second**2 / fourth))


def _sum_of_squares(table: ScoreTable, if_positive: Floats, if_negative: Floats) -> float:
    """Σ(w·x)² over the rows: the variance of Σw·x if they are independent and x averages 0."""
    positive, negative = table.squared_weights
    return dot(positive, if_positive**2) + dot(negative, if_negative**2)


def design_effect(table: ScoreTable, if_positive: Floats, if_negative: Floats) -> float:
    """How many times clusters multiply the variance of a sum whose terms should average 0.

    This is Kish's (1965) design effect, held to at least 1.
    """
    if table.clusters is None:
        return 1.0
    independent = _sum_of_squares(table, if_positive, if_negative)
    sums = table.clusters.sums(if_positive, if_negative)
    return max(1.0, dot(sums, sums) / independent) if independent else 1.0


class ClusterFactors(NamedTuple):
    """What makes an interval for independent rows serve for clusters (Korn and Graubard, 1998).

    `variance` is the design effect by the jackknife, enlarged for having few clusters.
    `unseen_event` multiplies the size of an event that the sample lacks. That event is taken to
    fall in a large cluster, and to take as many rows along as the design effect implies.
    """

    variance: float = 1.0
    unseen_event: float = 1.0


def cluster_factors(
    table: ScoreTable, if_positive: Floats, if_negative: Floats, mean: float
) -> ClusterFactors:
    """The factors for the weighted `mean` of a value that each row has."""
    if (clusters := table.clusters) is None:
        return ClusterFactors()
    deviations = if_positive - mean, if_negative - mean
    independent = _sum_of_squares(table, *deviations)
    scale, student = jackknife(clusters.weight)
    if independent > (_SAME_VALUE * mean) ** 2 * table.squared_weight:
        sums = scale * clusters.sums(*deviations)
        effect = max(1.0, dot(sums, sums) / independent)
    else:  # rows that all have one value show no correlation, so clusters are taken to move as one
        effect = max(1.0, dot(clusters.weight, clusters.weight) / table.squared_weight)
    share = clusters.weight / table.weight
    large_over_typical = dot(share**2, share) / dot(share, share) ** 2
    variance = effect * float(student) ** 2
    return ClusterFactors(variance, max(variance, 1 + (effect - 1) * large_over_typical))


@memo
def residual_effect(table: ScoreTable) -> float:
    """How many times clusters multiply the variance of the mean of y − p."""
    if table.clusters is None:
        return 1.0
    residuals = 1 - table.score, -table.score
    return cluster_factors(table, *residuals, table.mean(*residuals)).variance


def widest(first: Floats, second: Floats) -> Floats:
    """A covariance that is in no direction under either of two."""
    scale = np.sqrt((np.diag(first) + np.diag(second)).clip(TINY))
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
        scale, student = jackknife(clusters.weight)
        sums = scale * student * np.array(list(map(clusters.sums, if_positive, if_negative)))
        found = widest(found, sums @ sums.T)
    return found / table.weight / table.weight
