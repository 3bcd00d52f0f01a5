"""What a measure is, and how any callable becomes one that takes arrays."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from caliblab.data.arrays import Floats

CELLS = ("tp", "fp", "fn", "tn")
Coefficients = tuple[float, ...]  # one for each of the four cells
Linear = tuple[Coefficients, Coefficients]  # the numerator's and the denominator's
Function = Callable[[Floats, Floats, Floats, Floats], Floats]

_ROUNDING = 1e-11  # how far a formula on arrays may differ from the same on single numbers
_FEW_POINTS = 8  # so many of an array's values are checked one by one; set by hand


@dataclass(frozen=True, kw_only=True)
class Properties:
    """With v = (tp, fp, fn, tn), `linear` is the pair (a, b) for which M = ⟨a, v⟩ / ⟨b, v⟩.

    `total` is a, where M is a plain total ⟨a, v⟩ plus a constant. `flaw` is "constant",
    "nowhere defined", "blind" (to the predictions), "mixed" (in direction), or empty.
    """

    linear: Linear | None = None
    total: Coefficients | None = None
    skew_invariant: bool = False
    tn_dependent_at_zero: bool = False
    greater_is_better: bool = True
    flaw: str = ""

    @property
    def decomposable(self) -> bool:
        return self.linear is not None


@dataclass(frozen=True, kw_only=True)
class BinaryMeasure(Properties):
    """A function of the four counts, with its properties. It is NaN where it is undefined."""

    name: str
    fn: Function = field(repr=False)
    aliases: tuple[str, ...] = ()
    note: str = ""

    def __call__(self, tp: ArrayLike, fp: ArrayLike, fn: ArrayLike, tn: ArrayLike) -> Floats:
        counts = np.array(np.broadcast_arrays(tp, fp, fn, tn), dtype=np.float64)
        return evaluate(self.fn, *counts.reshape(4, -1)).reshape(counts.shape[1:])[()]


@np.errstate(all="ignore")
def evaluate(function: Function, *counts: Floats) -> Floats:
    """The values at aligned columns of counts; a division by zero or an overflow gives NaN."""
    values = function(*counts)
    return values * 0.0 + values


def vectorised(function: Callable[..., Any]) -> Function:
    """Take any callable to arrays. What it says of plain floats is the truth."""

    def at(tp: float, fp: float, fn: float, tn: float) -> float:
        try:
            value = function(tp, fp, fn, tn)
        except (ArithmeticError, ValueError):  # `math` raises ValueError outside its domains
            return math.nan
        try:
            return math.nan if value is None or isinstance(value, complex) else float(value)
        except (TypeError, ValueError):
            raise ValueError(f"a measure must return one number, got {value!r}") from None

    def one_by_one(counts: Floats) -> Floats:
        columns = counts.tolist()
        try:
            return np.fromiter(map(function, *columns), np.float64)
        except (ArithmeticError, TypeError, ValueError):
            return np.fromiter(map(at, *columns), np.float64)

    def at_once(counts: Floats) -> Floats | None:
        try:
            values = np.array(function(*counts.copy()), dtype=np.float64)
        except Exception:  # code for scalars fails on arrays in many ways
            return None
        if values.shape != counts.shape[1:]:
            return None
        # It can also succeed and be wrong, as `tp / np.sum([tp, fp])` is.
        defined = np.isfinite(values)
        checked = np.flatnonzero(defined)[:: len(values) // _FEW_POINTS]
        pairs = zip(values[checked].tolist(), one_by_one(counts[:, checked]).tolist(), strict=True)
        if not all(math.isclose(fast, true, rel_tol=_ROUNDING) for fast, true in pairs):
            return None
        # The callable may catch ZeroDivisionError, which arrays never raise.
        values[~defined] = one_by_one(counts[:, ~defined])
        return values

    def on_arrays(*columns: Floats) -> Floats:
        counts = np.array(columns)
        values = at_once(counts) if counts.shape[1] > _FEW_POINTS else None
        return one_by_one(counts) if values is None else values

    return on_arrays
