"""Whether one set of rows has more or fewer events than the overall curve expects.

This is the score test for adding the set to a logistic model. Its tail comes from a saddlepoint,
which stays accurate with rare events (Dey, Schmidt, Abecasis and Lee, 2017).
"""

import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from caliblab.data.arrays import Bools, Floats, Indices, dot, sigmoid, softplus, totals
from caliblab.data.table import ScoreTable
from caliblab.variance.weights import unit_ratios

_NEWTON_STEPS = 40
_LEAST_LEFT = 0.02  # a set that keeps less of its variance says no more than the score does


class Sums(NamedTuple):
    """What a rough test needs to know of each row, or of each set of rows."""

    rows: Floats
    residual: Floats  # about the curve, less what its level and slope absorb
    raw_residual: Floats  # about the model's own scores
    variance: Floats
    covariance: Floats  # with the standardised score of the slope
    skew: Floats  # the third cumulant


def cube(values: Floats) -> Floats:
    return values * values * values  # far quicker than ** 3


def _standardised(logit: Floats, weights: Floats) -> Floats:
    """With a weighted sum of 0, and of 1 for its squares. A score that never varies gives 0."""
    centred = logit - dot(weights, logit) / weights.sum()
    return np.asarray(centred / math.sqrt(dot(weights * centred, centred) + 1e-12))


