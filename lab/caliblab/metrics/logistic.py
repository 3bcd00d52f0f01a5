"""Unpenalised logistic regression on the logit, for the calibration line and the repairs."""

import math
from typing import Literal, NamedTuple

import numpy as np

from caliblab.arrays import Floats, dot
from caliblab.metrics.floors import Floors
from caliblab.metrics.points import Points, condensed_points, exact_points
from caliblab.table import ScoreTable, once_per_table

# shift: a = b = 1.  line: a = b.  beta: a and b are free, but not negative.
Family = Literal["shift", "line", "beta"]

_STEEPEST = 10.0  # past this, a cell of the condensed points spans too much of the curve
_MOST_STEPS = 300
_TOLERANCE = 1e-5  # on a step; Newton's method leaves about its square


class Fit(NamedTuple):
    """Log-odds of a·ln p − b·ln(1 − p) + c.

    `separated` says that the likelihood has no maximum, so smoothed outcomes were fitted.
    """

    a: float
    b: float
    c: float
    floors: Floors
    separated: bool


def fit_logistic(table: ScoreTable, family: Family) -> Fit:
    points = condensed_points(table)
    if not _separated(points, family):
        a, b, c = _maximise(points, family)
        if points.exact or max(abs(a), abs(b)) + abs(c) <= _STEEPEST:
            return Fit(a, b, c, points.floors, separated=False)
    points = _pooled_points(table)
    separated = _separated(points, family)
    if separated:
        points = _smoothed(points, table.weight)
    return Fit(*_maximise(points, family), points.floors, separated)


@once_per_table
def _pooled_points(table: ScoreTable) -> Points:
    return exact_points(table.pooled(), condensed_points(table).floors)


def _separated(points: Points, family: Family) -> bool:
    """Whether some curve of the family parts the classes; of condensed points, whether it may."""
    positive, negative = points.logit[points.sign > 0], points.logit[points.sign < 0]
    if not (len(positive) and len(negative)):
        return True
    if family == "shift" or (points.exact and points.logit.min() == points.logit.max()):
        return False

    def below(low: Floats, high: Floats) -> bool:
        top = float(low.max())
        return top - float(high.min()) <= (0 if points.exact else 1e-3 * (1 + abs(top)))

    return below(negative, positive) or (family == "line" and below(positive, negative))


def _smoothed(points: Points, weight: float) -> Points:
    """Platt's targets: in a class of n rows, each counts 1/(n + 2) towards the other class."""
    doubt = np.empty(len(points.sign))
    for members in (points.sign > 0, points.sign < 0):
        rows = max(weight * float(points.share[members].sum()), float(np.count_nonzero(members)))
        doubt[members] = 1 / (min(rows, 1e12) + 2)
    return points._replace(
        logit=np.tile(points.logit, 2),
        sign=np.concatenate([points.sign, -points.sign]),
        share=np.concatenate([points.share * (1 - doubt), points.share * doubt]),
    )


def _maximise(points: Points, family: Family) -> tuple[float, float, float]:
    """Newton's method, from the better of the scores as they are and the constant prevalence."""
    logit, sign, share = points[:3]
    if family == "beta":
        features = np.array([np.minimum(logit, 0), np.maximum(logit, 0)])
        features += np.log1p(np.exp(-np.abs(logit))) * np.array([[-1.0], [1.0]])
    else:
        features = logit[None][: family == "line"]

    def loss(log_odds: Floats) -> float:
        return dot(share, np.maximum(-sign * log_odds, 0) + np.log1p(np.exp(-np.abs(log_odds))))

    slopes, intercept, log_odds = np.ones(len(features)), 0.0, logit
    if family != "shift":
        base = math.log(dot(share, 1 + sign)) - math.log(dot(share, 1 - sign))
        if loss(flat := np.full(len(logit), base)) <= loss(logit) * (1 + 1e-12):
            slopes, intercept, log_odds = 0 * slopes, base, flat
    for _ in range(_MOST_STEPS):
        held = slopes == 0 if family == "beta" else np.zeros(len(slopes), dtype=bool)
        step, shift = _newton_step(features, log_odds, points, held.tolist())
        change = np.einsum("i,ij->j", step, features) + shift
        reach = float(np.abs(change).max())
        extent = 1 + np.abs(log_odds)
        settled = (np.abs(change) <= _TOLERANCE * extent).all()
        length = 1.0
        if reach > 1:  # a step that moves no log-odds by more than 1 always lowers the loss
            length = min(1.0, 4 * float(extent.max()) / reach)
            ceiling = loss(log_odds) * (1 + 1e-14)
            while length * reach > 1 and loss(log_odds + length * change) > ceiling:
                length /= 2
        moved = slopes + length * step
        if family == "beta" and moved.min() < 0:
            length, first = min((slopes[i] / -step[i], i) for i in np.flatnonzero(moved < 0))
            moved = np.maximum(slopes + length * step, 0)
            moved[first], settled = 0.0, False
        slopes, intercept = moved, intercept + length * shift
        log_odds = log_odds + length * change
        if settled:
            break
    a, b = (float(slopes[0]), float(slopes[-1])) if len(slopes) else (1.0, 1.0)
    return a, b, float(intercept)


def _newton_step(
    features: Floats, log_odds: Floats, points: Points, held: list[bool]
) -> tuple[Floats, float]:
    """The change in the slopes and in the intercept. A `held` slope may not fall."""
    tail = np.exp(-np.abs(log_odds))
    likelier = 1 / (1 + tail)
    weighted = points.share * likelier
    residual = points.sign * weighted * np.where(points.sign * log_odds > 0, tail, 1.0)
    curvature = weighted * likelier * tail
    mass = max(float(curvature.sum()), 1e-200)
    shift = float(residual.sum()) / mass
    if not len(features):
        return np.empty(0), shift
    # Centring takes the intercept out of the system, and keeps a narrow range of scores precise.
    centred = features - features[:, curvature.argmax(), None]
    mean = np.einsum("ij,j->i", centred, curvature) / mass
    centred -= mean[:, None]
    mean += features[:, curvature.argmax()]
    hessian = np.einsum("ij,kj->ik", centred * curvature, centred).tolist()
    gradient = np.einsum("ij,j->i", centred, residual).tolist()
    step = np.array(_solve(hessian, gradient, held))
    return step, shift - dot(step, mean)


def _solve(hessian: list[list[float]], gradient: list[float], held: list[bool]) -> list[float]:
    """Solve for one slope or two, or for the more promising one where both cannot move."""
    alone = [g / hessian[i][i] if hessian[i][i] > 0 else 0.0 for i, g in enumerate(gradient)]
    if len(alone) == 1:
        return alone
    (first, cross), (_, second) = hessian
    if first > 0 and second > 0:
        pulls = cross / first, cross / second
        if (freedom := 1 - pulls[0] * pulls[1]) > 1e-13:
            both = [(alone[i] - pulls[i] * alone[1 - i]) / freedom for i in (0, 1)]
            if not any(stays and move < 0 for stays, move in zip(held, both, strict=True)):
                return both
    gains = [0.0 if held[i] and alone[i] < 0 else alone[i] * gradient[i] for i in (0, 1)]
    best = gains.index(max(gains))
    return [alone[i] if i == best and gains[i] > 0 else 0.0 for i in (0, 1)]
