"""Pool adjacent violators: the best non-decreasing fit to a pooled table's rates.

Plot cumulative positives against cumulative weight, a point for each cut between rows. The fit is
the slope of those points' lower convex hull, and its blocks start at the hull's corners.
"""

import numpy as np

from caliblab.arrays import Bools, Floats, Indices, run_lengths, running_sum
from caliblab.memo import memo
from caliblab.table import PooledTable

_STRIDE = 32  # of the cuts from which a rough hull is made


@memo
def isotonic_blocks(table: PooledTable) -> Indices:
    """The first row of each block. The blocks' rates rise strictly."""
    return _corners(table.positive, table.total)


def cuts_near_hull(positive: Floats, total: Floats, corners: Indices, height: float) -> Indices:
    """The corners, and the cuts that lie less than `height` above the line through them."""
    rate = np.add.reduceat(positive, corners) / np.add.reduceat(total, corners)
    excess = rate.repeat(run_lengths(corners, len(total)))
    excess *= total
    near = running_sum(np.subtract(positive, excess, out=excess))[:-1] < height
    near[corners] = True
    return np.flatnonzero(near)


def _corners(positive: Floats, total: Floats) -> Indices:
    passes: list[Indices] = []
    pruned = False
    while True:
        rate = positive / total
        rises = np.empty(len(rate), dtype=bool)
        rises[0] = True
        np.greater(rate[1:], rate[:-1], out=rises[1:])
        (kept,) = rises.nonzero()
        if len(kept) == len(rate):
            break
        # Pooling every falling run at once can remove a single block, which is quadratic in all.
        if len(kept) > 0.9 * len(rate):
            if pruned or len(rate) < 16 * _STRIDE:
                kept = _pool_outwards(positive, total, rises)
            else:
                kept, pruned = _prune(positive, total, rises), True
        passes.append(kept)
        positive, total = np.add.reduceat(positive, kept), np.add.reduceat(total, kept)
    for earlier in reversed(passes):
        kept = earlier[kept]
    return kept


def _prune(positive: Floats, total: Floats, rises: Bools) -> Indices:
    """Drop the cuts that lie, beyond rounding error, above the hull of a sample of them."""
    sampled = np.roll(~rises, 1)  # the foot of each fall, where the hull is most likely to dip
    sampled[::_STRIDE] = True
    sample = np.flatnonzero(sampled)
    rough = sample[_corners(np.add.reduceat(positive, sample), np.add.reduceat(total, sample))]
    return cuts_near_hull(positive, total, rough, 1e-12 * float(positive.sum()))


def _pool_outwards(positive: Floats, total: Floats, rises: Bools) -> Indices:
    """Grow a block from each fall until it is in order with both neighbours, in linear time."""
    grown: dict[int, tuple[int, float, float]] = {}  # by the row before which a block stops
    kept, stop = np.ones(len(total), dtype=bool), 0
    for start in np.flatnonzero(~rises).tolist():
        if start < stop:
            continue
        hits, weight, stop = positive.item(start), total.item(start), start + 1
        while True:
            left = grown.get(start) or (start - 1, positive.item(start - 1), total.item(start - 1))
            if start and left[1] / left[2] >= hits / weight:
                kept[start] = False
                start, hits, weight = left[0], hits + left[1], weight + left[2]
            elif stop < len(total) and positive.item(stop) / total.item(stop) <= hits / weight:
                kept[stop] = False
                stop, hits, weight = stop + 1, hits + positive.item(stop), weight + total.item(stop)
            else:
                break
        grown[stop] = start, hits, weight
    return np.flatnonzero(kept)
