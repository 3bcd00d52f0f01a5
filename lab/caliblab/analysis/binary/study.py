"""The study of one model's scores for two classes."""

from collections.abc import Callable
from functools import cached_property, partial

import numpy as np

from caliblab.analysis.binary.folds import Deal, Fold
from caliblab.analysis.binary.held_out import HeldOutRepair
from caliblab.analysis.binary.scores import (
    Grouped,
    cross_fitted_scores,
    fold_scores,
    grouped_scores,
    row_scores,
)
from caliblab.analysis.methods import RAW
from caliblab.analysis.settings import Costs, Settings, blaming
from caliblab.analysis.study import Study
from caliblab.calibrators import CALIBRATORS
from caliblab.calibrators.base import Calibrator
from caliblab.data.arrays import Floats, sigmoid
from caliblab.data.memo import memo
from caliblab.data.predictions import Predictions
from caliblab.data.table import PooledTable, RowValues, ScoreTable
from caliblab.decisions.cost import (
    Decision,
    cost_threshold,
    decision_by_row,
    decision_of,
    flagged_by_row,
    row_costs,
)
from caliblab.metrics.scores import certain_and_wrong, log_losses, squared_errors
from caliblab.uncertainty.interval import MIN_EVENTS, Interval, withheld_reason
from caliblab.uncertainty.means import auc_influence, auc_interval, mean_interval
from caliblab.uncertainty.refitting import ALL_NOISE


