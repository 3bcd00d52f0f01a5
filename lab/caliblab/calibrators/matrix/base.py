"""What the recalibrators of a whole matrix share."""

from abc import abstractmethod
from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from caliblab.calibrators.base import Recalibrator
from caliblab.data.checks import as_weights, check_count
from caliblab.data.matrix import Matrix
from caliblab.data.matrix_checks import MAX_CLASSES, as_classes, named_matrix
from caliblab.data.predictions import MulticlassPredictions
from caliblab.multiclass.inputs import as_labels, multiclass_predictions
from caliblab.multiclass.rows import present


class MatrixCalibrator(Recalibrator):
    """A map from a row of class scores to probabilities. The classes are remembered by name."""

    classes_: tuple[str, ...]

    @abstractmethod
    def _fit(self, predictions: MulticlassPredictions) -> None: ...

    @abstractmethod
    def write(self, matrix: Matrix, out: Matrix) -> None:
        """Fill `out` with the recalibrated probabilities of a checked matrix."""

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
        self._fit(data := present(predictions))
        self.classes_ = data.classes
        self._note_fit(data.logits, effective_rows(data))
        return self

    def predict(self, y_prob: ArrayLike) -> Matrix:
        """Recalibrated rows that sum to 1, with columns in the order of `classes_`.

        A frame's columns are matched by name. Float32 stays float32.
        """
        self.check_fitted()
        scores = _hundredths(y_prob) if self.origin_.percent else y_prob
        matrix, _ = named_matrix(scores, self.classes_, self.logits_)
        out = np.empty_like(matrix)
        self.write(matrix, out)
        return out

    def score(
        self, y_prob: ArrayLike, y_true: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> float:
        """Minus the Brier score of the predictions, for searches that take higher as better."""
        error = self.predict(y_prob)
        error[np.arange(len(error)), as_labels(y_true, self.classes_)] -= 1
        weight = None if sample_weight is None else as_weights(sample_weight)
        return -float(np.average((error**2).sum(axis=1), weights=weight))

    def check_loaded(self) -> None:
        check_count(len(as_classes(self.classes_)), "the number of classes", 2, MAX_CLASSES)


def effective_rows(data: MulticlassPredictions) -> float:
    """The number of rows; with importance weights, the number that they are worth (Kish)."""
    whole = float(data.weights.sum())
    return whole if data.weights_are_counts else 1 / float(((data.weights / whole) ** 2).sum())


def _hundredths(values: Any) -> Any:
    return (values if hasattr(values, "columns") else np.asarray(values, dtype=float)) / 100
