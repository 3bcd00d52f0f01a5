"""Predictions from what a caller passes to `analyze`: arrays, or a frame and its columns' names."""

from typing import Any

from caliblab.data.predictions import AnyPredictions
from caliblab.io.arrays import array_predictions
from caliblab.io.frames.reading import frame_predictions, is_frame


def predictions_from(data: Any, y_true: Any, y_prob: Any, **options: Any) -> AnyPredictions:
    given = {name: value for name, value in options.items() if value is not None}
    if is_frame(data) and isinstance(y_true, str | list | tuple):
        return frame_predictions(data, y_true, y_prob, **given)
    if (data is None) != (y_true is None) and y_prob is not None:
        return array_predictions(y_true if data is None else data, y_prob, **given)
    raise ValueError("analyze takes (y_true, y_prob), or (frame, y_true=NAME, y_prob=NAME)")
