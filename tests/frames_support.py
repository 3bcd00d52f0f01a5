"""A table for every engine, and the error bounds that docs/frames.md states."""

import numpy as np
import pyarrow as pa
import pytest

from caliblab.calibrators import Temperature
from caliblab.data.table import score_table
from caliblab.decisions.cost import decision_of
from caliblab.io.frames.buckets import FINE
from caliblab.metrics.binned import reliability_of
from caliblab.metrics.scores import auc_of, brier_of, log_loss_of
from support import sample

ROWS = 40_000


def warehouse_table():
    y, p = sample(3, ROWS, temperature=3)
    rng = np.random.default_rng(4)
    logit = np.log(p / (1 - p))
    logit[:4] = 40, 41, -900, 900
    p[:8] = 0, 1, 1e-300, 1e-30, 1e-25, 1 - 1e-16, 0.3, 1 / 6
    return pa.table(
        {
            "y": y,
            "p": p,
            "decimals": p.round(4),
            "logit": logit,
            "word": np.where(y, "Fraud", "ok"),
            "count": rng.integers(0, 4, ROWS),
            "split": rng.choice(["calibration", "test"], ROWS),
            "group": rng.choice(["north", "south", "<b>"], ROWS),
        }
    )


TABLE = warehouse_table()
COLUMNS = {name: TABLE[name].to_numpy() for name in TABLE.column_names}


def exact_table(score, rows=slice(None), weight=None):
    weights = COLUMNS[weight][rows] if weight else None
    return score_table(COLUMNS["y"][rows], COLUMNS[score][rows], weights, logits=score == "logit")


def assert_same_table(found, exact):
    found, exact = found.pooled(), exact.pooled()
    for column in ("given", "positive", "total"):
        np.testing.assert_array_equal(getattr(found, column), getattr(exact, column))


def assert_within_bounds(found, exact):
    found, exact = found.pooled(), exact.pooled()
    assert (found.weight, found.positives) == (exact.weight, exact.positives)
    assert brier_of(found) == pytest.approx(brier_of(exact), abs=2 / FINE.steps)
    assert log_loss_of(found, 1e-16) == pytest.approx(log_loss_of(exact, 1e-16), abs=0.01)
    tied_pairs = found.positive @ found.negative / (found.positives * found.negatives)
    assert auc_of(found) == pytest.approx(auc_of(exact), abs=tied_pairs / 2 + 1e-12)
    slack = 1e-12 if exact.logit is None else 1 / FINE.steps
    for bins in (10, 15, 20):
        ours, theirs = (reliability_of(table, bins, "uniform") for table in (found, exact))
        np.testing.assert_array_equal(ours.count, theirs.count)
        assert (ours.ece, ours.mce) == pytest.approx((theirs.ece, theirs.mce), abs=slack)
    ours, theirs = (reliability_of(table, 7, "uniform") for table in (found, exact))
    near_an_edge = np.abs(exact.score[:, None] - np.arange(1, 7) / 7).min(axis=1) < 1 / FINE.steps
    share = exact.total[near_an_edge].sum() / exact.weight
    assert ours.ece == pytest.approx(theirs.ece, abs=2 * share + slack)
    for costs in ((1, 5), (3, 7), (1, 999)):
        assert decision_of(found, *costs).observed_cost == decision_of(exact, *costs).observed_cost
    ours, theirs = (Temperature().fit_table(table).temperature_ for table in (found, exact))
    assert ours == pytest.approx(theirs, rel=0.001)
