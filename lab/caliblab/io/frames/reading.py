"""Predictions from a pandas, Polars, DuckDB or PySpark frame, pooled by the frame's own engine."""

from collections.abc import Sequence

from caliblab.predictions import Predictions


def is_frame(value: object) -> bool:
    """Whether a value is a data frame, as opposed to an array or a single column."""
    return hasattr(type(value), "columns")


def frame_predictions(
    frame: object,
    y_true: str,
    y_prob: str | Sequence[str],
    *,
    positive: object = None,
    weight: str | None = None,
    weights_are_counts: bool = False,
    split: str | None = None,
    calibration: object = None,
    groups: str | None = None,
    logits: bool = False,
) -> Predictions:
    """Pre-counted predictions, from one GROUP BY for each score column.

    Labels are read as in a file. `calibration` is the value of `split` that marks the rows on which
    repairs are fitted, if its name does not say so.
    """
    if weight is not None and not weights_are_counts:
        raise ValueError(
            "pooling a frame keeps only weights that count rows: say weights_are_counts=True, or "
            f"pass the columns as arrays, got weight={weight!r}"
        )
    # Narwhals is an extra, which callers who pass arrays never need.
    from caliblab.io.columns.choices import Choices
    from caliblab.io.frames.pooling import pooled_predictions

    names = tuple(y_prob) if isinstance(y_prob, list | tuple) else (y_prob,)
    for name in (y_true, *names, *(n for n in (weight, split, groups) if n is not None)):
        if not isinstance(name, str):
            raise ValueError(f"a frame's columns are chosen by name, got {name!r:.80}")
    if not names or y_true in names:
        raise ValueError(f"y_prob must name score columns other than y_true, got {y_prob!r}")
    choices = Choices(
        y_true=y_true,
        y_prob=tuple(dict.fromkeys(map(str, names))),
        positive=None if positive is None else str(positive),
        weight=weight,
        split=split,
        calibration=None if calibration is None else str(calibration),
        group=groups,
        logits=logits,
    )
    return pooled_predictions(frame, choices)
