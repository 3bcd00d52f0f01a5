"""Conditions on one feature, and rules made of them. They are plain data, with their words."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import reduce
from operator import and_
from typing import Any, Literal

import numpy as np

from caliblab.data.arrays import Bools
from caliblab.data.cells import label_key
from caliblab.data.checks import check_choice, quoted
from caliblab.data.predictions import Column
from caliblab.rules.features import as_features, check_features, is_missing

Kind = Literal["range", "in", "not in", "missing", "present"]


@dataclass(frozen=True)
class Condition:
    """A test of one feature.

    A missing value meets no condition but "missing". A label that was never seen is treated as any
    other that is not listed: it fails "in" and meets "not in".

    Parameters
    ----------
    feature : str
        The column's name.
    kind : {"range", "in", "not in", "missing", "present"}
        What is tested.
    above, up_to : float, optional
        A range is `above < x <= up_to`. An end that is None is open.
    values : tuple of str, or tuple of float
        What "in" and "not in" list. Labels are compared by their `match_key`.

    Examples
    --------
    >>> print(Condition("age", "range", up_to=25))
    age is 25 or under
    >>> print(Condition("region", "not in", values=("north", "west")))
    region is not north or west
    """

    feature: str
    kind: Kind
    above: float | None = None
    up_to: float | None = None
    values: tuple[str, ...] | tuple[float, ...] = ()

    def __post_init__(self) -> None:
        check_choice(self.kind, "kind", ("range", "in", "not in", "missing", "present"))
        limits = [limit for limit in (self.above, self.up_to) if limit is not None]
        if bool(limits) != (self.kind == "range") or not all(map(math.isfinite, limits)):
            raise ValueError("a range needs a finite limit, and no other condition takes one")
        if bool(self.values) != (self.kind in ("in", "not in")):
            raise ValueError("'in' and 'not in' need values, and no other condition takes them")

    @property
    def on_labels(self) -> bool:
        """Whether it lists labels, so that its feature must be read as a category."""
        return any(isinstance(value, str) for value in self.values)

    def holds(self, feature: Column) -> Bools:
        """Which rows of a checked column meet the condition."""
        present = ~is_missing(feature)
        if self.kind == "missing":
            return ~present
        if self.kind == "present" or not present.any():
            return present
        if self.on_labels != bool(feature.labels):
            wanted = "labels" if self.on_labels else "numbers"
            raise ValueError(f"the feature {quoted(self.feature)} must hold {wanted}")
        if self.kind == "range":
            if self.above is not None:
                present &= feature.values > self.above
            if self.up_to is not None:
                present &= feature.values <= self.up_to
            return present
        if self.on_labels:
            keys = {match_key(str(value)) for value in self.values}
            among = np.array([match_key(label) in keys for label in feature.labels])[feature.values]
        else:
            among = np.isin(feature.values, self.values)
        holds: Bools = present & (among if self.kind == "in" else ~among)
        return holds

    def __str__(self) -> str:
        return f"{self.feature} is {self._words()}"

    def _words(self) -> str:
        if self.kind in ("missing", "present"):
            return "missing" if self.kind == "missing" else "not missing"
        if self.values:
            *others, last = map(_spelled, self.values)
            either = f"{', '.join(others)} or {last}" if others else last
            return either if self.kind == "in" else f"not {either}"
        if self.above is None:
            return f"{_spelled(self.up_to)} or under"
        if self.up_to is None:
            return f"over {_spelled(self.above)}"
        return f"over {_spelled(self.above)} and up to {_spelled(self.up_to)}"


@dataclass(frozen=True)
class Rule:
    """Conditions that must all hold.

    Parameters
    ----------
    conditions : tuple of Condition
        One or two, as the search and the repair make them.

    Examples
    --------
    >>> rule = Rule((Condition("age", "range", up_to=25), Condition("job", "missing")))
    >>> print(rule)
    age is 25 or under and job is missing
    """

    conditions: tuple[Condition, ...]

    def mask(self, features: Any) -> Bools:
        """Which rows the rule holds for.

        Parameters
        ----------
        features : data frame or dict of columns
            It must hold the features that the rule names. Others are not read.

        Returns
        -------
        ndarray of bool

        Examples
        --------
        >>> Rule((Condition("age", "range", up_to=25),)).mask({"age": [25, 26, None]})
        array([ True, False, False])
        """
        columns = features_for([self], features)
        return reduce(and_, (one.holds(columns[one.feature]) for one in self.conditions))

    def __str__(self) -> str:
        return " and ".join(map(str, self.conditions))


def features_for(rules: list[Rule], features: Any) -> dict[str, Column]:
    """The columns that the rules name, each read as the kind that its conditions need."""
    conditions = [condition for rule in rules for condition in rule.conditions]
    names = dict.fromkeys(condition.feature for condition in conditions)
    columns = as_features(features, names, {one.feature for one in conditions if one.on_labels})
    if columns:
        check_features(columns, len(columns[0].values))
    return dict(zip(names, columns, strict=True))


def match_key(label: str) -> str:
    """What two labels share if they are the same. A database may hold true and false as 1 and 0.

    >>> match_key(" North"), match_key("7.0"), match_key("TRUE")
    ('north', '7', '1')
    """
    key = label_key(label)
    return {"true": "1", "false": "0"}.get(key, key)


def _spelled(value: str | float | None) -> str:
    if isinstance(value, str):
        return value
    assert value is not None
    sign, grouping = "−" if value < 0 else "", "," if abs(value) >= 10_000 else ""  # not in a year
    return f"{sign}{abs(value):{grouping}.15g}"
