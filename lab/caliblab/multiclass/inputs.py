"""Match a caller's labels to the columns of their matrix, by name."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from caliblab.data.arrays import Indices
from caliblab.data.checks import as_weights, check_lengths, listed
from caliblab.data.matrix_checks import class_name, named_matrix
from caliblab.data.predictions import MulticlassPredictions


def as_labels(y_true: ArrayLike, classes: Sequence[str]) -> Indices:
    """The position of each label among the classes."""
    labels = np.asarray(y_true)
    if labels.ndim == 2 and labels.shape[1] == 1:
        labels = labels[:, 0]
    if labels.ndim != 1:
        raise ValueError(f"y_true must hold one label for each row, got shape {labels.shape}")
    by_position = all(name == str(position) for position, name in enumerate(classes))
    numbered = labels.dtype.kind in "biu" and labels.min(initial=0) >= 0
    if by_position and numbered and labels.max(initial=0) < len(classes):
        return labels.astype(np.intp, copy=False)
    position_of = {name: position for position, name in enumerate(classes)}
    values = labels.tolist()
    names = {label: class_name(label) for label in set(values)}
    if unknown := sorted(set(names.values()) - set(classes)):
        raise ValueError(
            f"each label in y_true must name a column ({listed(classes)}), got {listed(unknown)}; "
            "list the columns' classes in order with classes=, as their order is never guessed"
        )
    positions = {label: position_of[name] for label, name in names.items()}
    return np.fromiter(map(positions.__getitem__, values), np.intp, len(values))


def multiclass_predictions(
    y_true: ArrayLike,
    y_prob: ArrayLike,
    classes: Iterable[object] | None = None,
    *,
    logits: bool = False,
    sample_weight: ArrayLike | None = None,
) -> MulticlassPredictions:
    """Check a caller's labels and matrix, which may be a pandas or Polars frame.

    >>> multiclass_predictions(["low", "high"], [[0.8, 0.2], [0.4, 0.6]], ["low", "high"]).labels
    array([0, 1])
    """
    matrix, names = named_matrix(y_prob, classes, logits)
    labels = as_labels(y_true, names)
    weight = None if sample_weight is None else as_weights(sample_weight)
    check_lengths(y_true=labels, y_prob=matrix, sample_weight=weight)
    return MulticlassPredictions(
        matrix=matrix, labels=labels, classes=names, weight=weight, logits=logits
    )
