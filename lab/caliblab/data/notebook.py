"""Results that show themselves in a notebook, in markup so plain that an untrusted one keeps it."""

from collections.abc import Iterable, Sequence
from dataclasses import astuple, fields, is_dataclass
from html import escape

import numpy as np

from caliblab.data import spelling


def plain_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    def line(element: str, cells: Sequence[str]) -> str:
        return (
            "<tr>" + "".join(f"<{element}>{escape(cell)}</{element}>" for cell in cells) + "</tr>"
        )

    return f"<table>{line('th', header)}{''.join(line('td', row) for row in rows)}</table>"


class Tabular:
    """For a dataclass whose fields are columns of one length, or else intervals."""

    def _repr_html_(self) -> str:
        assert is_dataclass(self)
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        if columns := {name: v for name, v in values.items() if isinstance(v, np.ndarray)}:
            rows = zip(*columns.values(), strict=True)
            return plain_table(list(columns), ([f"{value:.6g}" for value in row] for row in rows))
        intervals = (
            [name, *map(spelling.score, astuple(value))]
            for name, value in values.items()
            if is_dataclass(value) and not isinstance(value, type)
        )
        return plain_table(["", "estimate", "low", "high"], intervals)


class Svg(str):
    """A figure's file."""

    __slots__ = ()

    def _repr_svg_(self) -> str:
        return str(self)
