"""A repair for each group, which is made only on request."""

from dataclasses import dataclass, replace

import numpy as np

from caliblab.analysis.binary.folds import Fold, fold_tables
from caliblab.analysis.binary.study import BinaryStudy
from caliblab.analysis.groups import REMAINDER, sliced_by, split_by
from caliblab.analysis.refitting import ALL_NOISE
from caliblab.analysis.slices import Slice, ranked, slice_of
from caliblab.calibrators.by_group import BlendByGroup
from caliblab.data.memo import memo
from caliblab.data.predictions import Predictions
from caliblab.data.table import ScoreTable, concatenate
from caliblab.metrics.scores import brier_of, squared_errors
from caliblab.uncertainty.interval import Interval
from caliblab.uncertainty.means import mean_interval

MOST_GROUPS = 1_000


@dataclass(frozen=True)
class RepairedGroup:
    """A group under the raw scores, and under held-out repaired ones."""

    before: Slice
    after: Slice
    brier_before: float
    brier_after: float


@dataclass(frozen=True)
class GroupRepair:
    """`brier_change` is over all rows, repaired minus raw. The groups were worst first."""

    brier_change: Interval
    groups: tuple[RepairedGroup, ...]


def _fitted_on(rows: Predictions, model: str) -> BlendByGroup:
    named = {name: rows.table(model, own).pooled() for name, _, own in split_by(rows, "group")}
    named.pop(REMAINDER, None)
    if len(named) > MOST_GROUPS:
        raise ValueError(f"a repair by group takes {MOST_GROUPS:,} groups, got {len(named):,}")
    return BlendByGroup().fit_groups(rows.table(model).pooled(), named)


@memo
def group_calibrator(study: BinaryStudy) -> BlendByGroup:
    """The repair to ship, fitted on the same rows as any other."""
    study.check_repair(study.repair)
    source = study.recent if study.recent and not study.recent.no_repair_reason else study
    return _fitted_on(source.given.forecast.take(source.given.fitting), study.name)


def _cross_fitted(study: BinaryStudy) -> list[tuple[BlendByGroup | None, dict[str, Fold]]]:
    """For each fold, the repair and every group's rows."""
    rows, plan, _ = study.folded
    judged = np.flatnonzero(plan.fold >= 0)
    rows, fold_of_rows = rows.take(judged), plan.fold[judged]
    folds = {
        name: fold_tables(rows.take(own), replace(plan, fold=fold_of_rows[own]))
        for name, _, own in split_by(rows, "group")
    }
    rounds = []
    for each in zip(*folds.values(), strict=True):
        fold = dict(zip(folds, each, strict=True))
        named = {name: train for name, (train, _) in fold.items() if len(train)}
        common = concatenate([train for train, _ in each]).pooled()
        named.pop(REMAINDER, None)
        rounds.append((BlendByGroup().fit_groups(common, named) if len(common) else None, fold))
    return rounds


@memo
def group_repair(study: BinaryStudy) -> GroupRepair | None:
    """None where there are too few rows for any repair."""
    if study.no_repair_reason:
        return None
    (slices, tables), saved = sliced_by(study, "group"), group_calibrator(study)
    whole = {name: Fold(study.calibration, table) for name, table in tables.items()}
    before: list[ScoreTable] = []
    after: dict[str, list[ScoreTable]] = {name: [] for name in tables}
    rounds = _cross_fitted(study) if study.cross_fitted else [(saved, whole)]
    for name, parts in after.items():
        for fitted, fold in rounds:
            before.append(test := fold[name].test)
            parts.append(fitted.for_group(name).rescore(test) if fitted else test.moved(test.score))
    old, new = concatenate(before), concatenate([t for parts in after.values() for t in parts])
    change = mean_interval(old, *np.subtract(squared_errors(new), squared_errors(old)))
    repaired = {name: concatenate(parts).pooled() for name, parts in after.items()}
    judged = ranked(
        [slice_of(s.name, s.position, s.rows, s.events, repaired[s.name]) for s in slices]
    )
    by_name = {one.name: one for one in judged}
    groups = (
        RepairedGroup(s, by_name[s.name], brier_of(tables[s.name]), brier_of(repaired[s.name]))
        for s in slices
    )
    # Folds share their fitting noise, here taken at its most.
    return GroupRepair(change.widened(ALL_NOISE if study.cross_fitted else 1.0), tuple(groups))
