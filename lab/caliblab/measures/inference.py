"""A measure's properties, found by probing it. This is numerical evidence, not proof."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache

import numpy as np

from caliblab.data.arrays import EPSILON, LARGEST, TINY, Floats, Indices
from caliblab.data.checks import check_count, check_range
from caliblab.measures.formula import MeasureLike, function_of
from caliblab.measures.measure import Coefficients, Function, Linear, Properties, evaluate

# These are set by hand. The tests check them on measures whose properties are known on paper.
_PROBES = 120
_SEARCH_PROBES = 40_000  # for a measure that is defined in few places
_ENOUGH_PROBES, _FEWEST_PROBES = 48, 12  # at which the measure is defined
_LARGE_COUNT, _SMALL_COUNT = 1e5, 20
_SMALL_ONE_IN = 5  # of so many probes, one is small in every cell
_COEFFICIENTS = 8  # of a ratio of weighted counts, so a fit needs as many probes
_TOLERANCE = 1e-8
_SCREEN = 1000  # how far past the tolerance a first, rough fit may be
_ROUNDING = 16 * EPSILON  # what a formula of a few operations can gather
_FINEST = 1e-12  # no coefficient is reported more precisely
_NOISE_MARGIN = 100  # times a fit's median miss; the coefficients' digits below that are dropped
# Counts are scaled by the nudge. A value that then moves by the second is rounding error, and a
# measure that moves by the third at over a quarter of the probes is nothing else.
_NUDGE, _UNSTEADY, _ERRATIC = 3e-13, 1e-3, 0.25
_MIXED_ONE_IN = 10  # if more corrections than this go against the rest, there is no direction
_LOG_SLACK = 0.01  # keeps the logarithm of a power of ten from rounding down a digit
_HUGE = 1e100  # keeps squares finite


@dataclass(frozen=True, kw_only=True)
class InferredProperties(Properties):
    """`residual` is the worst relative miss of the best ratio of weighted counts."""

    residual: float
    diagnostics: Mapping[str, float | str]


@cache
def _probes(count: int) -> Floats:
    """Whole counts, spread evenly over five orders of magnitude by a Kronecker sequence.

    The seed only splits these into points to fit and points to validate. Every seed therefore
    meets the same evidence, even of a kink in one small corner.
    """
    steps = np.sqrt([[2.0], [3.0], [5.0], [7.0]])
    index = np.arange(1, count + 1)
    largest = np.where(index % _SMALL_ONE_IN, _LARGE_COUNT, _SMALL_COUNT)
    probes: Floats = np.rint(largest ** (steps * index % 1))
    return probes


def _middle(values: Floats) -> float:
    return float(np.sort(values)[len(values) // 2]) if len(values) else 0.0


class _Scale:
    """A measure's values in units of their own spread, so that its size and offset drop out."""

    def __init__(self, values: Floats) -> None:
        self.centre = _middle(values)
        deviation = np.abs(values - self.centre)
        deviation = deviation[deviation > _ROUNDING * abs(self.centre)]
        self.varying = len(deviation)
        self.spread = min(_middle(deviation), LARGEST)
        # What rounding alone can do, as it does to 1e9 + precision.
        self.rounding = _ROUNDING * (1 + abs(self.centre) / self.spread) if self.varying else 0.0

    def standard(self, values: Floats) -> Floats:
        return (values / self.spread - self.centre / self.spread).clip(-_HUGE, _HUGE)

    def change(self, before: Floats, after: Floats) -> Floats:
        """Relative changes; NaN where either side is undefined."""
        start = self.standard(before)
        size: Floats = 1 + np.abs(start)
        return (self.standard(after) - start) / size


def _null_vector(equations: Floats) -> Floats:
    """The right singular vector of the smallest singular value, with the columns balanced."""
    sizes = np.abs(equations).max(axis=0) + TINY
    vector: Floats = np.linalg.svd(equations / sizes, full_matrices=False)[2][-1] / sizes
    return vector / float(np.abs(vector).max())


