"""The first step of an analysis: which rows judge a model, and which fit its repairs."""

from dataclasses import dataclass, replace

import numpy as np

from caliblab.analysis.task import Task
from caliblab.data.arrays import Bools
from caliblab.data.predictions import AnyPredictions, Predictions


@dataclass(frozen=True, eq=False)
class ModelRows:
    """One model's rows. Without a split, `judged` and `fitting` mark the same ones.

    `forecast` has every row of `data` as a yes-or-no forecast. With many classes that is the top
    label, so whatever reads `forecast` serves both tasks.
    """

    name: str
    task: Task
    data: AnyPredictions
    forecast: Predictions
    judged: Bools
    fitting: Bools
    filling: Predictions | None = None

    @property
    def is_split(self) -> bool:
        return not np.array_equal(self.judged, self.fitting)

    def among(self, chosen: Bools) -> "ModelRows":
        """The chosen rows alone. If none of them is a test row, they are cross-fitted."""
        judged, fitting = self.judged & chosen, self.fitting & chosen
        return replace(self, judged=judged if judged.any() else fitting, fitting=fitting)


def rows_of(predictions: AnyPredictions, name: str) -> ModelRows:
    data = predictions.model(name)
    if isinstance(data, Predictions):
        task, forecast = Task.BINARY, data
    else:
        from caliblab.analysis.multiclass.study import top_label  # not on the page's way to start

        task, forecast = Task.MULTICLASS, top_label(data)
    scored, filling = ~np.isnan(forecast.scores[name]), None
    if task is Task.BINARY and data.unlabelled and "time" in data.columns:
        from caliblab.analysis.time.filling import filling_rows

        early = filling_rows(data.columns["time"].values, data.weight, data.unlabelled)
        filling = forecast.take(data.split(scored & early)[0])
        scored &= ~early
    judged, fitting = data.split(scored)
    if not judged.any():
        raise ValueError(f"{name!r} has no scored rows to be judged on")
    return ModelRows(name, task, data, forecast, judged, fitting, filling)
