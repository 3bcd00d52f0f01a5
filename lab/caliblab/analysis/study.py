"""What a study of one model offers, whether it has two classes or many."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar, Protocol

import numpy as np

from caliblab.analysis.folds import Plan, plan_of
from caliblab.analysis.methods import ALL_METHODS, BLEND, DEFAULT_METHODS, RAW
from caliblab.analysis.settings import Costs, Settings
from caliblab.analysis.slices import Slice
from caliblab.calibrators.base import Calibrator, Recalibrator
from caliblab.data.arrays import Bools
from caliblab.data.memo import forget, memo
from caliblab.data.predictions import Predictions, Rows
from caliblab.data.table import PooledTable, RowValues
from caliblab.metrics.binned import ReliabilityTable, reliability_of
from caliblab.uncertainty.interval import Interval

if TYPE_CHECKING:
    from caliblab.calibrators.matrix.base import MatrixCalibrator
    from caliblab.uncertainty.change import Change


class Costed(Protocol):
    """Any decision. Its costs are per 100 rows."""

    @property
    def expected_cost(self) -> float: ...

    @property
    def observed_cost(self) -> float: ...


class Study(ABC):
    """A model's test rows, and the repairs fitted on its calibration rows or cross-fitted.

    Everything is computed when first asked for, and then remembered. `method` is "raw" or a
    repair's name throughout.
    """

    kind: ClassVar[str]  # the package of `render/sections` that serves this kind alone
    repairs: ClassVar[Mapping[str, type[Recalibrator]]]
    scores_with_intervals: ClassVar[tuple[str, ...]]

    # With late labels, the test rows of periods that are still filling, which are not judged.
    filling: Predictions | None = None

    def __init__(self, data: Rows, name: str, seed: int, scored: Bools) -> None:
        self.name, self.eps, self.seed = name, data.eps, seed
        self.cross_fitted = data.calibration is None
        # Among all rows, this model's test rows and calibration rows.
        self.judged, self.fitting = data.split(scored)
        if not self.judged.any():
            raise ValueError(f"{name!r} has no scored rows to be judged on")

    @property
    @abstractmethod
    def rows(self) -> Predictions:
        """The test rows and their columns, as a yes-or-no forecast: for a matrix, the top label."""

    @abstractmethod
    def table(self, method: str) -> PooledTable:
        """That forecast under the method's probabilities."""

    @property
    @abstractmethod
    def no_repair_reason(self) -> str:
        """Why no repair can be fitted, or "" if one can."""

    @property
    @abstractmethod
    def too_few_reason(self) -> str:
        """Why the test rows get no intervals, or "" if they do."""

    @abstractmethod
    def calibrator(self, method: str) -> "Calibrator | MatrixCalibrator":
        """The repair to ship, fitted on all calibration rows."""

    @abstractmethod
    def row_errors(self, method: str) -> RowValues:
        """The held-out squared error of each of `rows`."""

    @abstractmethod
    def unbinned_scores(self, method: str) -> dict[str, float]: ...

    @abstractmethod
    def certain_and_wrong(self, method: str) -> float:
        """The weight of the rows that gave what happened no more than `eps`."""

    @abstractmethod
    def interval(self, method: str, score: str) -> Interval:
        """The 95% interval of one of `scores_with_intervals`."""

    @abstractmethod
    def delta_interval(self, method: str, score: str) -> Interval:
        """The paired 95% interval of a repair's change in one of them."""

    @abstractmethod
    def decision(self, method: str, costs: Costs) -> Costed: ...

    @abstractmethod
    def cost_delta(self, method: str, costs: Costs) -> Interval:
        """Observed cost per 100 rows after the repair, minus that before."""

    @abstractmethod
    def check(self, settings: Settings) -> None:
        """Raise a `SettingError` for a setting that this study cannot take."""

    @cached_property
    def cost_columns(self) -> dict[str, float]:
        """The roles of the columns of costs, each with its mean."""
        columns = {role: self.rows.columns.get(role) for role in ("cost_fp", "cost_fn")}
        return {
            role: float(np.average(column.values, weights=self.rows.weight))
            for role, column in columns.items()
            if column
        }

    def costs(self, settings: Settings) -> Costs:
        """The costs of a mistake on these rows; where they differ by row, their means."""
        costs, means = settings.costs, self.cost_columns
        if not means:
            return costs
        return Costs(costs.fp * means.get("cost_fp", 1), costs.fn * means.get("cost_fn", 1))

    @property
    def class_slices(self) -> tuple[Slice, ...]:
        """With many classes, each against the rest, worst first."""
        return ()

    @property
    def raw(self) -> PooledTable:
        return self.table(RAW)

    @property
    def row_count(self) -> float:
        """How many test rows there are, whatever their importance."""
        return self.raw.weight if self.raw.squares is None else len(self.rows)

    @cached_property
    def change(self) -> "Change | None":
        """Whether calibration changed over time; None without a time column."""
        time, cluster = self.rows.columns.get("time"), self.rows.columns.get("cluster")
        if time is None:
            return None
        from caliblab.uncertainty.change import change_test  # not on the page's way to start

        codes = cluster.values if cluster else None
        return change_test(self.rows.table(self.name), time.values, codes)

    @cached_property
    def plan(self) -> Plan | None:
        """The folds of cross-fitting, where time or clusters decide them."""
        if not self.cross_fitted:
            return None
        changed = self.change.recent if self.change and self.change.found else None
        return plan_of(self.rows, self.seed, changed)

    @property
    def recent_rows(self) -> Bools | None:
        """Those of `rows` that the saved repair rests on, if a change has outdated the others."""
        return self.plan.fold >= self.plan.final[0] if self.plan and self.plan.final[0] else None

    @property
    def methods(self) -> tuple[str, ...]:
        fitted = () if self.no_repair_reason else self.repairs
        return tuple(method for method in ALL_METHODS if method == RAW or method in fitted)

    @property
    def repair(self) -> str:
        """The default repair, whether or not it is recommended; "raw" if none can be fitted."""
        return RAW if self.no_repair_reason else BLEND

    def shown(self, extra: tuple[str, ...], *, brief: bool = False) -> tuple[str, ...]:
        """Raw, the blend, any that were asked for and, unless `brief`, the two classic repairs."""
        wanted = {RAW, BLEND, *extra, *(() if brief else DEFAULT_METHODS)}
        return tuple(method for method in self.methods if method in wanted)

    @memo
    def reliability(self, method: str, bins: int, binning: str) -> ReliabilityTable:
        return reliability_of(self.table(method), bins, binning)

    def scores(self, method: str, bins: int, binning: str) -> dict[str, float]:
        binned = self.reliability(method, bins, binning)
        return {"ece": binned.ece, "mce": binned.mce} | self.unbinned_scores(method)

    def forget(self) -> None:
        """Free the tables and folds, which can be made again. What a ranking reads is kept."""
        forget(self, but={"row_probabilities", "_kept", "_raw_rows", "no_repair_reason"})

    def check_repair(self, method: str) -> None:
        if self.no_repair_reason:
            raise ValueError(self.no_repair_reason)
        if method not in self.repairs:
            raise ValueError(f"method must be one of {', '.join(self.repairs)}, got {method!r}")
