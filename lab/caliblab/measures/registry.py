"""Find a measure, add one, and check inference against the annotations."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import fields
from typing import Any

import numpy as np

from caliblab.data.checks import check_choice
from caliblab.measures.catalogue import BUILT_IN, MEASURES, add
from caliblab.measures.formula import COUNTS, FUNCTIONS, NAME, MeasureLike, function_of, named
from caliblab.measures.inference import infer_properties
from caliblab.measures.measure import BinaryMeasure, Linear, Properties

_PROPERTIES = [field.name for field in fields(Properties)]
_AGREEMENT = 1e-8  # of inferred and declared coefficients, relatively: the tolerance of inference
_VERIFIED = ("decomposable", "skew_invariant", "tn_dependent_at_zero", "greater_is_better")


def _inferred(fn: MeasureLike, seed: int) -> dict[str, Any]:
    found = infer_properties(fn, seed=seed)
    return {name: getattr(found, name) for name in _PROPERTIES}


def get_measure(measure: MeasureLike) -> BinaryMeasure:
    """A named measure as it is annotated, or a formula or callable with inferred properties.

    Parameters
    ----------
    measure : str or callable
        A measure's name, a formula, or a function of (tp, fp, fn, tn).

    Returns
    -------
    BinaryMeasure
        The measure with its properties. Call it with (tp, fp, fn, tn).

    Examples
    --------
    >>> get_measure("sensitivity").name, get_measure("fp + 5*fn").total
    ('recall', (0.0, 1.0, 5.0, 0.0))
    """
    if known := named(measure):
        return known
    name = " ".join(measure.split()) if isinstance(measure, str) else "measure"
    return BinaryMeasure(name=name, fn=function_of(measure), **_inferred(measure, 0))


def register_measure(
    name: str,
    fn: MeasureLike,
    *,
    aliases: Sequence[str] = (),
    note: str = "",
    overwrite: bool = False,
    seed: int = 0,
    **overrides: Any,
) -> BinaryMeasure:
    """Name a measure for use in formulas and aggregation. Properties not given are inferred.

    Parameters
    ----------
    name : str
        Letters, digits and _. Case does not matter.
    fn : str or callable
        A formula, or a function of (tp, fp, fn, tn).
    aliases : sequence of str, optional
        Other names for it.
    note : str, optional
        A sentence on what it measures.
    overwrite : bool, default False
        Whether it may replace a measure of the same name.
    seed : int, default 0
        Splits the probes into those that are fitted and those that check the fit.
    **overrides : optional
        Properties to declare and not infer, such as `greater_is_better=False`.

    Returns
    -------
    BinaryMeasure
        The measure as it is registered.

    Examples
    --------
    >>> lift = register_measure("lift", "precision * n / (tp + fn)")  # doctest: +SKIP
    >>> float(lift(30, 10, 20, 140))  # doctest: +SKIP
    3.0
    """
    given = [name, *([aliases] if isinstance(aliases, str) else aliases)]
    name, *aliases = names = [_free_name(each, overwrite) for each in given]
    for key in overrides:
        check_choice(key, "an overridden property", _PROPERTIES)
    if overrides.get("linear") is not None:
        overrides["linear"] = _as_linear(overrides["linear"])
    properties = _inferred(fn, seed) | overrides
    measure = BinaryMeasure(
        name=name, fn=function_of(fn), aliases=tuple(aliases), note=note, **properties
    )
    # An overwritten measure takes its aliases with it.
    for alias in [alias for alias, old in MEASURES.items() if old.name in names]:
        del MEASURES[alias]
    add(measure)
    return measure


def _free_name(name: object, overwrite: bool) -> str:
    if not isinstance(name, str) or not re.fullmatch(NAME, name):
        raise ValueError(f"a name must be letters, digits and _, letter first, got {name!r}")
    if name.lower() in COUNTS or name.lower() in FUNCTIONS:
        raise ValueError(f"a name must not be that of a count or a function, got {name!r}")
    if name.lower() in MEASURES and not overwrite:
        raise ValueError(f"a name must be new unless overwrite=True, got {name!r}")
    return name.lower()


def _as_linear(pair: Any) -> Linear:
    both = np.asarray(pair, dtype=np.float64)
    if both.shape != (2, 4) or not np.isfinite(both).all() or not both[1].any():
        raise ValueError(f"linear must be two sets of four finite coefficients, got {pair!r}")
    a, b = (both / both[1, np.abs(both[1]).argmax()]).tolist()
    return tuple(a), tuple(b)


def verify_inference(
    names: Iterable[str] | None = None, seed: int = 0
) -> dict[str, dict[str, bool]]:
    """Check that inference finds the properties that measures are declared to have.

    Parameters
    ----------
    names : iterable of str, optional
        The measures to check. By default these are the built-in ones.
    seed : int, default 0
        Splits the probes into those that are fitted and those that check the fit.

    Returns
    -------
    dict
        For each name, whether each property matches, and under `"agrees"` whether all do.

    Examples
    --------
    >>> all(checks["agrees"] for checks in verify_inference().values())
    True
    """
    results = {}
    for name in [names] if isinstance(names, str) else BUILT_IN if names is None else names:
        declared = named(name)
        if declared is None:
            raise ValueError(f"a name must be that of a registered measure, got {name!r}")
        inferred = infer_properties(declared, seed=seed)
        checks = {key: getattr(declared, key) == getattr(inferred, key) for key in _VERIFIED}
        if declared.linear and inferred.linear:
            error = np.abs(np.subtract(declared.linear, inferred.linear)).max(axis=1)
            checks["linear"] = bool(
                (error <= _AGREEMENT * np.abs(declared.linear).max(axis=1)).all()
            )
        results[name] = checks | {"agrees": all(checks.values())}
    return results