def _fit(counts: Floats, values: Floats, rows: Indices, tol: float) -> tuple[Linear | None, float]:
    """Solve M(v)·⟨b, v⟩ − ⟨a, v⟩ = 0 on the chosen rows, and check it on the others."""
    scale = _Scale(values)
    if 2 * scale.varying < len(values):  # a ratio of counts has no plateau
        return None, math.nan
    equations = np.concatenate([-counts, scale.standard(values) * counts]).T
    balanced = equations / np.abs(equations).max(axis=1, keepdims=True)
    solution = _null_vector(balanced[rows])
    residual = float(np.abs(balanced @ solution).max())
    if not residual <= _SCREEN * (tol + scale.rounding):
        return None, residual

    def slack(solution: Floats) -> Floats:
        size = np.abs(solution)
        return np.asarray(np.abs(equations) @ size + size[4:] @ counts)

    # The last word is with a refit on all rows, in relative terms, which no seed can sway.
    solution = _null_vector(equations / slack(_null_vector(balanced))[:, None])
    misses = np.abs(equations @ solution) / slack(solution)
    residual = float(misses.max())
    if not residual <= tol + scale.rounding:
        return None, residual
    size = np.abs(solution)
    noise = max(_NOISE_MARGIN * _middle(misses), scale.rounding, _FINEST)
    # Of equally large coefficients the first becomes +1, whichever rounding made the larger.
    solution /= solution[4 + np.argmax(size[4:] >= size[4:].max() * (1 - noise))]
    b = _rounded(solution[4:], noise)
    varying = solution[:4] * scale.spread
    a = varying + np.array(b) * scale.centre
    unit = max(noise * np.abs(varying).max(), _FINEST * max(np.abs(a).max(), abs(scale.centre)))
    return (_rounded(a, unit), b), residual


def _rounded(coefficients: Floats, unit: float) -> Coefficients:
    """Without the digits that are noise, and so depend on the seed."""
    digits = math.floor(_LOG_SLACK - math.log10(min(max(unit, math.ulp(0.0)), LARGEST)))
    return tuple(round(value, digits) + 0.0 for value in coefficients.tolist())


def _total(
    function: Function, counts: Floats, values: Floats, rows: Indices, tol: float
) -> Coefficients | None:
    """A total, less any constant, is decomposable once it is divided by the number of rows."""
    constant, doubled = evaluate(function, *(counts[:, :1] * [0, 2])).tolist()
    if doubled == values[0] != 0 and math.isnan(constant):
        return None  # the usual case, quickly: a function of the proportions alone
    per_row = (values - (0 if math.isnan(constant) else constant)) / counts.sum(axis=0)
    linear, _ = _fit(counts, per_row, rows, tol)
    return linear[0] if linear and linear[1] == (1, 1, 1, 1) else None


def _defined_probes(function: Function) -> tuple[Floats, Floats]:
    for count in (_PROBES, _SEARCH_PROBES):
        values = evaluate(function, *_probes(count))
        defined = np.flatnonzero(~np.isnan(values))[:_PROBES]
        if len(defined) >= _ENOUGH_PROBES:
            break
    return _probes(count)[:, defined], values[defined]


def _variations(counts: Floats) -> Floats:
    """Five altered copies of the counts, side by side."""
    copies = np.repeat(counts[:, None], 5, axis=1)
    nudged, skewed, zero, zero_more_tn, corrected = copies.transpose(1, 0, 2)
    nudged *= 1 + _NUDGE
    # Powers of two round nothing, and growing keeps clear of guards such as max(tp + fn, 1).
    skewed[::2, ::2] *= 16
    skewed[1::2, 1::2] *= 8
    zero[0] = zero_more_tn[0] = 0
    zero_more_tn[3] *= 16
    for turn, (wrong, right) in enumerate([(2, 0), (1, 3)]):
        moved = np.ceil(counts[wrong, turn::2] / 2)
        corrected[wrong, turn::2] -= moved
        corrected[right, turn::2] += moved
    return copies.reshape(4, -1)


