"""Did calibration change over time, and about when?

Residuals from one steady calibration curve are summed in blocks of time, which gives a series for
the level and one for the slope. `break_search` asks whether those series break.
"""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from caliblab.data.arrays import ROUNDS_TO_ZERO, Floats, Indices, dot, sigmoid, totals
from caliblab.data.table import ScoreTable
from caliblab.metrics.logistic import fit_logistic
from caliblab.uncertainty.break_search import Series, search_breaks
from caliblab.uncertainty.interval import LEVEL
from caliblab.uncertainty.stretches import Times, stretches
from caliblab.variance.clusters import widest
from caliblab.variance.sample_size import effective_events

_FEWEST_BLOCKS, _MOST_BLOCKS = 5, 30
_EVENTS_IN_A_BLOCK = 8  # of the rarer class, so that a block's sum is about normal
_STRETCHES = 1024  # the dates that a change can be given
_CELLS_PER_LOGIT = 4
# Sums of independent clusters are independent too, so more clusters than this share a code.
_MOST_CLUSTERS = 2**13


@dataclass(frozen=True)
class Change:
    """Times are values of the time column, or None if the test is `withheld`.

    The change most likely began at `onset`, and plausibly from `earliest` to `latest`. The rows
    from `recent` on differ most from those before; for a `gradual` change that is after its onset.
    """

    p_value: float = math.nan
    withheld: str = ""
    gradual: bool = False
    onset: Any = None
    earliest: Any = None
    latest: Any = None
    recent: Any = None

    @property
    def found(self) -> bool:
        return self.p_value < LEVEL


class _Residuals(NamedTuple):
    """For each row: its logit, weighted residual, information, and the residual's variance."""

    logit: Floats
    residual: Floats
    information: Floats
    variance: Floats


def bounded_logits(table: ScoreTable) -> Floats:
    """Logits in which a score at or very near 0 or 1 has only a bounded leverage."""
    score = table.score.clip(ROUNDS_TO_ZERO, 1 - ROUNDS_TO_ZERO)
    logit: Floats = np.log(score / (1 - score))
    return logit


def _steady_residuals(table: ScoreTable) -> _Residuals:
    """Residuals from a logistic line with an offset for each narrow cell of scores.

    So a fault of any shape that never changes leaves none, even if the mix of scores moves.
    """
    logit = bounded_logits(table)
    cell = ((logit - logit.min()) * _CELLS_PER_LOGIT).astype(np.intp)
    total, positive, moment = (
        totals(cell, column) for column in (table.total, table.positive, table.total * logit)
    )
    held = total > 0
    centre = moment[held] / total[held]
    line = fit_logistic(ScoreTable(sigmoid(centre), positive[held], total[held], centre), "line")
    rate = sigmoid(line.a * logit + line.c).clip(1e-9, 1 - 1e-9)
    spread = rate * (1 - rate)
    information = table.total * spread
    residual = table.positive - table.total * rate
    offset = _means(cell, residual, information)
    squares = table.squared_weights
    variance = (squares[0] + squares[1]) * spread
    # Weights that depend on the outcome make the residuals wider or narrower than p(1 − p) says.
    variance *= (dot(squares[0], (1 - rate) ** 2) + dot(squares[1], rate**2)) / variance.sum()
    return _Residuals(logit, residual - information * offset[cell], information, variance)


def _means(codes: Indices, sums: Floats, weights: Floats) -> Floats:
    """For each code, the total of `sums` over that of `weights`."""
    return totals(codes, sums) / np.maximum(totals(codes, weights), 1e-300)


def _series(
    rows: _Residuals, lever: Floats, block: Indices, cluster: Indices | None
) -> Series | None:
    """Each block's estimate of a coefficient on `lever`, in log-odds; None if they have none."""
    score, information = rows.residual * lever, rows.information * lever**2
    known = totals(block, information)
    usable = known > 1e-9 * totals(block, rows.information)
    if np.count_nonzero(usable) < _FEWEST_BLOCKS:
        return None
    estimate = totals(block, score) / np.maximum(known, 1e-300)
    noise = np.diag(totals(block, rows.variance * lever**2))
    if cluster is not None:
        cell = (cluster & (_MOST_CLUSTERS - 1)) * len(known) + block
        sums = totals(cell, score, _MOST_CLUSTERS * len(known))
        sums = sums.reshape(-1, len(known))[: cluster.max() + 1]
        noise = widest(noise, sums.T @ sums)
    noise = noise[np.ix_(usable, usable)] / np.outer(known[usable], known[usable])
    return Series(np.flatnonzero(usable), estimate[usable], noise)


def _sharpest_split(rows: _Residuals, levers: list[Floats], stretch: Indices) -> Floats:
    """For a split before each stretch but the first, the score statistic of independent rows."""
    statistic = np.zeros(stretch.max())
    for lever in levers:
        score = totals(stretch, rows.residual * lever).cumsum()
        known = totals(stretch, rows.information * lever**2).cumsum()
        share = known[:-1] / known[-1]
        spread = np.maximum(known[-1] * share * (1 - share), 1e-9 * known[-1])
        statistic += (score[:-1] - share * score[-1]) ** 2 / spread
    return statistic


def change_test(table: ScoreTable, time: Times, cluster: Indices | None = None) -> Change:
    """Test that the true rate at each score stayed the same. Columns follow the table's rows."""
    most = min(int(min(effective_events(table)) / _EVENTS_IN_A_BLOCK + 1e-6), _MOST_BLOCKS)
    if most < _FEWEST_BLOCKS:
        needed = _FEWEST_BLOCKS * _EVENTS_IN_A_BLOCK
        return Change(withheld=f"A test of change needs at least {needed} rows of each class.")
    rows = _steady_residuals(table)
    starts, stretch = stretches(time, _STRETCHES)
    # Blocks hold about equal information.
    known = totals(stretch, rows.information)
    slots = ((known.cumsum() - known / 2) * (most / known.sum())).astype(np.intp).clip(0, most - 1)
    _, firsts, block_of_stretch = np.unique(slots, return_index=True, return_inverse=True)
    if len(firsts) < _FEWEST_BLOCKS:
        return Change(
            withheld=f"To tell a change from ordinary ups and downs, the events must be spread "
            f"over at least {_FEWEST_BLOCKS} different times."
        )
    block = block_of_stretch[stretch]
    tilt = rows.logit - _means(block, rows.information * rows.logit, rows.information)[block]
    levers, series = [], []
    for lever in (np.ones(len(table)), tilt):
        if found := _series(rows, lever, block, cluster):
            levers.append(lever)
            series.append(found)
    best = search_breaks(series, len(firsts))

    # A step lies somewhere in the two blocks that it parts.
    edges = np.append(firsts, len(starts))
    low, high = edges[best.step - 1], edges[best.step + 1] - 1
    recent = starts[low + 1 + _sharpest_split(rows, levers, stretch)[low:high].argmax()]
    return Change(
        best.p_value,
        gradual=best.gradual,
        onset=starts[edges[best.onset]] if best.gradual else recent,
        earliest=starts[edges[best.earliest - 1] + 1],
        latest=starts[edges[best.latest + 1] - 1],
        recent=recent,
    )
