"""What a user can say about a file, and the error that asks for it."""

from collections.abc import Iterable, Sequence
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


def quoted(text: str) -> str:
    """A user's text for a sentence: short, and with control characters spelled out."""
    return repr(text if len(text) <= 60 else text[:59] + "…")


def listed(names: Sequence[str], limit: int = 12) -> str:
    """
    >>> listed(["a", "b", "c"]), listed(["a", "b", "c"], limit=1)
    ("'a', 'b' and 'c'", "'a' and 2 more")
    """
    shown = [quoted(name) for name in names[:limit]]
    if len(names) > limit:
        shown.append(f"{len(names) - limit:,} more")
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def counted(count: int, noun: str = "row") -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
