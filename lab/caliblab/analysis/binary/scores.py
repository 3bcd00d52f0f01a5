"""The scores that need no setting, for a table and for a repair."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from caliblab.analysis.binary.held_out import HeldOutRepair
from caliblab.data.table import PooledTable
from caliblab.metrics.corp import corp_of
from caliblab.metrics.scores import auc_of, brier_of, log_loss_of, murphy_of


class Grouped(NamedTuple):
    """Scores that depend on the order of the rows, or on their ties."""

    auc: float
    rel: float
    res: float
    mcb: float
    dsc: float


def grouped_scores(table: PooledTable) -> Grouped:
    murphy, corp = murphy_of(table), corp_of(table)
    return Grouped(
        auc_of(table),
        murphy.reliability,
        murphy.resolution,
        corp.miscalibration,
        corp.discrimination,
    )


def row_scores(table: PooledTable, eps: float) -> dict[str, float]:
    prevalence = table.prevalence
    return {
        "brier": brier_of(table),
        "log_loss": log_loss_of(table, eps),
        "unc": prevalence * (1 - prevalence),
    }


def fold_scores(tables: Sequence[PooledTable]) -> Grouped:
    """The mean over folds, by weight. A fold with one class has no AUC, and is passed over."""
    scores = np.array([grouped_scores(table) for table in tables])
    weights = np.array([[table.weight] for table in tables]) * ~np.isnan(scores)
    sums, totals = np.nansum(scores * weights, axis=0).tolist(), weights.sum(axis=0).tolist()
    return Grouped(
        *(s / total if total else math.nan for s, total in zip(sums, totals, strict=True))
    )


def cross_fitted_scores(repair: HeldOutRepair, whole: Grouped, before: Grouped) -> Grouped:
    """The whole file's raw scores, moved by the change within folds.

    Pooled out-of-fold probabilities come from several maps, which would disturb order and ties.
    """
    after = fold_scores(repair.pooled_after)
    auc, rel, res, mcb, dsc = (
        raw + (new - old) for raw, old, new in zip(whole, before, after, strict=True)
    )
    # Small folds hold more noise for a repair to remove than the whole file does. A term that
    # this takes below 0 is raised with its partner, so that the parts still add up.
    murphy_lift, corp_lift = -min(rel, res, 0.0), -min(mcb, dsc, 0.0)
    return Grouped(
        float(np.clip(auc, 0, 1)),
        rel + murphy_lift,
        res + murphy_lift,
        mcb + corp_lift,
        dsc + corp_lift,
    )