class BinaryStudy(Study):
    """`data` holds every model's rows."""

    kind = "binary"
    repairs = CALIBRATORS
    scores_with_intervals = "brier", "log_loss", "auc"

    def __init__(self, data: Predictions, name: str, seed: int = 0) -> None:
        self.data, scored = data, ~np.isnan(data.scores[name])
        if data.unlabelled and "time" in data.columns:
            from caliblab.analysis.time.filling import filling_rows

            early = filling_rows(data.columns["time"].values, data.weight, data.unlabelled)
            self.filling = data.model(name).take(data.split(scored & early)[0])
            scored &= ~early
        super().__init__(data, name, seed, scored)

    @cached_property
    def rows(self) -> Predictions:
        return self.data.model(self.name).take(self.judged)

    @cached_property
    def _raw(self) -> PooledTable:
        return self.rows.table(self.name).pooled()

    def table(self, method: str) -> PooledTable:
        return self._raw if method == RAW else self.held_out(method).table

    @cached_property
    def calibration(self) -> PooledTable:
        """The rows that the exported calibrators are fitted on."""
        return self.raw if self.cross_fitted else self.data.table(self.name, self.fitting).pooled()

    @cached_property
    def no_repair_reason(self) -> str:
        if len(self.calibration) and not withheld_reason(self.calibration):
            return ""
        rows = "rows" if self.cross_fitted else "calibration rows"
        rows += ", each in as many clusters" * ("cluster" in self.data.columns)
        return f"A repair needs at least {MIN_EVENTS} positive and {MIN_EVENTS} negative {rows}."

    @property
    def too_few_reason(self) -> str:
        return withheld_reason(self.raw)

    def check(self, settings: Settings) -> None:
        costs = self.costs(settings)
        with blaming("cost_fn"):
            cost_threshold(costs.fp, costs.fn)
        if self.cost_columns and self.cross_fitted and self.deal.shares_out_counts:
            raise ValueError(
                "costs by row need a row for each prediction, or else separate calibration rows; "
                "these rows are counted"
            )

    @cached_property
    def deal(self) -> Deal:
        """The folds of cross-fitting."""
        return Deal(self.rows, self.raw, self.seed, self.plan)

    @memo
    def held_out(self, method: str) -> HeldOutRepair:
        self.check_repair(method)
        folds = self.deal.folds if self.cross_fitted else [Fold(self.calibration, self.raw)]
        return HeldOutRepair(method, folds)

    @memo
    def row_probabilities(self, method: str) -> Floats:
        """Each of `rows` under the method, by a repair that was not fitted on that row."""
        given = self.rows.scores[self.name]
        if method == RAW:
            return sigmoid(given) if self.rows.logits else given
        fold = self.deal.fold_of_rows if self.cross_fitted else np.zeros(len(given), np.intp)
        repaired = self.row_probabilities(RAW).copy()
        for index, calibrator in enumerate(self.held_out(method).calibrators):
            if calibrator:
                repaired[fold == index] = calibrator.predict(given[fold == index])
        return repaired

    def row_errors(self, method: str) -> RowValues:
        return squared_errors(self.row_table.rescored(self.row_probabilities(method)))

    @cached_property
    def row_table(self) -> ScoreTable:
        """`rows` as a table, in their own order."""
        return self.rows.table(self.name)

    @memo
    def calibrator(self, method: str) -> Calibrator:
        self.check_repair(method)
        if not self.cross_fitted and (fitted := self.held_out(method).calibrators[0]):
            return fitted
        recent = self.recent_rows
        table = self.raw if recent is None else self.rows.table(self.name, recent).pooled()
        return CALIBRATORS[method]().fit_table(table)

    def costs_by_row(self, costs: Costs) -> tuple[Floats, Floats]:
        """The cost of a false positive and of a false negative on each of `rows`."""
        fp, fn = (
            self.rows.columns[role].values * (mean / self.cost_columns[role])
            if self.cost_columns.get(role)
            else np.full(len(self.rows), mean)
            for role, mean in (("cost_fp", costs.fp), ("cost_fn", costs.fn))
        )
        return fp, fn

    def paid(self, method: str, costs: Costs) -> RowValues:
        """What each of `rows` costs, per 100, under its own threshold."""
        fp, fn = self.costs_by_row(costs)
        return row_costs(flagged_by_row(self.row_probabilities(method), fp, fn), 100 * fp, 100 * fn)

    @memo
    def decision(self, method: str, costs: Costs) -> Decision:
        if not self.cost_columns:
            return decision_of(self.table(method), costs.fp, costs.fn)
        rows = self.row_table.rescored(self.row_probabilities(method))
        return decision_by_row(rows, *self.costs_by_row(costs))

    @memo
    def cost_delta(self, method: str, costs: Costs) -> Interval:
        repair = self.held_out(method)
        if not self.cost_columns:
            return repair.cost_delta(costs.fp, costs.fn)
        change = np.subtract(self.paid(method, costs), self.paid(RAW, costs))
        return mean_interval(self.row_table, *change).widened(repair.inflation)

    @memo
    def certain_and_wrong(self, method: str) -> float:
        return certain_and_wrong(self.table(method), self.eps)

    @memo
    def unbinned_scores(self, method: str) -> dict[str, float]:
        return row_scores(self.table(method), self.eps) | self._grouped(method)._asdict()

    @memo
    def _grouped(self, method: str) -> Grouped:
        if method == RAW or not self.cross_fitted:
            return grouped_scores(self.table(method))
        repair, whole = self.held_out(method), self._grouped(RAW)
        if not repair.keeps_order and self.deal.coarse is not self.raw:
            whole = grouped_scores(self.deal.coarse)  # steps cannot tell merged scores apart
        return cross_fitted_scores(repair, whole, self._raw_fold_scores)

    @cached_property
    def _raw_fold_scores(self) -> Grouped:
        return fold_scores([fold.test for fold in self.deal.folds])

    @property
    def _losses(self) -> dict[str, Callable[[ScoreTable], RowValues]]:
        return {"brier": squared_errors, "log_loss": partial(log_losses, eps=self.eps)}

    @memo
    def interval(self, method: str, score: str) -> Interval:
        table = self.table(method)
        if score != "auc":
            return mean_interval(table, *self._losses[score](table)).clipped(0, float("inf"))
        if method != RAW and self.held_out(method).keeps_order:
            return self.interval(RAW, score)
        pooled, auc = auc_interval(table), self._grouped(method).auc
        shift = auc - pooled.estimate
        return Interval(auc, pooled.low + shift, pooled.high + shift).clipped(0, 1)

    @memo
    def delta_interval(self, method: str, score: str) -> Interval:
        repair = self.held_out(method)
        if score != "auc":
            return repair.loss_delta(self._losses[score])
        if repair.keeps_order:
            return Interval(0.0, 0.0, 0.0)
        # What ties do to AUC is all noise of the fit, which folds share.
        inflation = ALL_NOISE / repair.inflation if self.cross_fitted else 1.0
        return repair.rank_delta(auc_influence).widened(inflation)
