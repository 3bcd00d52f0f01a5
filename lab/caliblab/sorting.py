"""Sorting probabilities, which are in the order of their bits.

A plain sort of integer keys is several times faster than an argsort, so whatever must follow a
probability to its place is packed into its key.
"""

import numpy as np

from caliblab.arrays import Bools, Floats, Indices


def is_sorted(values: Floats) -> bool:
    return bool((values[1:] >= values[:-1]).all())


def _existing_order(values: Floats) -> slice | None:
    """The slice that sorts values which already rise, or already fall."""
    for order in (slice(None), slice(None, None, -1)):
        if is_sorted(values[order][:: len(values) // 16 + 1]) and is_sorted(values[order]):
            return order
    return None


def sort_probabilities(values: Floats) -> tuple[Indices | slice, Floats]:
    """The order that sorts probabilities, and the sorted values."""
    if known := _existing_order(values):
        return known, np.ascontiguousarray(values[known])
    # Each value's last bits give way to its position; the few that then stray are put right.
    position = np.uint64(2 ** len(values).bit_length() - 1)
    keys = values.view(np.uint64) << np.uint64(2)
    keys &= ~position
    keys |= np.arange(len(values), dtype=np.uint64)
    keys.sort()
    keys &= position
    order = keys.view(np.int64).astype(np.intp, copy=False)
    ordered = values[order]
    if is_sorted(ordered):
        return order, ordered
    repair = np.argsort(ordered, kind="stable")
    return order[repair], ordered[repair]


def sort_with_flags(values: Floats, flags: Bools) -> tuple[Floats, Bools]:
    """Sorted probabilities and their flags, which ride along in a spare bit."""
    if known := _existing_order(values):
        return np.ascontiguousarray(values[known]), flags[known]
    keys = values.view(np.uint64) << np.uint64(1)
    keys |= flags
    keys.sort()
    flags = (keys.astype(np.uint8) & 1).view(bool)
    keys >>= np.uint64(1)
    return keys.view(np.float64), flags
