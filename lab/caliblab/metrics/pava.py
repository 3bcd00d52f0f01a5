"""Pool adjacent violators: the best non-decreasing fit to a pooled table's rates."""

import numpy as np

from caliblab.arrays import Floats, Indices
from caliblab.table import PooledTable, once_per_table


@once_per_table
def isotonic_blocks(table: PooledTable) -> Indices:
    """The first row of each block. The blocks' rates rise strictly."""
    positive, total = table.positive, table.total
    starts = None
    while True:
        rate = positive / total
        kept = np.flatnonzero(np.concatenate([[True], rate[1:] > rate[:-1]]))
        if len(kept) == len(rate):
            return kept if starts is None else starts
        # Some inputs lose one block a pass, which would take quadratic time.
        if len(kept) > 0.9 * len(rate):
            kept = _pool_with_stack(positive, total)
        starts = kept if starts is None else starts[kept]
        positive, total = np.add.reduceat(positive, kept), np.add.reduceat(total, kept)


def _pool_with_stack(positives: Floats, totals: Floats) -> Indices:
    stack: list[tuple[float, float, float, int]] = []
    for start, (positive, total) in enumerate(
        zip(positives.tolist(), totals.tolist(), strict=True)
    ):
        while stack and stack[-1][0] >= positive / total:
            _, earlier_positive, earlier_total, start = stack.pop()
            positive += earlier_positive
            total += earlier_total
        stack.append((positive / total, positive, total, start))
    return np.array([block[3] for block in stack], dtype=np.intp)
