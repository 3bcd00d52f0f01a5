"""The default repair: smooth corrections from slight to wiggly, averaged by their evidence."""

import copy
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from caliblab.calibrators.base import Calibrator
from caliblab.calibrators.maps import FARTHEST, Spline, distinct, log_odds
from caliblab.calibrators.venn_abers import VennAbers
from caliblab.data.arrays import Floats, run_starts, sigmoid
from caliblab.data.table import PooledTable, ScoreTable, score_table
from caliblab.metrics.laplace import MOST_ROWS, posterior, shares
from caliblab.metrics.pava import isotonic_blocks

# Each prior's standard deviations, in log-odds: of a shift, a change of slope, a bend and a wiggle.
# The third is for scores of the right shape on the wrong scale, such as margins or votes.
_PRIORS = (0.3, 0.2, 0.2, 0.05), (1, 0.5, 0.5, 0.3), (1, 3, 1, 0.1), (2, 2, 1, 2)
_WIGGLE_LENGTH = 0.3  # as a share of the way from the lowest score to the highest
_VENN_ABERS_SHARE = 0.1  # keeps the ends away from 0 and 1, as far as the rows there warrant
_CELLS, _KNOTS = 128, 20
_OUTER_KNOTS = np.array([-16.0, -8, -4, -2, 0, 2, 4, 8, 16])  # used where there are no rows
_CERTAIN = 36.0  # log-odds beyond this are believed no more than this is
_EXACT = 1e50  # stands for the log-odds of exactly 1
_TILT = 1e-4  # makes a level stretch rise, so that no two scores are tied


class Blend(Calibrator):
    """A strictly increasing curve that stays near the scores until the rows show a fault.

    >>> scores, outcomes = [0.1] * 400 + [0.9] * 400, [0, 0, 0, 1] * 100 + [0, 1, 1, 1] * 100
    >>> Blend().fit(scores, outcomes).predict([0.1, 0.9]).round(2)
    array([0.25, 0.75])
    """

    name = "blend"
    label = "Blend"
    about = (
        "averages smooth corrections of the log-odds, from slight to wiggly, by how well each "
        "explains the rows, and adds a little of Venn-Abers. With few rows it changes little. It "
        "keeps the ranking, and never says 0 or 1."
    )
    map_: Spline

    def fit(
        self,
        y_prob: ArrayLike,
        y_true: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        logits: bool = False,
        weights_are_counts: bool = False,
    ) -> Self:
        """Fit the map. Weights express importance, unless they are said to count rows."""
        importance = not weights_are_counts
        return self.fit_table(
            score_table(y_true, y_prob, sample_weight, logits=logits, importance=importance)
        )

    def _fit(self, table: ScoreTable) -> Spline:
        return blended(table)

    def relevel_table(self, table: ScoreTable) -> Self:
        """Keep the curve, and move its level to suit other rows, such as the latest.

        Parameters
        ----------
        table : ScoreTable
            Raw scores and outcomes, as for `fit_table`.

        Returns
        -------
        Blend
            A copy whose log-odds are all moved by one number.
        """
        self.check_fitted()
        return self._shifted(best_shift(self.map_.log_odds(table.given, self.logits_), table))

    def _shifted(self, shift: float) -> Self:
        moved = copy.copy(self)
        moved.map_ = Spline(self.map_.knots, self.map_.values + shift)
        return moved

    def parameters(self) -> dict[str, float]:
        return {"knots": len(self.map_.knots)}

    def caveat(self) -> str:
        if self.map_.values[-1] - self.map_.values[0] < 0.1:
            return "The fitted map is nearly flat: higher scores did not have more positives."
        return ""


