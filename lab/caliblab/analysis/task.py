"""The kinds of task that a model can have."""

from enum import StrEnum


class Task(StrEnum):
    """Each value also names the package, in `analysis` and `render/sections`, for it alone."""

    BINARY = "binary"
    MULTICLASS = "multiclass"
