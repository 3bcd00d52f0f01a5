"""The analysis of binary predictions: one study for each model."""

from caliblab.analysis.binary.study import Study
from caliblab.checks import check_choice
from caliblab.memo import memo
from caliblab.predictions import Predictions
from caliblab.table import ScoreTable


class Analysis:
    kind = "binary"

    def __init__(self, predictions: Predictions, seed: int = 0) -> None:
        self.predictions = predictions
        self.seed = seed
        self.names = tuple(predictions.scores)
        self._studies: dict[str, Study] = {}

    def study(self, model: str = "") -> Study:
        """The named model's study, or that of the default model."""
        name = model or self.predictions.source.default_model or self.names[0]
        if name not in self._studies:
            check_choice(name, "model", self.names)
            data, split = self.predictions, self.predictions.calibration
            rows = self._test_rows(name)
            calibration = None if split is None else data.table(name, split)
            self._studies[name] = Study(name, rows, calibration, data.eps, self.seed)
        return self._studies[name]

    @memo
    def row_count(self, model: str) -> float:
        """How many test rows the model scored, whatever their importance."""
        study = self.study(model)
        if study.raw.squares is None:
            return study.raw.weight
        return len(self._test_rows(study.name))

    def _test_rows(self, name: str) -> ScoreTable:
        split = self.predictions.calibration
        return self.predictions.table(name, None if split is None else ~split)