def blended(table: ScoreTable) -> Spline:
    pooled = table.pooled()
    logit = log_odds(pooled.given, logits=table.logit is not None).clip(-_EXACT, _EXACT)
    # Exact 0 and 1 stand just beyond the other scores, and nothing lies beyond them.
    others = logit[np.abs(logit) < _EXACT]
    low = others.min(initial=-4) - 1 if logit[0] == -_EXACT else -np.inf
    high = others.max(initial=4) + 1 if logit[-1] == _EXACT else np.inf
    cells, place = _cells(pooled, logit.clip(low, high))

    inner, outer = cells.given[run_starts(np.ceil(place * (_KNOTS - 1)))], _OUTER_KNOTS
    outer = outer[(outer < cells.given[0] - 0.5) | (outer > cells.given[-1] + 0.5)]
    knots = distinct(inner, cells.given[-1:], outer[(low < outer) & (outer < high)])
    hats = np.array([np.interp(cells.given, knots, hat) for hat in np.eye(len(knots))]).T

    believed = knots.clip(-_CERTAIN, _CERTAIN)
    covariance = _covariances(believed, np.interp(knots, cells.given, place))
    precision = np.asarray(np.linalg.inv(covariance), np.float64)
    fit = posterior(hats, hats @ believed, cells.positive, cells.total, precision)
    smooth = sigmoid(believed + shares(fit.log_evidence) @ fit.mode)
    rate = smooth + _VENN_ABERS_SHARE * (VennAbers().fit_table(cells).predict(knots) - smooth)

    values = log_odds(_never_falling(rate, cells.total @ hats + 1e-9), logits=False)
    wide = distinct(knots, np.array([-FARTHEST, FARTHEST]))
    return Spline(wide, np.interp(wide, knots, values) + _TILT * np.arcsinh(wide))


def best_shift(logit: Floats, table: ScoreTable) -> float:
    """The likeliest number to add to these log-odds of the table's rows.

    The widest of the blend's priors keeps it finite where the rows hold one class.
    """
    unit, precision = row_weight(table), np.array([[_PRIORS[-1][0] ** -2]])
    design = np.ones((len(table), 1))
    fit = posterior(design, logit, table.positive / unit, table.total / unit, precision)
    return float(fit.mode[0])


def row_weight(table: ScoreTable) -> float:
    """The weight that counts as one row, such that the prevalence has its true variance."""
    positive, negative = (float(squares.sum()) for squares in table.squared_weights)
    odds = table.positives / table.negatives if table.positives and table.negatives else 1.0
    return max((positive / odds + negative * odds) / table.weight, table.weight / MOST_ROWS)


def _cells(table: PooledTable, logit: Floats) -> tuple[PooledTable, Floats]:
    """Neighbouring rows merged at their mean log-odds, and each cell's place from 0 to 1.

    A place is half rank and half distance, so that neither a crowd nor a long tail takes all.
    """
    distance, rank = np.arcsinh(logit / 2), np.cumsum(table.total) - table.total / 2
    place = np.mean([(x - x[0]) / ((x[-1] - x[0]) or 1) for x in (distance, rank)], axis=0)
    starts = run_starts(np.ceil(place * _CELLS))
    positive, total, moment = (
        np.add.reduceat(x, starts) for x in (table.positive, table.total, table.total * logit)
    )
    mean, unit = moment / total, row_weight(table)
    cells = ScoreTable(sigmoid(mean), positive / unit, total / unit, mean).pooled()
    return cells, np.interp(cells.given, logit, place)


def _covariances(logit: Floats, place: Floats) -> Floats:
    """Of the correction at the knots: a shift, a beta map's terms, and a Matérn 3/2 wiggle."""
    sides = np.logaddexp(0, [logit, -logit]) / 2
    distance = np.sqrt(3) * np.abs(place[:, None] - place) / _WIGGLE_LENGTH
    matern = (1 + distance) * np.exp(-distance) + 1e-4 * np.eye(len(place))
    parts = [np.ones_like(matern), np.outer(logit, logit), sides.T @ sides, matern]
    return np.tensordot(np.square(_PRIORS), parts, axes=1)


def _never_falling(rate: Floats, weight: Floats) -> Floats:
    table = PooledTable(np.linspace(0, 1, len(rate)), rate * weight, weight)
    starts = isotonic_blocks(table)
    blocks = table.merged(starts)
    return (blocks.positive / blocks.total).repeat(np.diff(starts, append=len(rate)))
