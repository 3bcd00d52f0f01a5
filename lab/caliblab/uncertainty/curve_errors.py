"""ICI, E50 and E90: how far the flexible curve lies from the diagonal (Austin and Steyerberg)."""

import numpy as np

from caliblab.data.arrays import Floats, sigmoid
from caliblab.data.table import PooledTable, ScoreTable
from caliblab.metrics.spline import spline_fit
from caliblab.uncertainty.interval import Interval

_ROWS_MEASURED, _ROWS_SIMULATED, _DRAWS = 20_000, 100, 400
_SHRINKAGES = np.array([0, 0.25, 0.5, 0.75, 1])


def _thinned(table: PooledTable, most: int) -> tuple[ScoreTable, Floats]:
    """The table's rows and weights, or if they are many, rows at equal steps of the weight."""
    if len(table) <= most:
        return table, table.total
    steps = (np.arange(most) + 0.5) / most * table.weight
    return table.clustered(None).take(table.total_below.searchsorted(steps) - 1), np.ones(most)


def _errors(gaps: Floats, weight: Floats) -> Floats:
    """The weighted mean, median and 90th centile of the distances along the last axis."""
    distance, share = np.abs(gaps), weight / weight.sum()
    order = distance.argsort()
    reached = share[order].cumsum(axis=-1)
    places = np.stack([(reached < level - 1e-12).sum(axis=-1) for level in (0.5, 0.9)], axis=-1)
    centiles = np.take_along_axis(distance, np.take_along_axis(order, places, -1), -1)
    return np.concatenate([(distance @ share)[..., None], centiles], axis=-1)


def curve_errors(table: PooledTable) -> list[Interval]:
    """ICI, E50 and E90, with intervals from curves drawn around the fitted one.

    Noise alone puts a curve off the diagonal, so percentiles would never reach 0. The lower end
    therefore inverts a test: it is the error of the fitted curve, shrunk towards the diagonal as
    far as noise could still make it look as bad as it does.
    """
    fit = spline_fit(table)
    rows, weight = _thinned(table, _ROWS_MEASURED)
    estimates = _errors(fit.rate(rows) - rows.score, weight)
    if np.isnan(fit.covariance).any():
        return [Interval(estimate) for estimate in estimates.tolist()]
    rows, weight = _thinned(table, _ROWS_SIMULATED)
    rate = fit.rate(rows)
    draws = np.random.default_rng(0).multivariate_normal(
        fit.coefficients, fit.covariance, _DRAWS, check_valid="ignore", method="eigh"
    )
    noise, gap = sigmoid(draws @ fit.basis(fit.logits(rows)).T) - rate, rate - rows.score
    worst = np.quantile(_errors(_SHRINKAGES[:, None, None] * gap + noise, weight), 0.975, axis=1)
    found = []
    for estimate, seen, ends in zip(estimates, _errors(gap, weight), worst.T, strict=True):
        low = estimate * np.interp(seen, np.maximum.accumulate(ends), _SHRINKAGES)
        found.append(Interval(*map(float, (estimate, low, estimate + max(ends[-1] - seen, 0)))))
    return [one.clipped(0, 1) for one in found]
