"""Values read from a stored JSON file, checked against the types that they must have."""

import math
from collections.abc import Mapping
from dataclasses import is_dataclass
from typing import Any, Literal, get_args, get_origin, get_type_hints

import numpy as np

from caliblab.data.arrays import Floats
from caliblab.data.checks import check_choice

_TEXTS, _NUMBERS = tuple[str, ...], tuple[float, ...]
_PLAIN_TYPES = {
    bool: "true or false",
    str: "text",
    float: "a finite number",
    float | None: "a finite number or null",
}


def require(holds: object, rule: str, value: object) -> None:
    if not holds:
        raise ValueError(f"{rule}, got {value!r:.80}")


def fields_of(stored: Any, name: str, types: Mapping[str, Any]) -> dict[str, Any]:
    require(isinstance(stored, dict), f"{name} must be an object", stored)
    rule = f"{name} must have the keys {sorted(types)}"
    require(stored.keys() == types.keys(), rule, sorted(stored))
    return {key: restored(stored[key], key, hint) for key, hint in types.items()}


def restored(stored: Any, name: str, hint: Any) -> Any:
    """A JSON value as the type that is annotated. A dataclass checks its own fields."""
    if isinstance(hint, type) and is_dataclass(hint):
        return hint(**fields_of(stored, name, get_type_hints(hint)))
    if hint == Floats:
        return np.array(restored(stored, name, tuple[float, ...]))
    if get_origin(hint) is Literal:
        check_choice(stored, name, get_args(hint))
        return stored
    if get_origin(hint) is dict:
        require(isinstance(stored, dict), f"{name} must be an object", stored)
        return {key: restored(stored[key], f"each of {name}", get_args(hint)[1]) for key in stored}
    if hint == _TEXTS | _NUMBERS:
        has_text = isinstance(stored, list) and any(isinstance(item, str) for item in stored)
        return restored(stored, name, _TEXTS if has_text else _NUMBERS)
    if get_origin(hint) is tuple:
        require(isinstance(stored, list), f"{name} must be a list", stored)
        return tuple(restored(item, f"each of {name}", get_args(hint)[0]) for item in stored)
    finite = not isinstance(stored, float) or math.isfinite(stored)
    require(isinstance(stored, hint) and finite, f"{name} must be {_PLAIN_TYPES[hint]}", stored)
    return stored + 0.0 if isinstance(stored, float) else stored  # -0.0 becomes 0.0
