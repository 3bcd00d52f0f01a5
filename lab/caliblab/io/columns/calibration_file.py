"""The rows on which repairs are fitted: adding a second file's, and keeping them apart."""

from dataclasses import fields, replace
from typing import Any

import numpy as np

from caliblab.calibrators.by_group import NO_GROUP
from caliblab.data.checks import counted, listed, quoted
from caliblab.data.predictions import AnyPredictions, Column, Predictions
from caliblab.io.columns.choices import Answer, ReadError, question
from caliblab.io.columns.evidence import repeats


def joined(judged: AnyPredictions, fitting: AnyPredictions) -> AnyPredictions:
    if judged.calibration is not None:
        message = "Rows to fit on come from a split or a second file, not both."
        raise question(message, [Answer("Judge all rows of the first file", {"split": ""})])
    first, second = _arrays(judged), _arrays(fitting)
    if _models(judged) != _models(fitting) or first.keys() != second.keys():
        raise ReadError(
            f"Both files must hold the same columns, got scores for {listed(_models(judged))} in "
            f"one and {listed(_models(fitting))} in the other."
        )
    both: dict[str, Any] = {key: np.concatenate([first[key], second[key]]) for key in first}
    both["calibration"] = np.arange(len(judged) + len(fitting)) >= len(judged)
    if isinstance(judged, Predictions) and isinstance(fitting, Predictions):
        both["scores"] = {m: np.append(judged.scores[m], fitting.scores[m]) for m in judged.scores}
    both["columns"] = {
        role: _extended(role, column, fitting.columns.get(role), len(fitting))
        for role, column in judged.columns.items()
    }
    title = quoted(fitting.source.title)
    notes = (
        *judged.source.notes,
        f"Repairs are fitted on the {counted(len(fitting))} of {title}.",
        *(f"In {title}: {note}" for note in fitting.source.notes if note.startswith("Left out")),
    )
    return apart(replace(judged, source=replace(judged.source, notes=notes), **both))


def apart(predictions: AnyPredictions) -> AnyPredictions:
    """The predictions, unless the rows to fit on repeat those to judge."""
    if predictions.calibration is None:
        return predictions
    outcome: Any
    if isinstance(predictions, Predictions):
        score = predictions.scores[predictions.models[0]]
        outcome = predictions.positives if predictions.outcome is None else predictions.outcome
    else:
        score, outcome = predictions.matrix[:, 0].astype(np.float64), predictions.labels
    # Counted rows are alike only if their counts are.
    counts = np.sqrt(predictions.weights) if predictions.weights_are_counts else 0
    if repeats(score + np.pi * np.asarray(outcome) + counts, predictions.calibration):
        raise ReadError(
            "The rows to fit repairs on are the same rows as those to judge. A repair must be "
            "judged on other rows; with no rows set aside, it is cross-fitted."
        )
    return predictions


def _extended(role: str, column: Column, other: Column | None, rows: int) -> Column:
    """Where the second file lacks the column, its rows are unrelated, ungrouped and earliest."""
    if role == "cluster":
        more = column.values.max() + 1 + (np.arange(rows) if other is None else other.values)
        return Column(column.name, np.append(column.values, more))
    if not column.labels:
        alike = other is not None and other.values.dtype == column.values.dtype
        more = other.values if other and alike else np.full(rows, column.values.min())
        return Column(column.name, np.append(column.values, more))
    other = other or Column(column.name, np.zeros(rows, np.intp), (NO_GROUP,))
    labels = {label: at for at, label in enumerate(sorted({*column.labels, *other.labels}))}
    codes = [np.array([labels[label] for label in c.labels])[c.values] for c in (column, other)]
    return Column(column.name, np.concatenate(codes), tuple(labels))


def _models(predictions: AnyPredictions) -> list[str]:
    return list(predictions.scores if isinstance(predictions, Predictions) else predictions.classes)


def _arrays(predictions: AnyPredictions) -> dict[str, Any]:
    values = {each.name: getattr(predictions, each.name) for each in fields(predictions)}
    return {name: value for name, value in values.items() if isinstance(value, np.ndarray)}
