"""One GROUP BY on a frame's own engine. Its small result is read as a file of counts would be."""

from dataclasses import replace
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from caliblab.checks import listed, quoted
from caliblab.io.frames.buckets import FINE, bucket_columns
from caliblab.io.frames.table import FrameTable
from caliblab.io.reader import Choices, read_predictions
from caliblab.io.sql_text import sql_name
from caliblab.predictions import Predictions, Source

MAX_POOLED_ROWS = 10_000_000
_NOTE = (
    f"Scores were pooled in buckets no wider than 1/{FINE.steps:,}, nor than "
    f"{1 / FINE.bands:g} in log-odds."
)


def pooled_predictions(native: Any, choices: Choices) -> Predictions:
    """Each model's pooled rows, one model after another."""
    frame, models = nw.from_native(native).lazy(), choices.y_prob
    labels = [name for name in (choices.y_true, choices.split, choices.group) if name]
    numeric = [*models, choices.weight] if choices.weight else list(models)
    schema = frame.collect_schema()
    if absent := [name for name in numeric + labels if name not in schema]:
        raise ValueError(
            f"there is no column {absent[0]!r}; the columns are {listed(list(schema))}"
        )
    if text := [name for name in numeric if not schema[name].is_numeric()]:
        raise ValueError(f"column {quoted(text[0])} must hold numbers, got {schema[text[0]]}")
    parts = [_read_model(frame, model, labels, choices) for model in models]
    owner = np.repeat(models, [len(part.scores[m]) for m, part in zip(models, parts, strict=True)])

    def stacked(columns: list[Any]) -> Any:
        return None if columns[0] is None else np.concatenate(columns)

    score = stacked([column for part in parts for column in part.scores.values()])
    rows = stacked([part.weight for part in parts])
    return replace(
        parts[0],
        scores={model: np.where(owner == model, score, np.nan) for model in models},
        outcome=None,
        positives=rows * stacked([part.outcome for part in parts]),
        weight=rows,
        calibration=stacked([part.calibration for part in parts]),
        columns={
            role: replace(column, values=stacked([part.columns[role].values for part in parts]))
            for role, column in parts[0].columns.items()
        },
        source=Source(notes=tuple(dict.fromkeys(n for part in parts for n in part.source.notes))),
    )


def _read_model(
    frame: "nw.LazyFrame[Any]", model: str, labels: list[str], choices: Choices
) -> Predictions:
    pooled = _pooled(frame, model, labels, choices).head(MAX_POOLED_ROWS + 1).collect()
    if not len(pooled):
        raise ValueError("at least one row with weight is needed, got none")
    if len(pooled) > MAX_POOLED_ROWS:
        raise ValueError(
            f"pooling may leave {MAX_POOLED_ROWS:,} rows, got more: one of {listed(labels)} has "
            "too many different values"
        )
    count = choices.weight or "pooled rows"
    names = dict(zip(pooled.columns, [model, count, *labels], strict=True))
    table = FrameTable(pooled.sort("score").rename(names), [_NOTE])
    table.row_word = "pooled row"
    choices = replace(choices, y_prob=(model,), weight=count, weights_are_counts=True)
    predictions = read_predictions(table, choices).predictions
    assert isinstance(predictions, Predictions)
    return predictions


def _pooled(
    frame: "nw.LazyFrame[Any]", model: str, labels: list[str], choices: Choices
) -> "nw.LazyFrame[Any]":
    """A score and a count for each bucket and mix of labels, of which the outcome is the first."""

    def source(name: str) -> nw.Expr:
        # Spark would take a dot in a bare name for a field of a struct.
        return nw.col(sql_name(name, "spark") if frame.implementation.is_spark_like() else name)

    def number(name: str) -> nw.Expr:
        return source(name).cast(nw.Float64).fill_nan(None)

    given, count, moment, rows = map(nw.col, ["given", "count", "moment", "rows"])
    lowest, highest = nw.col("lowest"), nw.col("highest")
    keys = {f"label_{at}": source(name) for at, name in enumerate(labels)}
    weight = number(choices.weight) if choices.weight else nw.lit(1.0)
    frame = (
        frame.select(given=number(model), count=weight, **keys)
        .filter(count.is_null() | (count != 0))
        .with_columns(count.fill_null(1.0), given=nw.when(~count.is_null()).then(given))
        .with_columns(moment=given * count.abs(), rows=count.abs())
    )
    for name, column in bucket_columns(nw.col, choices.logits, FINE).items():
        frame = frame.with_columns(column.alias(name))
    pooled = frame.group_by("bucket", *keys).agg(
        moment.sum(), rows.sum(), count.min(), lowest=given.min(), highest=given.max()
    )
    # A bucket's outcomes must share one score, or it would leak them.
    alike = ["bucket", "unlabelled", *list(keys)[1:]]
    mean = moment.sum().over(alike) / rows.sum().over(alike)
    # Rounding in a sum must not take the mean out of its bucket, nor move a score that is alone.
    mean = mean.clip(lowest.min().over(alike), highest.max().over(alike))
    return pooled.with_columns(unlabelled=nw.col("label_0").is_null()).select(
        nw.when(~lowest.is_null()).then(mean).alias("score"),
        # A negative count stays in view, to be refused.
        nw.when(count < 0).then(count).otherwise(rows),
        *keys,
    )