class ScoreTest:
    """The rows under the null hypothesis: each is `rows` draws with chance `q` and weight `w`."""

    def __init__(self, table: ScoreTable, logit: Floats, cluster: Indices | None) -> None:
        """`logit` has the overall curve's log-odds for each of the table's rows."""
        self.cluster, curve = cluster, sigmoid(logit)
        if table.squares:
            # Weights may undo the undersampling of a class. That part of them moves the log-odds
            # (Prentice and Pyke, 1979), and what remains does not depend on the outcome.
            ratio = unit_ratios(table.rescored(curve))[0]
            self.rows, self.events = np.ones(len(table)), np.sign(table.positive)
            weight = table.negative + table.positive / ratio
            unit = weight.mean()
            self.w, self.logit = weight / unit, logit - math.log(ratio)
        else:
            self.rows, self.events = np.ascontiguousarray(table.total), table.positive
            self.w, self.logit, unit = np.ones(len(table)), logit, 1.0
        self.q, self.softplus = sigmoid(self.logit), softplus(self.logit)
        self.unweighted_variance = self.rows * self.q * (1 - self.q)
        self.columns = self._columns(raw_residual=table.residuals * (self.q / curve / unit))
        self.all_rows, self.all_variance = (
            float(self.rows.sum()),
            float(self.columns.variance.sum()),
        )
        self.all_skew = float(self.columns.skew.sum())
        # Near 1 where all rows together have more events than the model says, and near 0 if fewer.
        self.lean = NormalDist(0, math.sqrt(self.all_variance)).cdf(self.columns.raw_residual.sum())
        information = self.w * self.unweighted_variance
        self.information = information / information.sum()
        self.x = _standardised(self.logit, self.information)
        self.correlation = 0.0
        if cluster is not None:
            seen, seen_alone, most, most_alone = self._cluster_sums(self.w)
            if most > most_alone * (1 + 1e-9):
                self.correlation = min(max((seen - seen_alone) / (most - most_alone), 0), 1)

    def _columns(self, raw_residual: Floats) -> Sums:
        residual = self.w * (self.events - self.rows * self.q)
        variance = self.w**2 * self.unweighted_variance
        x = _standardised(self.logit, variance)
        residual -= variance * (residual.sum() / variance.sum() + x * dot(residual, x))
        skew = self.w * variance * (1 - 2 * self.q)
        return Sums(self.rows, residual, raw_residual, variance, variance * x, skew)

    def rough_z(self, sums: Sums, among: Bools, least: float) -> tuple[Indices, Floats]:
        """Which sets are at `least` so many standard errors off, and their z without clusters.

        It is the signed root of the deviance of a Poisson count with the same variance and skew,
        as in Bennett's inequality. So a few surprising events do not pass for a large z.
        """
        part = sums.variance / self.all_variance
        variance = sums.variance * (1 - part) - sums.covariance**2
        informative = variance > _LEAST_LEFT * sums.variance
        large = sums.residual**2 > least**2 * variance
        notable = np.flatnonzero(among & informative & large)
        score, own_skew = sums.residual[notable], sums.skew[notable]
        part, variance = part[notable], variance[notable]
        skew = own_skew * cube(1 - part) - (self.all_skew - own_skew) * cube(part)
        excess = np.maximum(score * skew / variance**2, -0.999)  # of the count over its mean
        excess[np.abs(excess) < 1e-4] = 1e-4  # the ratio below is 0 / 0 at 0
        deviance = 2 * ((1 + excess) * np.log1p(excess) - excess)
        return notable, score * np.sqrt(deviance / excess**2 / variance)

    def contrast(self, inside: Bools) -> Floats:
        """Each row's factor in the score: the set, less what the curve's level and slope absorb."""
        g = inside.astype(np.float64)
        level, slope = dot(self.information, g), dot(self.information * self.x, g)
        return np.asarray(self.w * (g - level - slope * self.x))

    def inflation(self, a: Floats) -> float:
        """How many times clusters multiply the variance of the score with factors `a`.

        It is the larger of what these rows show, and of what the correlation in all clusters
        implies. A set that happens to hold no event shows too little by itself.
        """
        if self.cluster is None:
            return 1.0
        seen, seen_alone, most, most_alone = self._cluster_sums(a)
        return max(1.0, seen / seen_alone, 1 + self.correlation * (most / most_alone - 1))

    def _cluster_sums(self, a: Floats) -> tuple[float, float, float, float]:
        """Sums of squares by cluster and by row: of residuals, then of standard deviations."""
        assert self.cluster is not None
        n, y, q = self.rows, self.events, self.q
        residuals = totals(self.cluster, a * (y - n * q))
        deviations = totals(self.cluster, a * n * np.sqrt(q * (1 - q)))
        return (
            dot(residuals, residuals),
            dot(a * a, y * (1 - q) ** 2 + (n - y) * q**2),
            dot(deviations, deviations),
            dot(a * a, self.unweighted_variance),
        )

    def z(self, inside: Bools) -> float:
        """The normal deviate with the same tail as the set's score, by Barndorff-Nielsen's r*."""
        a, n, q = self.contrast(inside), self.rows, self.q
        variance = dot(a * a, self.unweighted_variance)
        if variance < _LEAST_LEFT * self.columns.variance[inside].sum():
            return 0.0
        score, effect = dot(a, self.events - n * q), self.inflation(a)
        sign = math.copysign(1, score)
        # The continuity correction is half of an event.
        a, score = sign * a, abs(score) - effect * float(self.w[inside].mean()) / 2
        if score <= math.sqrt(variance * effect):  # the formula is unstable near 0
            return sign * max(score, 0) / math.sqrt(variance * effect)

        # Newton's method solves K'(t) = score, where K is the cumulant generating function.
        t, slope, curvature = 0.0, 0.0, variance
        longest_step = math.sqrt(variance / dot((a * a) ** 2, self.unweighted_variance))
        first, second = a * n, a * a * n
        for _ in range(_NEWTON_STEPS):
            t += min(max((score - slope) / curvature, -longest_step / 2), longest_step)
            tilted = sigmoid(self.logit + t * a)
            slope, curvature = dot(first, tilted - q), dot(second, tilted * (1 - tilted))
            if (score - slope) ** 2 < 1e-3 * curvature or curvature < 1e-9 * variance:
                break
        k = dot(n, softplus(self.logit + t * a) - self.softplus) - t * dot(first, q)
        r = math.sqrt(max(2 * (t * score - k) / effect, 1e-12))
        v = t * math.sqrt(curvature / effect)
        return sign * (max(r + math.log(v / r) / r, 0) if min(r, v) > 1e-3 else r)
