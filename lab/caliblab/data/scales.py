"""The scale of a column of scores: which values it can hold, and what they stand for."""

from __future__ import annotations

import math
from dataclasses import dataclass
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from caliblab.data.arrays import LARGEST, Bools
from caliblab.data.checks import check_choice

# A value this far outside its range, as a share of the range's end, is a rounding error: single
# precision keeps seven digits.
_ROUNDING = 1e-6
# Up to this size, no sum or square of scores overflows.
_LARGEST_SCORE = 1e100


class Range(NamedTuple):
    """The values that a scale allows, and words for one of them and for several."""

    low: float
    high: float
    one: str
    several: str


SCALES = {
    "probability": Range(0, 1, "a probability from 0 to 1", "probabilities"),
    "percent": Range(0, 100, "a percentage from 0 to 100", "percentages"),
    "logit": Range(-LARGEST, LARGEST, "a finite logit", "logits"),
    "log": Range(-math.inf, 0, "a log-probability of 0 or less", "log-probabilities"),
    "odds": Range(1, LARGEST, "a price in decimal odds of 1 or more", "decimal odds"),
    "score": Range(-_LARGEST_SCORE, _LARGEST_SCORE, "a finite score", "rising scores"),
}


@dataclass(frozen=True)
class Scale:
    """How a model's scores are written.

    Parameters
    ----------
    name : {"probability", "percent", "logit", "log", "odds", "score"}
        "log" is the natural logarithm of a probability, and "odds" are a bookmaker's decimal odds.
        A "score" is any number that rises with the chance, such as a rating.
    centre, spread : float
        Only for a "score", which is repaired as if `(score - centre) / spread` were a logit.
        `Scale.of` takes both from the column. A negative spread serves a score that falls.
    percent_sign : bool
        Whether the column is text such as "49.52%", which exported SQL then reads. As in a
        spreadsheet, that is the probability 0.4952, unless the scale is "percent".

    Examples
    --------
    >>> Scale("percent").convert([25, 50])
    array([0.25, 0.5 ])
    >>> Scale("odds").convert([[1.5, 3, 3]])
    array([[0.5 , 0.25, 0.25]])
    """

    name: str = "probability"
    centre: float = 0.0
    spread: float = 1.0
    percent_sign: bool = False

    def __post_init__(self) -> None:
        check_choice(self.name, "scale", SCALES)
        for part, value in ("centre", self.centre), ("spread", self.spread):
            if not (isinstance(value, Real) and abs(value) <= _LARGEST_SCORE):
                raise ValueError(f"a scale's {part} must be a number and not huge, got {value!r}")
        if abs(self.spread) < 1 / _LARGEST_SCORE:
            raise ValueError(f"a scale's spread must not be 0 or next to it, got {self.spread!r}")
        if self.name != "score" and (self.centre, self.spread) != (0, 1):
            raise ValueError(f"only a score has a centre and a spread, got them for {self.name}")
        if self.percent_sign and self.name not in ("probability", "percent"):
            raise ValueError(f"{self.range.several} are not written with a % sign")

    @classmethod
    def of(cls, name: str, values: ArrayLike) -> Scale:
        """The scale of this name for a column or a matrix of scores.

        Parameters
        ----------
        name : str
            As for `Scale`.
        values : array-like
            The scores. Those that are missing or invalid are passed over.

        Returns
        -------
        Scale
            For a "score", the centre is the median, and the spread is the mean distance from it.

        Examples
        --------
        >>> Scale.of("score", [1, 2, 3, 4, 5])
        Scale(name='score', centre=3.0, spread=1.2, percent_sign=False)
        """
        if name != "score":
            return cls(name)
        given = np.asarray(values, np.float64)
        given = given[np.abs(given) <= _LARGEST_SCORE]
        if not given.size:
            return cls(name)
        centre = float(np.median(given))
        spread = float(np.abs(given - centre).mean())
        return cls(name, centre, spread if spread >= 1 / _LARGEST_SCORE else 1.0)

    @property
    def range(self) -> Range:
        """The lowest and the highest value, and the words for a value in a message."""
        return SCALES[self.name]

    @property
    def logits(self) -> bool:
        """Whether `convert` gives logits. Otherwise it gives probabilities."""
        return self.name in ("logit", "score")

    @property
    def falls(self) -> bool:
        """Whether a higher value stands for a lower chance."""
        return self.name == "odds" or self.spread < 0

    def invalid(self, values: ArrayLike) -> Bools:
        """Which values lie outside the scale's range by more than a rounding error.

        Parameters
        ----------
        values : array-like
            Scores of any shape. NaN is missing, and not invalid.

        Returns
        -------
        ndarray of bool
        """
        given, (low, high, *_) = np.asarray(values), self.range
        slack = _ROUNDING * (100 if self.name == "percent" else 1)
        outside: Bools = (given < np.float64(low - slack)) | (given > np.float64(high + slack))
        return outside

    def check(self, values: NDArray[Any], name: str) -> None:
        """Raise a `ValueError` for the first value that is missing or outside the range.

        Parameters
        ----------
        values : ndarray
            A column, or a matrix of rows by classes.
        name : str
            What the message calls the values.
        """
        valid = (values >= np.float64(self.range.low)) & (values <= np.float64(self.range.high))
        if not valid.all():
            place = np.unravel_index(valid.argmin(), valid.shape)
            raise ValueError(
                f"each value of {name} must be {self.range.one}, "
                f"got {values[place].item()!r} at position {place[0]}"
            )

    def convert(self, values: ArrayLike) -> NDArray[Any]:
        """Valid scores as probabilities or, if `logits` is true, as logits.

        Parameters
        ----------
        values : array-like
            A column, or a matrix of rows by classes. A row of odds is normalised to sum to 1,
            which takes the bookmaker's margin from each class in proportion.

        Returns
        -------
        ndarray
            Of the same shape. NaN stays NaN, and a matrix of float32 stays float32.
        """
        given = np.asarray(values)
        if given.dtype != np.float32 or given.ndim < 2:
            given = given.astype(np.float64, copy=False)
        match self.name:
            case "percent":
                return _within_0_and_1(given / 100)
            case "logit":
                return given
            case "log":
                return _within_0_and_1(np.exp(given))
            case "odds":
                implied = _within_0_and_1(1 / given)
                if implied.ndim == 2 and implied.shape[1] > 1:
                    implied /= implied.sum(axis=1, keepdims=True)
                return implied
            case "score":
                return np.asarray((given - self.centre) / self.spread)
        return _within_0_and_1(given)


def _within_0_and_1(values: NDArray[Any]) -> NDArray[Any]:
    """Rounding errors are clipped. A large matrix that has none is not copied."""
    return values.clip(0, 1) if ((values < 0) | (values > 1)).any() else values
