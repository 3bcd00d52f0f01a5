"""Pool adjacent violators: the best non-decreasing fit to a pooled table's rates.

Plot cumulative positives against cumulative weight, a point for each cut between rows. The fit is
the slope of those points' lower convex hull, and its blocks start at the hull's corners.
"""

import numpy as np

from caliblab.data.arrays import Floats, Indices, running_sum
from caliblab.data.memo import memo
from caliblab.data.table import PooledTable


@memo
def isotonic_blocks(table: PooledTable) -> Indices:
    """The first row of each block. The blocks' rates rise strictly."""
    starts, positive, total = np.arange(len(table)), table.positive, table.total
    # Pooling every falling run at once is quick in NumPy, for as long as it removes many blocks.
    while True:
        rate = positive / total
        kept = np.flatnonzero(np.append(True, rate[1:] > rate[:-1]))
        if len(kept) == len(starts):
            return starts
        if len(kept) > 0.9 * len(starts):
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
    excess = positive - total * rate.repeat(np.diff(corners, append=len(total)))
    near = running_sum(excess)[:-1] < height
    near[corners] = True
    return np.flatnonzero(near)
