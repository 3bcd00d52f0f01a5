"""One repair of a matrix, judged on rows that it was not fitted on."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from caliblab.analysis.folds import FOLDS
from caliblab.calibrators.matrix import MATRIX_CALIBRATORS
from caliblab.calibrators.matrix.base import MatrixCalibrator
from caliblab.data.arrays import Floats, Indices
from caliblab.data.matrix import Matrix, probability_blocks, row_blocks, row_slices
from caliblab.data.predictions import MulticlassPredictions
from caliblab.data.table import ScoreTable
from caliblab.uncertainty.interval import Interval
from caliblab.uncertainty.means import mean_interval
from caliblab.uncertainty.refitting import jackknife_factor

# A repaired matrix of more entries than this keeps the input's float type, to bound the memory.
_MOST_FLOAT64_ENTRIES = 4_000_000
_BATCH_ENTRIES, _PROBE_ENTRIES = 2_000_000, 100_000


class RowFold(NamedTuple):
    """A repair is fitted on the rows `train`, and predicts the places `test` of the judged rows."""

    train: Indices
    test: Indices


def deal_folds(data: MulticlassPredictions, rows: Indices, seed: int) -> list[RowFold]:
    """Split each class of `rows` at random, whatever the order of the rows and of the columns."""
    rng = np.random.default_rng(seed)
    rank = np.argsort(np.argsort(data.classes))
    salt = rng.integers(2**64, size=len(rank), dtype=np.uint64)[rank] | np.uint64(1)
    fingerprint = np.empty(len(data.labels), dtype=np.uint64)
    for block_rows, block in row_blocks(data.matrix):
        bits = np.add(block, 0.0, out=block).view(np.uint64)  # -0.0 becomes 0.0
        bits ^= bits >> np.uint64(32)  # round numbers have no low bits to multiply
        fingerprint[block_rows] = np.einsum("ij,j->i", bits, salt)
    label = rank[data.labels[rows]]
    shuffled = np.lexsort((data.weights[rows], label, fingerprint[rows]))[
        rng.permutation(len(rows))
    ]
    dealt = shuffled[np.argsort(label[shuffled], kind="stable")]
    hands = [dealt[fold::FOLDS] for fold in range(min(FOLDS, len(rows)))]
    return [RowFold(np.delete(rows, hand), hand) for hand in hands]


class HeldOutMatrix:
    """A calibration split is one fold; cross-fitting has several."""

    def __init__(
        self, method: str, data: MulticlassPredictions, judged: Indices, folds: Sequence[RowFold]
    ) -> None:
        kind = MATRIX_CALIBRATORS[method]
        self.calibrators = [
            kind().fit_predictions(data.take(train)) if len(train) else None for train, _ in folds
        ]
        self._data, self._judged, self._folds = data, judged, folds

    @cached_property
    def inflation(self) -> float:
        """How much wider a cross-fitted change's interval must be; see `refitting_factor`."""
        if len(self.calibrators) == 1 or not self.calibrators[0]:
            return 1.0
        places = self._folds[0].test
        stride = len(places) * len(self._data.classes) // _PROBE_ENTRIES + 1
        probes = self._data.take(self._judged[places[::stride]])
        fitted = np.empty((len(self.calibrators), *probes.matrix.shape))
        for calibrator, out in zip(self.calibrators, fitted, strict=True):
            self._write(calibrator, probes.matrix, out)
        self._write(None, probes.matrix, raw := np.empty(probes.matrix.shape))
        return jackknife_factor(fitted, raw, probes.weights[:, None])

    def _write(self, calibrator: MatrixCalibrator | None, matrix: Matrix, out: Matrix) -> None:
        if calibrator:
            calibrator.write(matrix, out)
            return
        for rows, block in probability_blocks(matrix, self._data.logits):
            out[rows] = block

    def change(self, table: ScoreTable, before: Floats, after: Floats) -> Interval:
        """The paired 95% interval of the mean change in a value of each of the table's rows."""
        with np.errstate(invalid="ignore"):  # without a clip, both losses can be infinite
            change = after - before
            return mean_interval(table, change, change).widened(self.inflation)

    def repaired(self) -> MulticlassPredictions:
        """The judged rows under their repaired probabilities. It is too large to keep."""
        given, judged = self._data.matrix, self._judged
        small = given.size <= _MOST_FLOAT64_ENTRIES
        matrix = np.empty((len(judged), given.shape[1]), np.float64 if small else given.dtype)
        for calibrator, fold in zip(self.calibrators, self._folds, strict=True):
            for batch in row_slices(matrix[: len(fold.test)], _BATCH_ENTRIES):
                places = fold.test[batch]
                out = np.empty_like(matrix[: len(places)])
                self._write(calibrator, given[judged[places]], out)
                matrix[places] = out
        return replace(self._data.without_matrix().take(judged), matrix=matrix, logits=False)
