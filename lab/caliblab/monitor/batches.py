"""What a monitor keeps of a batch, and the batches that it must refuse."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from caliblab.analysis.time.periods import spell_time
from caliblab.data import spelling
from caliblab.data.predictions import Predictions

FULL = 0.95  # the share of a batch that must have an outcome; set by hand


@dataclass(frozen=True)
class Batch:
    """`fingerprint` stands for all `size` rows. `span` is the first and last time, if any."""

    name: str
    size: int
    fingerprint: str
    span: tuple[float, ...]

    def called(self, number: int) -> str:
        return f"batch {number}" + (f" ({self.name})" if self.name else "")


def _row_hashes(data: Predictions) -> NDArray[np.uint64]:
    """Each row's values, stirred together by SplitMix64's finaliser."""
    hashes = np.zeros(len(data), np.uint64)
    outcome = data.positives if data.outcome is None else data.outcome
    for column in (outcome, data.weight, *(data.scores[name] for name in sorted(data.scores))):
        if column is not None:
            hashes = (hashes ^ np.nan_to_num(column + 0.0, nan=-1).view(np.uint64)) + np.uint64(1)
            for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
                hashes = (hashes ^ hashes >> np.uint64(shift)) * np.uint64(factor)
    return hashes


def _fingerprint(hashes: NDArray[np.uint64]) -> str:
    """A sum, so that the order of the rows does not matter."""
    return f"{hashes.sum():016x}"


def _check_full(data: Predictions) -> None:
    share = data.source.labelled_share
    if waiting := data.unlabelled:
        labelled = data.weights.sum()
        missing = len(waiting) if waiting.weight is None else waiting.weight.sum()
        share = labelled / (labelled + missing)
    if share < FULL:
        raise ValueError(
            f"only {spelling.percent(share)} of this batch has an outcome, and outcomes that come "
            "early are seldom a fair sample. Wait for the rest, or remove the rows that will never "
            "have one"
        )


def new_batch(data: Predictions, name: str, seen: Sequence[Batch]) -> Batch:
    """The record of these rows, unless counting them could set off a false alarm."""
    hashes = _row_hashes(data)
    _check_full(data)
    span: tuple[float, ...] = ()
    if time := data.columns.get("time"):
        ends = np.array([time.values.min(), time.values.max()])
        span = tuple(ends.astype(np.float64).tolist())
        dates = " to ".join(dict.fromkeys(map(spell_time, ends)))
        name = f"{name}, {dates}" if name else dates
    batch = Batch(name, len(hashes), _fingerprint(hashes), span)
    for number, old in enumerate(seen, 1):
        if span and old.span and span[0] > old.span[1]:
            continue
        earlier = old.called(number)
        if batch.fingerprint == old.fingerprint:
            raise ValueError(f"the monitor has already seen these rows, as {earlier}")
        grown = number == len(seen) and old.size < batch.size
        if grown and old.fingerprint in map(
            _fingerprint, (hashes[: old.size], hashes[-old.size :])
        ):
            raise ValueError(f"the monitor has already seen some of these rows, as {earlier}")
        if span and old.span and span[0] < old.span[1]:
            raise ValueError(
                f"this batch begins before {earlier} ends, so the monitor may have seen some of "
                "its rows. If they are all new, give it without its time column"
            )
    return batch
