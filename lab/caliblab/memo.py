"""Remember results on the object that made them, so that they go when it goes."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

F = TypeVar("F", bound=Callable[..., Any])

# Enough for every method at a few settings, and a bound on what a dragged slider leaves behind.
_KEPT = 32


def memo(function: F) -> F:
    """Cache a method, or a function of a study or a table, by its other positional arguments."""

    @wraps(function)
    def remembered(owner: object, *arguments: object) -> object:
        kept = vars(owner).setdefault("_memo", {}).setdefault(function, {})
        if arguments not in kept:
            if len(kept) == _KEPT:
                del kept[next(iter(kept))]
            kept[arguments] = function(owner, *arguments)
        return kept[arguments]

    return cast(F, remembered)
