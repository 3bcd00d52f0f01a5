"""Shared test data. Only NumPy and pytest are imported, so that it also runs in WebAssembly."""

from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parent.parent


def shared_file(relative):
    """A public data file from beside the checkout; the test is skipped without it."""
    path = ROOT.parent / "shared" / "data" / relative
    if not path.exists():
        pytest.skip(f"the public data file {relative} is not in ../shared/data")
    return path


def sample(seed, rows=400, decimals=None, temperature=1.6, prevalence_shift=-0.5):
    """Outcomes and scores whose true temperature is known."""
    rng = np.random.default_rng(seed)
    logit = rng.normal(prevalence_shift, 1.5, rows)
    y = (rng.random(rows) < 1 / (1 + np.exp(-logit))).astype(int)
    p = 1 / (1 + np.exp(-logit * temperature))
    return y, p if decimals is None else p.round(decimals)
