"""ICI, E50 and E90: the curve's distance from the diagonal (Austin and Steyerberg, 2019)."""

import numpy as np

from caliblab.data.arrays import Floats, sigmoid
from caliblab.data.strata import coarsened, merged_at_means, strata_cuts
from caliblab.data.table import PooledTable
from caliblab.metrics.spline import spline_fit
from caliblab.uncertainty.interval import LEVEL, Interval

_NAMES = "ici", "e50", "e90"
# Set by hand. They decide how finely the ends of the intervals are simulated.
_PARTS, DRAWS = 64, 400
_SHRINKAGES = np.array([0, 0.25, 0.5, 0.75, 1])
_ROUNDING = 1e-12  # in a running sum of shares


def _errors(gaps: Floats, weight: Floats) -> Floats:
    """The weighted mean, median and 90th centile of the distances along the last axis."""
    distance, share = np.abs(gaps), weight / weight.sum()
    order = distance.argsort()
    below = share[order].cumsum(axis=-1)
    places = np.stack([(below < level - _ROUNDING).sum(axis=-1) for level in (0.5, 0.9)], axis=-1)
    centiles = np.take_along_axis(distance, np.take_along_axis(order, places, -1), -1)
    return np.concatenate([(distance @ share)[..., None], centiles], axis=-1)


def curve_errors(table: PooledTable, over: PooledTable | None = None) -> dict[str, Interval]:
    """ICI, E50 and E90, with intervals from curves drawn around the fitted one.

    Noise alone puts a curve off the diagonal, so percentiles would never reach 0. The lower end
    therefore inverts a test: it is the error of the fitted curve, shrunk towards the diagonal as
    far as noise could still make it look as bad as it does.

    The curve is fitted to `table`, and its distances are taken `over` those scores, or its own.
    """
    fit, over = spline_fit(table), table if over is None else over
    rows = coarsened(over)[0]
    estimates = _errors(fit.rate(rows) - rows.score, rows.total)
    if np.isnan(fit.covariance).any():
        return dict(zip(_NAMES, map(Interval, estimates.tolist()), strict=True))
    rows = merged_at_means(over.clustered(None), strata_cuts(over, _PARTS))
    rate, weight = fit.rate(rows), rows.total
    draws = np.random.default_rng(0).multivariate_normal(
        fit.coefficients, fit.covariance, DRAWS, check_valid="ignore", method="eigh"
    )
    noise, gap = sigmoid(draws @ fit.basis(fit.logits(rows)).T) - rate, rate - rows.score
    simulated = _errors(_SHRINKAGES[:, None, None] * gap + noise, weight)
    worst = np.quantile(simulated, 1 - LEVEL / 2, axis=1)
    found = []
    for estimate, seen, ends in zip(estimates, _errors(gap, weight), worst.T, strict=True):
        low = estimate * np.interp(seen, np.maximum.accumulate(ends), _SHRINKAGES)
        found.append(Interval(*map(float, (estimate, low, estimate + max(ends[-1] - seen, 0)))))
    return {name: one.clipped(0, 1) for name, one in zip(_NAMES, found, strict=True)}