def _flawed(flaw: str, points: int) -> InferredProperties:
    diagnostics: dict[str, float | str] = {"status": flaw, "points": points}
    return InferredProperties(flaw=flaw, residual=math.nan, diagnostics=diagnostics)


@np.errstate(all="ignore")
def properties_of(function: Function, seed: int = 0, tol: float = _TOLERANCE) -> InferredProperties:
    counts, values = _defined_probes(function)
    if len(values) < _FEWEST_PROBES:
        return _flawed("nowhere defined", len(values))
    scale = _Scale(values)
    if not scale.varying:
        return _flawed("constant", len(values))
    varied = evaluate(function, *_variations(counts)).reshape(5, -1)
    nudge, skew, _, tn, correction = scale.change(
        np.array([values, values, values, varied[2], values]), varied
    )
    # Where a nudge moves the value, it is rounding error: 0/0 in disguise, or recall + fnr − 1.
    steady = ~(np.abs(nudge) > _UNSTEADY + scale.rounding)
    if 4 * np.count_nonzero(np.abs(nudge) > _ERRATIC) > scale.varying:
        return _flawed("constant", len(values))
    counts, values = counts[:, steady], values[steady]

    bar = tol + scale.rounding
    skew_change, tn_change = (float(np.fmax.reduce(np.abs(c[steady]))) for c in (skew, tn))
    raised, lowered = (int(np.count_nonzero(sign * correction > bar)) for sign in (1, -1))
    flaw = "mixed" if _MIXED_ONE_IN * min(raised, lowered) > max(raised, lowered) else ""
    flaw = "blind" if np.fmax.reduce(np.abs(correction)) <= bar else flaw
    rows = np.random.default_rng(seed).permutation(len(values))[
        : max(len(values) // 2, _COEFFICIENTS)
    ]
    linear, residual = _fit(counts, values, rows, tol)
    return InferredProperties(
        linear=linear,
        total=None if linear or skew_change <= bar else _total(function, counts, values, rows, tol),
        skew_invariant=skew_change <= bar,
        tn_dependent_at_zero=tn_change > bar,
        greater_is_better=raised >= lowered or flaw == "mixed",
        flaw=flaw,
        residual=residual,
        diagnostics={
            "status": flaw or "ok",
            "points": len(values),
            "skew_change": skew_change,
            "tn_change": tn_change,
            "corrections_raising": raised,
            "corrections_lowering": lowered,
        },
    )


def infer_properties(
    fn: MeasureLike, *, seed: int = 0, tol: float = _TOLERANCE
) -> InferredProperties:
    """Find a measure's properties by probing it wherever it is defined.

    This is numerical evidence, not proof.

    Parameters
    ----------
    fn : str or callable
        A formula, or a function of (tp, fp, fn, tn).
    seed : int, default 0
        Splits the probes into those that are fitted and those that check the fit.
    tol : float, default 1e-8
        The largest miss that counts as none. It is relative to how much the measure varies, so the
        measure's scale does not matter.

    Returns
    -------
    InferredProperties
        `linear`, `decomposable`, `skew_invariant`, `tn_dependent_at_zero` and `greater_is_better`,
        with the `residual` and `diagnostics` behind them.

    Examples
    --------
    >>> infer_properties(lambda tp, fp, fn, tn: 2 * tp / (2 * tp + fp + fn)).linear
    ((1.0, 0.0, 0.0, 0.0), (1.0, 0.5, 0.5, 0.0))
    """
    check_count(seed, "seed", 0, 2**64)
    check_range(tol, "tol", 1e-15, 1e-2)
    return properties_of(function_of(fn), seed, tol)
