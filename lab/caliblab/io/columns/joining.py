"""Join the rows that repairs are judged on with a second file's, on which they are fitted."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from caliblab.checks import counted, listed, quoted
from caliblab.io.columns.choices import ReadError
from caliblab.predictions import MulticlassPredictions, Predictions


def joined(
    judged: Predictions | MulticlassPredictions, fitting: Predictions | MulticlassPredictions
) -> Predictions | MulticlassPredictions:
    if judged.calibration is not None:
        raise ReadError(
            "Rows to fit on come from a split or a second file, not both.", ["split"], [""]
        )
    first, second = _columns(judged), _columns(fitting)
    if _models(judged) != _models(fitting) or first.keys() != second.keys():
        raise ReadError(
            f"Both files must hold the same columns, got scores for {listed(_models(judged))} in "
            f"one and {listed(_models(fitting))} in the other."
        )
    if all(np.array_equal(first[key], second[key], equal_nan=True) for key in first):
        raise ReadError("The two files hold the same rows. A repair must be judged on other rows.")
    both: dict[Any, Any] = {key: np.concatenate([first[key], second[key]]) for key in first}
    rows, extra = len(next(iter(first.values()))), len(next(iter(second.values())))
    both["calibration"] = np.arange(rows + extra) >= rows
    if isinstance(judged, Predictions):
        both["scores"] = {name: both.pop(("scores", name)) for name in judged.scores}
    both["columns"] = {
        role: replace(column, values=np.pad(column.values, (0, extra), "edge"))
        for role, column in judged.columns.items()
    }
    title = quoted(fitting.source.title)
    notes = (
        *judged.source.notes,
        f"Repairs are fitted on the {counted(extra)} of {title}.",
        *(f"In {title}: {note}" for note in fitting.source.notes if note.startswith("Left out")),
    )
    return replace(judged, source=replace(judged.source, notes=notes), **both)


def _models(predictions: Predictions | MulticlassPredictions) -> list[str]:
    return list(predictions.scores if isinstance(predictions, Predictions) else predictions.classes)


def _columns(predictions: Predictions | MulticlassPredictions) -> dict[object, NDArray[Any]]:
    found: dict[object, NDArray[Any]] = {
        field: value for field, value in vars(predictions).items() if isinstance(value, np.ndarray)
    }
    if isinstance(predictions, Predictions):
        found |= {("scores", name): values for name, values in predictions.scores.items()}
    return found
