"""The one GROUP BY that a data frame's own engine runs. Only its small result comes back."""

from collections.abc import Mapping
from typing import Any

import narwhals as nw

from caliblab.checks import listed, quoted
from caliblab.io.frames.grid import grid_columns
from caliblab.io.sql_text import sql_name

MAX_CELLS = 10_000_000


def lazy_frame(frame: Any, numeric: list[str], others: list[str]) -> "nw.LazyFrame[Any]":
    """The frame in Narwhals, once it is seen to have these columns."""
    wrapped = nw.from_native(frame, pass_through=True)
    if not isinstance(wrapped, nw.DataFrame | nw.LazyFrame):
        raise ValueError(
            f"a pandas, Polars, DuckDB or PySpark frame is needed, got {type(frame).__name__}"
        )
    schema = wrapped.collect_schema()
    for name in numeric + others:
        if name not in schema:
            columns = listed([str(column) for column in schema])
            raise ValueError(f"there is no column {name!r}; the columns are {columns}")
    for name in numeric:
        if not schema[name].is_numeric():
            raise ValueError(f"column {quoted(name)} must hold numbers, got {schema[name]}")
    return wrapped.lazy()


def pooled_cells(
    frame: "nw.LazyFrame[Any]",
    score: str,
    weight: str | None,
    labels: Mapping[str, str],
    logits: bool,
) -> "nw.DataFrame[Any]":
    """A row for each cell of the grid and each mix of labels. `labels` maps roles to columns.

    `rows` sums the weights, and `moment` the weighted scores. Rows that lack a score or a weight
    have no `cell`.
    """

    def source(name: str) -> nw.Expr:
        # Spark would take a dot in a bare name for a field of a struct.
        return nw.col(sql_name(name, "spark") if frame.implementation.is_spark_like() else name)

    def number(name: str) -> nw.Expr:
        return source(name).cast(nw.Float64).fill_nan(None)

    given, count = nw.col("given"), nw.col("count")
    roles = {role: source(name) for role, name in labels.items()}
    if weight is None:
        frame = frame.select(given=number(score), **roles).with_columns(count=nw.lit(1.0))
    else:
        frame = (
            frame.select(given=number(score), count=number(weight), **roles)
            .filter(count.is_null() | (count != 0))
            .with_columns(given=nw.when(~count.is_null()).then(given))
            .with_columns(count.fill_null(1.0))
        )
    for name, column in (grid_columns(nw.col, logits) | {"moment": given * count}).items():
        frame = frame.with_columns(column.alias(name))
    cells = (
        frame.group_by("cell", *labels)
        .agg(
            nw.col("moment").sum(),
            rows=count.sum(),
            lightest=count.min(),
            lowest=given.min(),
            highest=given.max(),
        )
        .head(MAX_CELLS + 1)
        .collect()
    )
    if len(cells) > MAX_CELLS:
        raise ValueError(
            f"pooling may leave {MAX_CELLS:,} rows, got more: one of "
            f"{listed(list(labels.values()))} has too many different values"
        )
    return cells
