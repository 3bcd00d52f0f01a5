"""Predictions from what a caller passes to `analyze`: arrays, or a frame and its columns' names."""

from typing import Any

from caliblab.data.checks import listed
from caliblab.data.predictions import AnyPredictions
from caliblab.io.arrays import array_predictions
from caliblab.io.frames.reading import frame_predictions, is_frame


def predictions_from(data: Any, y_true: Any, y_prob: Any, **options: Any) -> AnyPredictions:
    given = {name: value for name, value in options.items() if value is not None}
    if is_frame(data) and isinstance(y_true, str | list | tuple):
        return frame_predictions(data, y_true, y_prob, **given)
    if is_frame(data) and y_true is None and y_prob is None and given.get("multilabel"):
        return frame_predictions(data, (), (), **given)  # the columns pair up by their names
    if (data is None) != (y_true is None) and y_prob is not None:
        return array_predictions(y_true if data is None else data, y_prob, **given)
    if is_frame(data):
        names = listed(list(map(str, getattr(data, "column_names", data.columns))))
        kind = "[NAME, ...]" if given.get("multilabel") else "NAME"
        raise ValueError(f"with a frame, analyze takes y_true={kind}, y_prob={kind} among {names}")
    raise ValueError("analyze takes (y_true, y_prob), or (frame, y_true=NAME, y_prob=NAME)")
