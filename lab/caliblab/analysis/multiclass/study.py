"""Everything about one matrix, computed when first asked for and then remembered."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from caliblab.analysis.methods import RAW
from caliblab.analysis.multiclass.held_out import Fold, MatrixTrial, deal_folds
from caliblab.analysis.recommend import Recommendation, recommend
from caliblab.arrays import Floats, Indices, dot
from caliblab.calibrators.matrix import MATRIX_CALIBRATORS
from caliblab.calibrators.matrix.base import MatrixCalibrator
from caliblab.checks import check_choice
from caliblab.memo import memo
from caliblab.metrics.binned import ReliabilityTable, reliability_of
from caliblab.multiclass.ranks import defined_mean, rank_scores
from caliblab.multiclass.rows import class_tables, table_of, take, weights, without_matrix
from caliblab.multiclass.scores import RowScores, row_scores_of, scores_of
from caliblab.predictions import MulticlassPredictions
from caliblab.table import PooledTable, ScoreTable
from caliblab.uncertainty.interval import MIN_EVENTS, Interval, withheld_reason
from caliblab.uncertainty.means import mean_interval

SCORES_WITH_INTERVALS = "brier", "log_loss", "accuracy"


class _Summary(NamedTuple):
    """What is kept of a method's matrix. The ranks are of all rows, then of each fold's."""

    rows: RowScores
    auc: Floats
    dsc: Floats


class MatrixStudy:
    """A model's test rows, and the repairs fitted on its calibration rows or cross-fitted.

    Beside the input, at most one matrix exists at a time. `method` is "raw" or a calibrator's name.
    """

    def __init__(self, data: MulticlassPredictions, seed: int) -> None:
        self.name, self.classes, self.eps, self.seed = data.name, data.classes, data.eps, seed
        self.cross_fitted = data.calibration is None
        self._data, present = data, weights(data) > 0
        split = data.calibration
        self._judged = np.flatnonzero(present if split is None else present & ~split)
        self._fitting = self._judged if split is None else np.flatnonzero(present & split)
        if not len(self._judged):
            raise ValueError(f"{self.name!r} has no scored rows to be judged on")
        self.test = take(without_matrix(data), self._judged)
        self.weight = weights(self.test)

    def _taken(self, rows: Indices) -> MulticlassPredictions:
        return self._data if len(rows) == len(self._data.labels) else take(self._data, rows)

    def predictions(self, method: str) -> MulticlassPredictions:
        """The test rows under the method's probabilities, made afresh."""
        return self._taken(self._judged) if method == RAW else self._trial(method).repaired()

    @cached_property
    def _fitting_rows(self) -> tuple[ScoreTable, Floats]:
        """The top label and the raw log loss of each calibration row."""
        data = self._taken(self._fitting)
        rows = self.rows(RAW) if self.cross_fitted else row_scores_of(data)
        return table_of(data, rows.confidence, rows.correct), rows.log_loss

    @cached_property
    def no_repair_reason(self) -> str:
        if len(self._fitting) > 1 and not withheld_reason(self._fitting_rows[0]):
            return ""
        rows = "rows" if self.cross_fitted else "calibration rows"
        return (
            f"A repair needs at least {MIN_EVENTS} {rows} predicted right and {MIN_EVENTS} wrong."
        )

    @property
    def methods(self) -> tuple[str, ...]:
        return (RAW,) if self.no_repair_reason else (RAW, *MATRIX_CALIBRATORS)

    def shown(self, extra: tuple[str, ...]) -> tuple[str, ...]:
        """Every method: the repairs that can be asked for besides are for two classes."""
        return self.methods

    @property
    def too_few_reason(self) -> str:
        """Why the test rows get no intervals, or "" if they do."""
        if not withheld_reason(self.table(RAW)):
            return ""
        return f"Intervals need at least {MIN_EVENTS} rows predicted right and {MIN_EVENTS} wrong."

    @cached_property
    def _folds(self) -> list[Fold]:
        return deal_folds(self._data, self._fitting, self.seed)

    @memo
    def _trial(self, method: str) -> MatrixTrial:
        self._check_repair(method)
        whole = Fold(self._fitting, np.arange(len(self._judged)))
        return MatrixTrial(
            method, self._data, self._judged, self._folds if self.cross_fitted else [whole]
        )

    def _check_repair(self, method: str) -> None:
        check_choice(method, "with many classes, the method", MATRIX_CALIBRATORS)
        if self.no_repair_reason:
            raise ValueError(self.no_repair_reason)

    @memo
    def calibrator(self, method: str) -> MatrixCalibrator:
        """The repair to ship, fitted on all calibration rows."""
        if not self.cross_fitted:
            return self._trial(method).calibrators[0]
        self._check_repair(method)
        return MATRIX_CALIBRATORS[method]().fit_predictions(self._data)

    @cached_property
    def recommendation(self) -> Recommendation:
        return recommend({method: self._validated_change(method) for method in self.methods[1:]})

    def _validated_change(self, method: str) -> Interval:
        if self.cross_fitted:
            return self.delta_interval(method, "log_loss")
        table, before = self._fitting_rows
        trial = MatrixTrial(method, self._data, self._fitting, self._folds)
        return trial.change(table, before, row_scores_of(trial.repaired()).log_loss)

    @memo
    def _summary(self, method: str) -> _Summary:
        parts: list[Indices | slice] = (
            [slice(None)] if method == RAW or not self.cross_fitted else []
        )
        if self.cross_fitted:
            parts += [fold.test for fold in self._folds]
        predictions = self.predictions(method)
        return _Summary(row_scores_of(predictions), *rank_scores(predictions, parts))

    def rows(self, method: str) -> RowScores:
        return self._summary(method).rows

    @memo
    def _row_table(self, method: str) -> ScoreTable:
        rows = self.rows(method)
        return table_of(self.test, rows.confidence, rows.correct)

    @memo
    def table(self, method: str) -> PooledTable:
        """The top label: its probability, and whether it was right."""
        return self._row_table(method).pooled()

    @memo
    def class_table(self, method: str, position: int) -> PooledTable:
        """One class against the rest."""
        return next(class_tables(self.predictions(method), position)).pooled()

    @memo
    def reliability(self, method: str, bins: int, binning: str) -> ReliabilityTable:
        return reliability_of(self.table(method), bins, binning)

    def scores(self, method: str, bins: int, binning: str) -> dict[str, float]:
        binned = self.reliability(method, bins, binning)
        return {"ece": binned.ece, "mce": binned.mce} | self.unbinned_scores(method)

    @memo
    def unbinned_scores(self, method: str) -> dict[str, float]:
        """AUC is averaged over classes. CORP's terms are summed, and add up to the Brier score."""
        scores = scores_of(self.rows(method), self.weight)
        share = np.bincount(self.test.labels, self.weight) / self.weight.sum()
        unc, (auc, dsc) = dot(share, 1 - share), self._rank_scores(method)
        # A change taken within folds can overshoot what the whole file allows.
        dsc = min(max(dsc, unc - scores.brier, 0.0), unc)
        corp = {"mcb": max(scores.brier - unc + dsc, 0.0), "dsc": dsc, "unc": unc}
        return vars(scores) | {"auc": float(np.clip(auc, 0, 1))} | corp

    def _rank_scores(self, method: str) -> tuple[float, float]:
        """Out-of-fold probabilities come from several maps, so changes are taken within folds."""
        raw, own, equal = self._summary(RAW), self._summary(method), np.ones(len(self.classes))
        if method == RAW or not self.cross_fitted:
            return defined_mean(own.auc[0], equal), float(own.dsc[0].sum())
        sizes = np.array([self.weight[fold.test].sum() for fold in self._folds])
        auc, dsc = self._rank_scores(RAW)
        auc += defined_mean((own.auc - raw.auc[1:]).ravel(), sizes.repeat(len(equal)))
        return auc, dsc + defined_mean((own.dsc - raw.dsc[1:]).sum(axis=1), sizes)

    def certain_and_wrong(self, method: str) -> float:
        """The weight of rows that gave their true class no more than `eps`."""
        with np.errstate(divide="ignore"):
            return float(self.weight[self.rows(method).log_loss >= -np.log(self.eps)].sum())

    @memo
    def interval(self, method: str, score: str) -> Interval:
        """The 95% interval of "brier", "log_loss" or "accuracy"."""
        values = self._values(method, score)
        highest = {"brier": 2.0, "accuracy": 1.0}.get(score, np.inf)
        return mean_interval(self._row_table(RAW), values, values).clipped(0, highest)

    @memo
    def delta_interval(self, method: str, score: str) -> Interval:
        return self.change(method, self._values(RAW, score), self._values(method, score))

    def change(self, method: str, before: Floats, after: Floats) -> Interval:
        """The paired 95% interval of the mean change in a value of each test row."""
        return self._trial(method).change(self._row_table(RAW), before, after)

    def _values(self, method: str, score: str) -> Floats:
        column = getattr(self.rows(method), "correct" if score == "accuracy" else score)
        return np.asarray(column, dtype=np.float64)
