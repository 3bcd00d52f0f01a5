"""What every recalibrator shares."""

import math
from abc import ABC, abstractmethod
from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from caliblab.arrays import LARGEST, Floats
from caliblab.calibrators.maps import Curve, Steps
from caliblab.checks import as_scores, check_range
from caliblab.table import ScoreTable, score_table


class Recalibrator(ABC):
    """Fit on calibration rows, then predict on others. Fitted attributes end in an underscore."""

    name: ClassVar[str]  # in JSON, flags and links
    label: ClassVar[str]  # for readers
    about: ClassVar[str]  # one sentence for the Method section

    logits_: bool

    def check_fitted(self) -> None:
        if not hasattr(self, "logits_"):
            raise ValueError(f"{type(self).__name__} must be fitted before it is used")

    @abstractmethod
    def check_loaded(self) -> None:
        """Refuse fitted attributes, read from a file, that no fit could have given."""

    @abstractmethod
    def parameters(self) -> dict[str, float]:
        """The fitted numbers that a reader would quote."""

    def caveat(self) -> str:
        """A sentence on anything that is amiss with the fit."""
        return ""

    def get_params(self, deep: bool = True) -> dict[str, float | None]:
        """The constructor's arguments, as scikit-learn's `clone` reads them."""
        return {}

    def set_params(self, **params: float | None) -> Self:
        """Start afresh, unfitted, with these arguments changed."""
        current = self.get_params()
        if unknown := params.keys() - current.keys():
            raise ValueError(f"{type(self).__name__} has no parameter {min(unknown)!r}")
        self.__dict__ = type(self)(**current | params).__dict__
        return self

    def __repr__(self) -> str:
        given = (
            f"{key}={value!r}" for key, value in self.get_params().items() if value is not None
        )
        return f"{type(self).__name__}({', '.join(given)})"


class Calibrator(Recalibrator):
    """A map from one score to a probability. A subclass supplies `_fit` and `parameters`."""

    map_: Curve | Steps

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

    def _checked(self, y_prob: ArrayLike) -> Floats:
        self.check_fitted()
        return as_scores(y_prob, self.logits_)

    def predict(self, y_prob: ArrayLike) -> Floats:
        """The recalibrated probability of each score."""
        given = self._checked(y_prob)
        return self.map_(given, self.logits_)

    def raw_threshold(self, threshold: float) -> float:
        """The lowest raw score whose recalibrated probability exceeds the threshold.

        Flagging `raw >= raw_threshold(t)` is flagging `predict(raw) > t`. It is a logit if the fit
        took logits, and NaN if no score is flagged or the map decreases.
        """
        self.check_fitted()
        check_range(threshold, "threshold", 0, 1)
        if self.map_.decreases:
            return math.nan

        def flagged(rank: int) -> bool:
            return bool(self.map_(_float_of(rank), self.logits_)[0] > threshold)

        # Floats are in the order of their bits, so bisecting those ends on the very float.
        high = int(np.float64(LARGEST if self.logits_ else 1.0).view(np.int64))
        low = -high if self.logits_ else 0
        if not flagged(high):
            return math.nan
        if flagged(low):
            return -math.inf if self.logits_ else 0.0
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (low, middle) if flagged(middle) else (middle, high)
        return float(_float_of(high)[0])

    def rescore(self, table: ScoreTable) -> ScoreTable:
        """The table's rows, in the same order, under the recalibrated probabilities."""
        score = self.map_(table.given, self.logits_)
        return table.moved(score) if self.map_.keeps_order else table.rescored(score)

    def check_loaded(self) -> None:
        if isinstance(self.map_, Steps):
            as_scores(self.map_.starts, self.logits_, "starts")


def _float_of(rank: int) -> Floats:
    return np.copysign(np.array([abs(rank)], np.int64).view(np.float64), float(rank))
