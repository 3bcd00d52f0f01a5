"""What every recalibrator shares."""

from abc import ABC, abstractmethod
from typing import ClassVar, Self

from numpy.typing import ArrayLike

from caliblab.arrays import Floats
from caliblab.calibrators.maps import Curve, Steps
from caliblab.checks import as_scores
from caliblab.table import PooledTable, ScoreTable, score_table


class Calibrator(ABC):
    """Fit on calibration rows, then predict on others. A subclass supplies `_fit` alone."""

    name: ClassVar[str]  # in JSON, flags and links
    label: ClassVar[str]  # for readers
    about: ClassVar[str]  # one sentence for the Method section

    map_: Curve | Steps
    logits_: bool

    @abstractmethod
    def _fit(self, table: ScoreTable) -> Curve | Steps: ...

    def fit(
        self,
        y_prob: ArrayLike,
        y_true: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        logits: bool = False,
    ) -> Self:
        """Fit the map. With `logits=True`, `fit` and `predict` both take logits."""
        return self.fit_table(score_table(y_true, y_prob, sample_weight, logits=logits))

    def fit_table(self, table: ScoreTable) -> Self:
        self.map_ = self._fit(table)
        self.logits_ = table.logit is not None
        return self

    def predict(self, y_prob: ArrayLike) -> Floats:
        """The recalibrated probability of each score."""
        if not hasattr(self, "map_"):
            raise ValueError(f"{type(self).__name__} must be fitted before it predicts")
        return self.map_(as_scores(y_prob, self.logits_), self.logits_)

    def rescore(self, table: ScoreTable) -> ScoreTable:
        """The table's rows, in the same order, under the recalibrated probabilities."""
        return table.rescored(self.map_(table.given, self.logits_))

    def pool(self, rescored: ScoreTable) -> PooledTable:
        """Pool what `rescore` made of a pooled table.

        A strictly increasing map makes no ties, even where floats round its values together.
        """
        if not self.map_.keeps_order:
            return rescored.pooled()
        return PooledTable(
            rescored.score, rescored.positive, rescored.total, None, rescored.squares
        )

    def parameters(self) -> dict[str, float]:
        """The fitted numbers that a reader would quote."""
        return {}

    def caveat(self) -> str:
        """A sentence on anything that is amiss with the fit."""
        return ""
