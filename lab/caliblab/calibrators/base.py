"""What every recalibrator shares."""

import copy
import datetime
import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from caliblab import __version__
from caliblab.calibrators.maps import Map, Steps
from caliblab.data.arrays import LARGEST, Floats
from caliblab.data.checks import as_floats, as_scores, check_range, refuse
from caliblab.data.table import ScoreTable, as_binary_scores, score_table
from caliblab.metrics.scores import brier_score


@dataclass(frozen=True)
class Origin:
    """The input that a calibrator takes, and the fit that made it. What is unknown is empty."""

    column: str = ""
    percent: bool = False
    group_column: str = ""
    rows: float | None = None
    date: str = ""
    version: str = ""


class Recalibrator(ABC):
    """Fit on calibration rows, then predict on others. Fitted attributes end in an underscore."""

    name: ClassVar[str]  # in JSON, flags and links
    label: ClassVar[str]  # for readers
    about: ClassVar[str]  # one sentence for the Method section

    logits_: bool
    origin_: Origin = Origin()

    def _note_fit(self, logits: bool, rows: float) -> None:
        today = datetime.date.today().isoformat()
        self.logits_, self.origin_ = logits, Origin("", False, "", round(rows), today, __version__)

    @property
    def scale(self) -> str:
        """What the scores must be: "probability", "percent" or "logit"."""
        return "logit" if self.logits_ else "percent" if self.origin_.percent else "probability"

    def reading(
        self,
        column: str | None = None,
        *,
        percent: bool | None = None,
        group_column: str | None = None,
    ) -> Self:
        """A copy that knows its input. With `percent=True`, it takes scores from 0 to 100."""
        self.check_fitted()
        if percent and self.logits_:
            raise ValueError("a calibrator that was fitted on logits cannot take percentages")
        told: dict[str, Any] = {"column": column, "percent": percent, "group_column": group_column}
        known = copy.copy(self)
        known.origin_ = replace(self.origin_, **{k: v for k, v in told.items() if v is not None})
        return known

    def check_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():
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

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "logits_")

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import Tags, TargetTags  # only scikit-learn itself asks

        return Tags(estimator_type=None, target_tags=TargetTags(required=True))

    def __repr__(self) -> str:
        given = (
            f"{key}={value!r}" for key, value in self.get_params().items() if value is not None
        )
        return f"{type(self).__name__}({', '.join(given)})"


class Calibrator(Recalibrator):
    """A map from one score to a probability. A subclass supplies `_fit` and `parameters`.

    `y_prob` is a column of scores, or the two columns of `predict_proba`.
    """

    map_: Map

    @abstractmethod
    def _fit(self, table: ScoreTable) -> Map: ...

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
        self._note_fit(table.logit is not None, effective_rows(table))
        return self

    def _checked(self, y_prob: ArrayLike) -> Floats:
        """Probabilities or logits, from scores on the calibrator's scale."""
        self.check_fitted()
        if not self.origin_.percent:
            return as_binary_scores(y_prob, self.logits_)
        given = as_floats(y_prob, "y_prob")
        if not (valid := (given >= 0) & (given <= 100)).all():
            refuse(given, valid, "y_prob must hold percentages between 0 and 100")
        return given / 100

    def predict(self, y_prob: ArrayLike) -> Floats:
        """The recalibrated probability of each score."""
        given = self._checked(y_prob)
        return self.map_(given, self.logits_)

    def score(
        self, y_prob: ArrayLike, y_true: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> float:
        """Minus the Brier score of the predictions, for searches that take higher as better."""
        return -brier_score(y_true, self.predict(y_prob), sample_weight=sample_weight)

    def raw_threshold(self, threshold: float) -> float:
        """The lowest raw score whose recalibrated probability exceeds the threshold.

        Flagging `raw >= raw_threshold(t)` is flagging `predict(raw) > t`. It is on the calibrator's
        scale, and NaN if no score is flagged or the map decreases.
        """
        self.check_fitted()
        check_range(threshold, "threshold", 0, 1)
        if self.map_.decreases:
            return math.nan

        def flagged(rank: int) -> bool:
            return bool(self.predict(_float_of(rank))[0] > threshold)

        # Floats are in the order of their bits, so bisecting those ends on the very float.
        highest = {"probability": 1, "percent": 100, "logit": LARGEST}[self.scale]
        high = int(np.float64(highest).view(np.int64))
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


def effective_rows(table: ScoreTable) -> float:
    """The number of rows; with importance weights, the number that they are worth (Kish)."""
    squares = sum(float(each.sum()) for each in table.squares or ()) or table.weight
    return table.weight * (table.weight / squares)


def _float_of(rank: int) -> Floats:
    return np.copysign(np.array([abs(rank)], np.int64).view(np.float64), float(rank))
