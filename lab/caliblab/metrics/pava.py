"""Pool adjacent violators: the best non-decreasing fit to weighted rates (Ayer and others, 1955).

Plot cumulative positives against cumulative weight, a point for each cut between rows. The fit is
the slope of those points' lower convex hull, and its blocks start at the hull's corners.
"""

import numpy as np

from caliblab.data.arrays import Floats, Indices, run_lengths, running_sum
from caliblab.data.memo import memo
from caliblab.data.table import PooledTable

# A vectorised pass that leaves more than this share of the blocks hands over to the plain loop,
# which keeps the worst case linear. It changes the time, and never the result.
_SLOW_PASS = 0.9


def isotonic_fit(values: Floats, weights: Floats) -> Floats:
    """The non-decreasing sequence that is closest to the values, in weighted least squares.

    >>> isotonic_fit(np.array([1.0, 4.0, 2.0]), np.ones(3))
    array([1., 3., 3.])
    """
    sums = values * weights
    starts = _block_starts(sums, weights)
    means = np.add.reduceat(sums, starts) / np.add.reduceat(weights, starts)
    return means.repeat(run_lengths(starts, len(values)))


@memo
def isotonic_blocks(table: PooledTable) -> Indices:
    """The first row of each block of the fit to a table's rates, which rise strictly by block."""
    return _block_starts(table.positive, table.total)


def _block_starts(positive: Floats, total: Floats) -> Indices:
    """Pools every falling run at once, which is quick in NumPy while it removes many blocks."""
    starts = np.arange(len(total))
    while True:
        rate = positive / total
        kept = np.flatnonzero(np.append(True, rate[1:] > rate[:-1]))
        if len(kept) == len(starts):
            return starts
        if len(kept) > _SLOW_PASS * len(starts):
            return starts[_pool_in_turn(positive, total)]
        starts = starts[kept]
        positive, total = np.add.reduceat(positive, kept), np.add.reduceat(total, kept)


def _pool_in_turn(positive: Floats, total: Floats) -> list[int]:
    """The textbook algorithm, which takes linear time whatever the rates."""
    blocks: list[tuple[int, float, float]] = []
    for start, (hits, weight) in enumerate(zip(positive.tolist(), total.tolist(), strict=True)):
        while blocks and blocks[-1][1] / blocks[-1][2] >= hits / weight:
            start, earlier_hits, earlier_weight = blocks.pop()
            hits, weight = hits + earlier_hits, weight + earlier_weight
        blocks.append((start, hits, weight))
    return [start for start, _, _ in blocks]


def cuts_near_hull(positive: Floats, total: Floats, corners: Indices, height: float) -> Indices:
    """The corners, and the cuts that lie less than `height` above the line through them."""
    rate = np.add.reduceat(positive, corners) / np.add.reduceat(total, corners)
    excess = positive - total * rate.repeat(run_lengths(corners, len(total)))
    near = running_sum(excess)[:-1] < height
    near[corners] = True
    return np.flatnonzero(near)
