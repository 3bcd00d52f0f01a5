"""Rows are placed in time as a binary search would place them."""

import numpy as np
import pytest

from caliblab.uncertainty.stretches import places

pytestmark = pytest.mark.wasm


@pytest.mark.parametrize("span", [1, 50, 2**15, 2**15 + 1, 10**6, 10**11])
def test_many_times_find_their_places(span):
    rng = np.random.default_rng(0)
    time = (rng.integers(0, span, 40_000, dtype=np.int64) - 10**9).astype("M8[s]")
    for starts in (np.unique(time[:300]), np.unique(time)):
        assert np.array_equal(places(starts, time), starts.searchsorted(time, "right") - 1)
