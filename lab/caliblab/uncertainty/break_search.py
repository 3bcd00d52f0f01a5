"""A likelihood-ratio test for one break in short series whose neighbours are dependent.

A series is a constant, plus noise of known covariance, plus passing shocks that follow an AR(1)
process of unknown size and persistence. A break adds a step or a ramp. The statistic is the largest
likelihood ratio over all dates (Quandt, 1960), and a parametric bootstrap gives its p-value.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from caliblab.data.arrays import Floats, Indices

# The shocks' correlation from one block to the next. Set by hand: what lasts longer is a change.
_PERSISTENCES = (0.0, 0.35, 0.7)
_DRAWS = 1_199  # with the data they make 1,200, so that 5% and 1% are exact ranks
_SIZE_RATIO = 3.0  # between one size of shock that is tried and the next; set by hand
_NEGLIGIBLE = 1e-6  # a break this much weaker than the strongest is one that the series cannot show
_PLAUSIBLE = 7.35  # twice the log-likelihood that a 95% set for a date spans (Siegmund, 1988)


class Series(NamedTuple):
    """Estimates for some of the blocks, and the covariance of their sampling noise."""

    blocks: Indices
    values: Floats
    noise: Floats


class Break(NamedTuple):
    """Each date is the first block that has moved. `step` is that of the best sudden break."""

    p_value: float
    gradual: bool
    onset: int
    earliest: int
    latest: int
    step: int


class _Model:
    """Generalised least squares for one series, under each covariance that it might have."""

    def __init__(self, series: Series, shapes: Floats) -> None:
        lags = np.abs(series.blocks[:, None] - series.blocks)
        noises = np.sort(np.diag(series.noise))
        unit = (noises + noises[::-1])[len(noises) // 2] / 2  # np.median takes 25 ms to load
        # The shocks' variance runs from a third of the noise's to well past that of the series.
        sizes = unit * _SIZE_RATIO ** np.arange(
            -1, 3 + math.log(1 + series.values.var() / unit, _SIZE_RATIO)
        )
        shocks = [size * rho**lags for size in sizes for rho in _PERSISTENCES]
        self.roots = np.linalg.cholesky(series.noise + np.array([0 * lags, *shocks]))
        whiten = np.linalg.inv(self.roots)
        constant = whiten.sum(axis=2, keepdims=True)
        length = (constant**2).sum(axis=1, keepdims=True)
        self._residual = whiten - constant @ (constant.mT @ whiten) / length
        # The restricted likelihood, which allows for having estimated the constant.
        diagonals = np.diagonal(self.roots, axis1=1, axis2=2)
        self._penalty = 2 * np.log(diagonals).sum(axis=1) + np.log(length.ravel())
        moved = (self._residual @ shapes[series.blocks]).mT
        norms = np.linalg.norm(moved, axis=2, keepdims=True)
        self._breaks = moved / np.maximum(norms, _NEGLIGIBLE * norms.max())

    def deviances(self, values: Floats) -> tuple[Floats, Floats]:
        """−2 log-likelihood of each column: steady, by covariance; at its least, by break."""
        steady, broken = [], np.full((self._breaks.shape[1], values.shape[1]), np.inf)
        for residual, breaks, penalty in zip(
            self._residual, self._breaks, self._penalty, strict=True
        ):
            white = residual @ values
            steady.append(penalty + (white**2).sum(axis=0))
            np.minimum(broken, steady[-1] - (breaks @ white) ** 2, out=broken)
        return np.array(steady), broken


def search_breaks(all_series: Sequence[Series], blocks: int) -> Break:
    """Test for a break in any of the series, and date it by all of them."""
    elapsed = np.arange(blocks)[:, None] - np.arange(blocks - 1)
    shapes = np.hstack([elapsed > 0, elapsed.clip(0) / blocks])
    rng = np.random.default_rng(0)
    # Twice the log-likelihood ratio: by series, by break, and for the data and then each draw.
    ratios = []
    for series in all_series:
        model, seen = _Model(series, shapes), series.values[:, None]
        # Short series understate persistence, so the draws take the most that is allowed.
        lasting = slice(None, None, len(_PERSISTENCES))
        root = model.roots[lasting][model.deviances(seen)[0][lasting].argmin()]
        draws = root @ rng.standard_normal((len(seen), _DRAWS))
        steady, broken = model.deviances(np.hstack([seen, draws]))
        ratios.append(steady.min(axis=0) - broken)
    # Unlike a sum, the largest errs on the safe side where the series share their shocks.
    largest = np.max(ratios, axis=(0, 1))
    steps, ramps = support = np.sum([each[:, 0] for each in ratios], axis=0).reshape(2, -1)
    dates = 1 + np.flatnonzero(support.max(axis=0) >= support.max() - _PLAUSIBLE)
    # A drift is named only where no step would do.
    gradual = bool(steps.max() < support.max() - _PLAUSIBLE / 2)
    return Break(
        float(np.mean(largest >= largest[0])),
        gradual,
        1 + int((ramps if gradual else steps).argmax()),
        int(dates[0]),
        int(dates[-1]),
        1 + int(steps.argmax()),
    )
