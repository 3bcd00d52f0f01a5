"""Predictions from what a caller passes to `analyze`: arrays, or a frame and its columns' names."""

from collections.abc import Callable
from inspect import signature
from typing import Any

from caliblab.data.predictions import AnyPredictions
from caliblab.io.arrays import array_predictions
from caliblab.io.frames.reading import frame_predictions, is_frame


def predictions_from(data: Any, y_true: Any, y_prob: Any, **options: Any) -> AnyPredictions:
    read: Callable[..., AnyPredictions]
    if is_frame(data) and isinstance(y_true, str):
        read, columns, kind = frame_predictions, [data, y_true, y_prob], "a frame"
    elif (data is None) != (y_true is None) and y_prob is not None:
        outcomes = y_true if data is None else data
        read, columns, kind = array_predictions, [outcomes, y_prob], "arrays"
    else:
        raise ValueError("analyze takes (y_true, y_prob), or (frame, y_true=NAME, y_prob=NAME)")
    given = {name: value for name, value in options.items() if value is not None}
    if idle := given.keys() - signature(read).parameters.keys():
        raise ValueError(f"{min(idle)}= has no effect on {kind}")
    return read(*columns, **given)
