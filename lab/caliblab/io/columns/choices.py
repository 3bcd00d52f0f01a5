"""What a user can say about a file, and the error that asks for it."""

from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Choices:
    """How to read a table. None leaves a choice to the reader; "" turns an optional column off."""

    y_true: str | None = None
    y_prob: tuple[str, ...] = ()
    positive: str | None = None
    # The predicted label: a row is then positive where it equals the true one (top-label).
    predicted: str | None = None
    weight: str | None = None
    weights_are_counts: bool = False
    split: str | None = None
    # The value of the split column that marks the rows on which repairs are fitted.
    calibration: str | None = None
    group: str | None = None
    # A pre-counted table has these two columns in place of an outcome.
    positives: str | None = None
    rows: str | None = None
    logits: bool = False
    # The scores run from 0 to 100, with or without a % sign.
    percent: bool = False
    missing: tuple[str, ...] = ()
    skip_invalid: bool = False
    sheet: str | None = None
    encoding: str | None = None


class ReadError(ValueError):
    """A file that cannot be read as it stands.

    `fields` names the `Choices` that could resolve it, likeliest first, and `candidates` holds
    values for the first of them. The message names no flag and no control: each door adds its own.
    """

    def __init__(
        self, message: str, fields: Iterable[str] = (), candidates: Iterable[str] = ()
    ) -> None:
        super().__init__(message)
        self.fields = tuple(fields)
        self.candidates = tuple(candidates)
