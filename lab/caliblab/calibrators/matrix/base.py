"""What the recalibrators of a whole matrix share."""

from abc import abstractmethod
from collections.abc import Iterable, Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from caliblab.calibrators.base import Recalibrator
from caliblab.multiclass.inputs import MAX_CLASSES, as_classes, multiclass_predictions, named_matrix
from caliblab.multiclass.matrix import Matrix
from caliblab.multiclass.rows import present
from caliblab.predictions import MulticlassPredictions


class MatrixCalibrator(Recalibrator):
    """A map from a row of class scores to probabilities. The classes are remembered by name."""

    classes_: tuple[str, ...]

    @abstractmethod
    def _fit(self, predictions: MulticlassPredictions) -> None: ...

    @abstractmethod
    def write(self, matrix: Matrix, out: Matrix) -> None:
        """Fill `out` with the recalibrated probabilities of a checked matrix."""

    @abstractmethod
    def _state(self) -> dict[str, Any]: ...

    @abstractmethod
    def _restore(self, state: Mapping[str, Any]) -> None: ...

    def fit(
        self,
        y_prob: ArrayLike,
        y_true: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        classes: Iterable[object] | None = None,
        logits: bool = False,
    ) -> Self:
        """Fit the map. With `logits=True`, `fit` and `predict` both take logits."""
        return self.fit_predictions(
            multiclass_predictions(
                y_true, y_prob, classes, logits=logits, sample_weight=sample_weight
            )
        )

    def fit_predictions(self, predictions: MulticlassPredictions) -> Self:
        """Fit on every row that has weight."""
        self._fit(present(predictions))
        self.classes_, self.logits_ = predictions.classes, predictions.logits
        return self

    def predict(self, y_prob: ArrayLike) -> Matrix:
        """Recalibrated rows that sum to 1, with columns in the order of `classes_`.

        A frame's columns are matched by name. Float32 stays float32.
        """
        self.check_fitted()
        matrix, _ = named_matrix(y_prob, self.classes_, self.logits_)
        out = np.empty_like(matrix)
        self.write(matrix, out)
        return out

    def to_dict(self) -> dict[str, Any]:
        """The fitted calibrator as plain JSON values."""
        self.check_fitted()
        shared = {"method": self.name, "classes": list(self.classes_), "logits": self.logits_}
        return shared | self._state()

    @classmethod
    def from_dict(cls, state: Mapping[str, Any]) -> Self:
        """Check and restore what `to_dict` gave. Other keys are ignored."""
        method, classes, logits = (state.get(key) for key in ("method", "classes", "logits"))
        if method != cls.name:
            raise ValueError(f"method must be {cls.name!r}, got {method!r:.80}")
        if not (
            isinstance(classes, list)
            and 2 <= len(classes) <= MAX_CLASSES
            and all(isinstance(name, str) for name in classes)
        ):
            raise ValueError(f"classes must list 2 to {MAX_CLASSES:,} names, got {classes!r:.80}")
        if not isinstance(logits, bool):
            raise ValueError(f"logits must be true or false, got {logits!r:.80}")
        calibrator = cls()
        calibrator.classes_, calibrator.logits_ = as_classes(classes), logits
        calibrator._restore(state)
        return calibrator
