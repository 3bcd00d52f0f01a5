"""One repair, judged on rows that it was not fitted on."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from caliblab.analysis.binary.folds import Fold
from caliblab.calibrators.base import Calibrator
from caliblab.data.arrays import Floats, is_sorted
from caliblab.data.table import PooledTable, RowValues, ScoreTable, concatenate
from caliblab.uncertainty.costs import cost_delta_interval
from caliblab.uncertainty.interval import Interval
from caliblab.uncertainty.means import mean_interval


class HeldOutRepair:
    """Each fold's table before and after its repair. Intervals are widened by `inflation`."""

    def __init__(
        self, calibrators: Sequence[Calibrator | None], folds: Sequence[Fold], inflation: float
    ) -> None:
        self.calibrators, self.inflation = calibrators, inflation
        self.before = [fold.test for fold in folds]
        self.after = [
            calibrator.rescore(test) if calibrator else test.moved(test.score)
            for calibrator, test in zip(self.calibrators, self.before, strict=True)
        ]

    @property
    def keeps_order(self) -> bool:
        return all(calibrator.map_.keeps_order for calibrator in self.calibrators if calibrator)

    @cached_property
    def pooled_after(self) -> list[PooledTable]:
        return [table.pooled() for table in self.after]

    @cached_property
    def table(self) -> PooledTable:
        """Every held-out row under its repaired probability."""
        return concatenate(self.pooled_after).pooled()

    def paired(self, before: Sequence[RowValues], after: Sequence[RowValues]) -> Interval:
        """The mean change in a value of each held-out row, given fold by fold."""
        changes = (
            np.concatenate([new[side] - old[side] for old, new in zip(before, after, strict=True)])
            for side in (0, 1)
        )
        return mean_interval(concatenate(self.before), *changes).widened(self.inflation)

    def loss_delta(self, losses: Callable[[ScoreTable], RowValues]) -> Interval:
        return self.paired([losses(t) for t in self.before], [losses(t) for t in self.after])

    def rank_delta(self, influence: Callable[[PooledTable], RowValues]) -> Interval:
        """The change in a statistic of the whole table, taken within folds by its influences."""
        after = []
        for rescored, pooled in zip(self.after, self.pooled_after, strict=True):
            values = influence(pooled)
            if pooled.score is not rescored.score:
                row = pooled.score.searchsorted(rescored.score)
                values = values[0][row], values[1][row]
            after.append(values)
        return self.paired([influence(t) for t in self.before], after)

    @cached_property
    def pairs(self) -> list[tuple[PooledTable, Floats, bool]]:
        """Each fold's raw table, its repaired scores, and whether those never fall."""
        return [
            (before, after.score, is_sorted(after.score))
            for before, after in zip(self.before, self.after, strict=True)
        ]

    def cost_delta(self, cost_fp: float, cost_fn: float) -> Interval:
        return cost_delta_interval(self.pairs, cost_fp, cost_fn).widened(self.inflation)
