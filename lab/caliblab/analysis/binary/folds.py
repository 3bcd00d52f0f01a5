"""The folds of a plan as score tables."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from caliblab.analysis.folds import FOLDS, By, Plan, canonical_order
from caliblab.data.arrays import Floats, Indices
from caliblab.data.predictions import Predictions
from caliblab.data.strata import coarsened
from caliblab.data.table import PooledTable, concatenate

# Counts that add up to more than this are shared out by a multinomial draw, not one by one.
_MOST_SHUFFLED = 200_000


class Fold(NamedTuple):
    """A repair is fitted on `train` and judged on `test`. With no rows to fit on, none is made."""

    train: PooledTable
    test: PooledTable


class Folded(NamedTuple):
    """Rows under a plan. `source` has the position of each among the model's rows."""

    rows: Predictions
    plan: Plan
    source: Indices


def folded(rows: Predictions, plan: Plan, seed: int) -> Folded:
    """The rows as they are planned; but where chance decides, each count is shared out."""
    counted = rows.weights_are_counts or rows.positives is not None
    if not (counted and plan.by is By.CHANCE):
        return Folded(rows, plan, np.arange(len(rows)))
    judged = np.flatnonzero(plan.fold >= 0)
    order, rng = judged[canonical_order(rows.take(judged))], np.random.default_rng(seed)
    total, positive = (each[order] for each in rows.row_counts())
    shares = np.array([_shared_out(count, rng) for count in (positive, total - positive)])
    side, fold, row = np.nonzero(shares)
    parts = replace(rows.take(order[row]), outcome=side == 0, positives=None)
    parts = replace(parts, weight=shares[side, fold, row], weights_are_counts=True)
    return Folded(parts, replace(plan, fold=fold), order[row])


def _shared_out(counts: Floats, rng: "np.random.Generator") -> Floats:
    """By fold and row, as if each count were that many rows. A fraction makes them lighter."""
    units = np.minimum(np.ceil(counts), 2**53).astype(np.int64)
    if counts.sum() > _MOST_SHUFFLED:
        shares = rng.multinomial(units, [1 / FOLDS] * FOLDS).T
    else:
        row = np.arange(len(units)).repeat(units.astype(np.intp))
        cell = (rng.permutation(len(row)) % FOLDS).astype(np.intp) * len(units) + row
        shares = np.bincount(cell, minlength=FOLDS * len(units)).reshape(FOLDS, -1)
    return np.asarray(shares * (counts / np.maximum(units, 1)))


def in_runs(rows: Predictions, table: PooledTable) -> Predictions:
    """Where `table` has very many distinct scores, each row under the mean score of its run."""
    runs, lowest = coarsened(table)
    if runs is table:
        return rows
    ((name, given),) = rows.scores.items()
    return replace(rows, scores={name: runs.given[lowest.searchsorted(given, "right") - 1]})


def fold_tables(rows: Predictions, plan: Plan) -> list[Fold]:
    """For a plan without a split, whose every fold is judged."""
    (name,) = rows.models
    tables = [rows.table(name, plan.test(k)).pooled() for k in range(len(plan))]
    # A fit takes no account of clusters, so they need not be carried along.
    parts = [table.clustered(None) for table in tables]
    nothing = rows.table(name, slice(0))
    return [
        Fold(concatenate([parts[k] for k in training] or [nothing]).pooled(), test)
        for test, training in zip(tables, plan.training, strict=True)
    ]
