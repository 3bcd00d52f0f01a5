"""Everything about one model, computed when first asked for and then remembered."""

from collections.abc import Callable
from functools import cached_property, partial

from caliblab.analysis.binary.folds import Fold, cells_of, deal_folds
from caliblab.analysis.binary.held_out import Trial
from caliblab.analysis.binary.scores import (
    Grouped,
    cross_fitted_scores,
    fold_scores,
    grouped_scores,
    row_scores,
)
from caliblab.analysis.methods import ALL_METHODS, DEFAULT_METHODS, RAW
from caliblab.analysis.recommend import Recommendation, recommend
from caliblab.arrays import Floats
from caliblab.calibrators import CALIBRATORS
from caliblab.calibrators.base import Calibrator
from caliblab.decisions.cost import Decision, decision_of
from caliblab.memo import memo
from caliblab.metrics.binned import ReliabilityTable, reliability_of
from caliblab.metrics.scores import log_losses, squared_errors
from caliblab.table import PooledTable, ScoreTable
from caliblab.uncertainty.interval import MIN_EVENTS, Interval, withheld_reason
from caliblab.uncertainty.means import RowValues, auc_influence, auc_interval, mean_interval
from caliblab.uncertainty.refitting import ALL_NOISE

SCORES_WITH_INTERVALS = ("brier", "log_loss", "auc")


class Study:
    """A model's test rows, and the repairs fitted on its calibration rows.

    Without calibration rows, repairs are cross-fitted on the test rows. `method` is "raw" or a
    calibrator's name throughout.
    """

    def __init__(
        self, name: str, rows: ScoreTable, calibration: ScoreTable | None, eps: float, seed: int
    ) -> None:
        if not len(rows):
            raise ValueError(f"{name!r} has no scored rows to be judged on")
        self.name, self.eps, self.seed = name, eps, seed
        self.cross_fitted = calibration is None
        self.raw = rows.pooled()
        self._calibration_rows = rows if calibration is None else calibration

    @cached_property
    def calibration(self) -> PooledTable:
        """The rows that the exported calibrators are fitted on."""
        return self.raw if self.cross_fitted else self._calibration_rows.pooled()

    @cached_property
    def no_repair_reason(self) -> str:
        if len(self.calibration) and not withheld_reason(self.calibration):
            return ""
        rows = "rows" if self.cross_fitted else "calibration rows"
        return f"A repair needs at least {MIN_EVENTS} positive and {MIN_EVENTS} negative {rows}."

    @property
    def methods(self) -> tuple[str, ...]:
        return (RAW,) if self.no_repair_reason else ALL_METHODS

    def shown(self, extra: tuple[str, ...]) -> tuple[str, ...]:
        """The default methods, the recommended one, and any others that were asked for."""
        wanted = {*DEFAULT_METHODS, self.recommendation.method, *extra}
        return tuple(method for method in self.methods if method in wanted)

    @cached_property
    def _cells(self) -> tuple[PooledTable, Floats]:
        return cells_of(self.calibration)

    @cached_property
    def folds(self) -> list[Fold]:
        """Folds of the calibration rows."""
        return deal_folds(self._calibration_rows, *self._cells, self.seed)

    @memo
    def trial(self, method: str) -> Trial:
        if self.no_repair_reason:
            raise ValueError(self.no_repair_reason)
        return Trial(
            method, self.folds if self.cross_fitted else [Fold(self.calibration, self.raw)]
        )

    @cached_property
    def recommendation(self) -> Recommendation:
        if self.no_repair_reason:
            return recommend({})
        return recommend({method: self._validated_change(method) for method in CALIBRATORS})

    def _validated_change(self, method: str) -> Interval:
        if self.cross_fitted:
            return self.delta_interval(method, "log_loss")
        return Trial(method, self.folds).loss_delta(self._losses["log_loss"])

    @memo
    def calibrator(self, method: str) -> Calibrator:
        """The repair to ship, fitted on all calibration rows."""
        if self.cross_fitted and not self.no_repair_reason:
            return CALIBRATORS[method]().fit_table(self.raw)
        return self.trial(method).calibrators[0]

    def table(self, method: str) -> PooledTable:
        """The test rows under the method's probabilities."""
        return self.raw if method == RAW else self.trial(method).table

    @memo
    def reliability(self, method: str, bins: int, binning: str) -> ReliabilityTable:
        return reliability_of(self.table(method), bins, binning)

    @memo
    def decision(self, method: str, cost_fp: float, cost_fn: float) -> Decision:
        return decision_of(self.table(method), cost_fp, cost_fn)

    @memo
    def cost_delta(self, method: str, cost_fp: float, cost_fn: float) -> Interval:
        """Observed cost per 100 rows after the repair, minus that before."""
        return self.trial(method).cost_delta(cost_fp, cost_fn)

    @memo
    def scores(self, method: str, bins: int, binning: str) -> dict[str, float]:
        binned = self.reliability(method, bins, binning)
        return {"ece": binned.ece, "mce": binned.mce} | self.unbinned_scores(method)

    @memo
    def unbinned_scores(self, method: str) -> dict[str, float]:
        return row_scores(self.table(method), self.eps) | self._grouped(method)._asdict()

    @memo
    def _grouped(self, method: str) -> Grouped:
        if method == RAW or not self.cross_fitted:
            return grouped_scores(self.table(method))
        trial, whole = self.trial(method), self._grouped(RAW)
        if not trial.keeps_order and self._cells[0] is not self.raw:
            whole = grouped_scores(self._cells[0])  # steps cannot tell a cell's rows apart
        return cross_fitted_scores(trial, whole, self._raw_fold_scores)

    @cached_property
    def _raw_fold_scores(self) -> Grouped:
        return fold_scores([fold.test for fold in self.folds])

    @property
    def _losses(self) -> dict[str, Callable[[ScoreTable], RowValues]]:
        return {"brier": squared_errors, "log_loss": partial(log_losses, eps=self.eps)}

    @memo
    def interval(self, method: str, score: str) -> Interval:
        """The 95% interval of "brier", "log_loss" or "auc"."""
        table = self.table(method)
        if score != "auc":
            return mean_interval(table, *self._losses[score](table)).clipped(0, float("inf"))
        if method != RAW and self.trial(method).keeps_order:
            return self.interval(RAW, score)
        pooled, auc = auc_interval(table), self._grouped(method).auc
        shift = auc - pooled.estimate
        return Interval(auc, pooled.low + shift, pooled.high + shift).clipped(0, 1)

    @memo
    def delta_interval(self, method: str, score: str) -> Interval:
        """The paired 95% interval of a repair's change in "brier", "log_loss" or "auc"."""
        trial = self.trial(method)
        if score != "auc":
            return trial.loss_delta(self._losses[score])
        if trial.keeps_order:
            return Interval(0.0, 0.0, 0.0)
        # What ties do to AUC is all noise of the fit, which folds share.
        doubt = ALL_NOISE / trial.doubt if self.cross_fitted else 1.0
        return trial.rank_delta(auc_influence).widened(doubt)
