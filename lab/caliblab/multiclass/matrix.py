"""Work on a large matrix piece by piece, in float64, without ever copying it whole."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from caliblab.arrays import Floats

Matrix = NDArray[np.floating]

_CACHED_ENTRIES = 65_536
_FEW_CLASSES = 48


def row_slices(matrix: Matrix, entries: int = _CACHED_ENTRIES) -> Iterator[slice]:
    height = max(1, entries // matrix.shape[1])
    return (slice(start, start + height) for start in range(0, len(matrix), height))


def row_blocks(matrix: Matrix) -> Iterator[tuple[slice, Floats]]:
    """Cache-sized float64 copies of the rows, which the caller may overwrite."""
    # NumPy is quick only along long contiguous runs, so few classes are laid out by column.
    narrow = matrix.shape[1] <= _FEW_CLASSES
    for rows in row_slices(matrix):
        yield rows, matrix[rows].astype(np.float64, order="F" if narrow else "C")


def _softmax(block: Floats) -> tuple[Floats, Floats]:
    """Overwrite logits with their probabilities; gives each row's peak and summed odds."""
    peak = block.max(axis=1)
    block[:] = _odds(block, peak[:, None])
    # Summed in one layout, so that a row gives the same bits alone as among others.
    total = np.ascontiguousarray(block).sum(axis=1)
    block /= total[:, None]
    return peak, total


def _odds(logit: Floats, peak: Floats) -> Floats:
    with np.errstate(over="ignore"):
        return np.exp(logit - peak)


def probability_blocks(matrix: Matrix, logits: bool) -> Iterator[tuple[slice, Floats]]:
    """Like `row_blocks`, with logits passed through a softmax."""
    for rows, block in row_blocks(matrix):
        if logits:
            _softmax(block)
        yield rows, block


def probability_columns(matrix: Matrix, logits: bool, first: int = 0) -> Iterator[Floats]:
    """The probabilities of each class from `first` on, as a contiguous float64 column."""
    if logits:
        peak, total = np.hstack([_softmax(block) for _, block in row_blocks(matrix)])
    # Sixteen columns at a time use the whole of each cache line that is fetched.
    for start in range(first, matrix.shape[1], 16):
        for column in np.ascontiguousarray(matrix[:, start : start + 16]).T:
            given = np.add(column, 0.0, dtype=np.float64)  # -0.0 becomes 0.0
            yield _odds(given, peak) / total if logits else given
