"""Class labels of any type as column numbers."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from caliblab.data.arrays import Indices

_SMALL = 1 << 16  # whole labels under this are counted in an array, which is quicker than a dict


def as_labels(values: ArrayLike, name: str) -> NDArray[Any]:
    if isinstance(mask := getattr(values, "mask", None), np.ndarray) and mask.any():
        raise ValueError(f"{name} must hold no missing values, got masked ones")
    labels = np.asarray(values)
    if labels.dtype.kind == "U" and isinstance(values, list | tuple):
        labels = np.asarray(values, dtype=object)  # or a NaN among text would become "nan"
    if labels.ndim not in (1, 2) or 0 in labels.shape[1:]:
        raise ValueError(f"{name} must be a column or a dense matrix, got shape {labels.shape}")
    return labels


def encode(
    truth: NDArray[Any], guess: NDArray[Any], classes: Sequence[object] | None
) -> tuple[tuple[object, ...], Indices, Indices]:
    """The classes, by default those that occur, sorted; and each column as positions in them."""
    found, codes = _distinct(np.concatenate([truth, guess], dtype=_common_type(truth, guess)))
    if classes is None:
        wanted = _sorted(found)
    else:
        wanted = list(classes)
        if len(set(wanted)) < len(wanted):
            raise ValueError(f"classes must be distinct, got {classes!r}")
    if wanted != found:
        position = {label: place for place, label in enumerate(wanted)}
        for label in found:
            if label not in position:
                raise ValueError(f"every label must be one of the classes, got {label!r}")
        codes = np.array([position[label] for label in found], dtype=np.intp)[codes]
    return tuple(wanted), codes[: len(truth)], codes[len(truth) :]


def _common_type(truth: NDArray[Any], guess: NDArray[Any]) -> type | None:
    """NumPy would join 1 and "1" as text, and signed and unsigned integers as rounded floats."""
    return None if truth.dtype.kind == guess.dtype.kind else object


def _distinct(labels: NDArray[Any]) -> tuple[list[Any], Indices]:
    # The bits of all labels together show at once if any is negative or large.
    if labels.dtype.kind in "iu" and 0 <= np.bitwise_or.reduce(labels) < _SMALL:
        codes = labels.astype(np.intp, copy=False)
        counts = np.bincount(codes)
        present = counts.nonzero()[0]
        if len(present) < len(counts):
            codes = (np.cumsum(counts > 0) - 1)[codes]
        return present.tolist(), codes
    items = labels.tolist()
    position = {label: place for place, label in enumerate(dict.fromkeys(items))}
    return list(position), np.fromiter(map(position.__getitem__, items), np.intp, len(items))


def _sorted(labels: list[Any]) -> list[Any]:
    for label in labels:
        if not isinstance(label, str | int) and not _is_whole(label):
            raise ValueError(f"a label must be text or a whole number, got {label!r}")
    if len({isinstance(label, str) for label in labels}) > 1:
        raise ValueError(f"labels must be all text or all numbers, got {labels[:10]!r}")
    return sorted(labels)


def _is_whole(label: object) -> bool:
    return isinstance(label, float | np.number | np.bool_) and float(label).is_integer()
