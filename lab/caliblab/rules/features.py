"""Features as columns: numbers or days with NaN for a missing one, or categories with labels."""

import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from typing import Any, Literal

import numpy as np

from caliblab.data.arrays import Bools, Floats
from caliblab.data.cells import has_leading_zero, numbers_less
from caliblab.data.checks import listed, quoted
from caliblab.data.column import Column
from caliblab.data.dates import DateError, Times, dates_in_digits, is_like_a_date
from caliblab.data.names import TRUE_AND_FALSE
from caliblab.data.roles import FEWEST_CLUSTERS, NO_GROUP, Cells, cells_of, parse

# The plain names of a missing category. "none" and "NA" are labels, such as a plan or a region.
NO_LABEL = "", "nan", "null", "<na>", NO_GROUP
_INFINITY = re.compile(r"[-+]?inf(inity)?", re.IGNORECASE)  # a ratio may well be infinite
_IDENTIFIER_NAME = re.compile(r"(^|[\W_])(?i:id|uuid)$|[a-z]I[dD]$")
# Whole numbers that chance would have repeated so often, yet never repeat, were handed out.
_EXPECTED_REPEATS = 10
# These save time: a column with so many different texts is judged by a look at this many.
_MANY_TEXTS, FIRST_LOOK = 10_000, 1000

# What a rule needs a feature to be. With None, its cells decide.
FeatureKind = Literal["labels", "numbers", "dates"] | None


def as_features(features: Any, kinds: Mapping[str, FeatureKind] | None = None) -> list[Column]:
    """The columns of a frame or a dict: all, or those that `kinds` names, each read as its kind."""
    is_frame = hasattr(features, "shape") and hasattr(features, "columns")  # a lazy one is not
    if not (is_frame or isinstance(features, Mapping)):
        raise ValueError(
            f"features must be a data frame or a dict of columns, got {type(features).__name__}"
        )
    given = list(getattr(features, "column_names", getattr(features, "columns", features)))
    keys = {str(key): key for key in given}
    if len(keys) < len(given):
        raise ValueError("each feature needs a name of its own, but some names are repeated")
    kinds = dict.fromkeys(keys) if kinds is None else kinds
    if absent := [name for name in kinds if name not in keys]:
        raise ValueError(f"features must include {listed(absent)}, got {listed(list(keys))}")
    return [_column(features[keys[name]], name, kind) for name, kind in kinds.items()]


def _column(values: Any, name: str, kind: FeatureKind) -> Column:
    if isinstance(values, Column):
        return values
    dtype: Any = getattr(values, "dtype", None)  # making an array of a column of text is slow
    if (dtype if hasattr(dtype, "kind") else np.asarray(values).dtype).kind == "m":
        raise ValueError(f"the feature {quoted(name)} holds timedeltas: give numbers, such as days")
    return feature_of(cells_of(values, name), kind)


def feature_of(cells: Cells, kind: FeatureKind = None) -> Column:
    """Dates or numbers if every cell is one or is missing, and none a code such as 01234."""
    if kind in (None, "dates") and (times := _dates_of(cells)) is not None:
        days = (times - np.datetime64("1970")) / np.timedelta64(1, "D")
        return Column(cells.name, np.floor(days), dated=True)
    if cells.values.dtype.kind == "M":
        dates = np.datetime_as_string(cells.values, "auto")
        return _category(cells_of(np.where(dates == "NaT", "", dates), cells.name))
    if kind == "labels" or (cells.values.dtype == bool and kind != "numbers"):
        return _category(cells)
    if cells.texts is None:
        values = cells.values.astype(np.float64, copy=False)
        return Column(
            cells.name, numbers_less(values, ".", cells.missing) if cells.missing else values
        )
    if len(cells.texts) > _MANY_TEXTS and _numbers_of(cells.texts[:FIRST_LOOK], cells) is None:
        # Most likely identifiers, which are set aside. Tidying each would take seconds.
        blank = {*NO_LABEL, *map(str.casefold, cells.missing)}
        labels = (NO_GROUP if text.strip().casefold() in blank else text for text in cells.texts)
        return Column(cells.name, cells.values, tuple(labels))
    numbers = _numbers_of(as_digits(cells.texts) if kind == "numbers" else cells.texts, cells)
    return _category(cells) if numbers is None else Column(cells.name, numbers[cells.values])


def as_digits(texts: Sequence[str]) -> list[str]:
    """With 1 for true and 0 for false, as a flag may be saved either way."""
    digits = {word: digit for digit, word in TRUE_AND_FALSE}
    return [digits.get(text.strip().lower(), text) for text in texts]


def are_like_dates(texts: Sequence[str]) -> bool:
    """Whether most are, going by about fifty of them."""
    some = [text for text in texts[:: len(texts) // 50 + 1] if text.casefold() not in NO_LABEL]
    return 2 * sum(map(is_like_a_date, some)) > len(some)


def _dates_of(cells: Cells) -> Times | None:
    """None unless all are dates, in an order that is not in doubt. No quantity is a Unix time."""
    with suppress(DateError):
        if cells.values.dtype.kind == "M" or are_like_dates(cells.texts or ()):
            return parse("time", cells).values
        if cells.texts is None:
            values = cells.values.astype(np.float64, copy=False)
        elif all(text.isdigit() for text in cells.texts if text and text not in cells.missing):
            values = numbers_less(cells.texts, ".", cells.missing)[cells.values]
        else:
            return None
        return dates_in_digits(values, cells.date_order)
    return None


def _numbers_of(texts: Sequence[str], cells: Cells) -> Floats | None:
    """None if one of them is a word or a code."""
    values = numbers_less(texts, cells.decimal, cells.missing)
    if first_word(texts, values) is not None or any(map(has_leading_zero, texts)):
        return None
    return values


def _category(cells: Cells) -> Column:
    return parse("group", cells._replace(missing=(*cells.missing, *NO_LABEL)))


def first_word(texts: Sequence[str], values: Floats) -> int | None:
    """The position of the first text that is no number. As `values`, such a text is infinite."""
    infinite = np.flatnonzero(np.isinf(values)).tolist()
    return next((at for at in infinite if not _INFINITY.fullmatch(texts[at].strip())), None)


def check_features(features: Collection[Column], rows: int) -> None:
    if not features:
        raise ValueError("at least one feature is needed, got none")
    for feature in features:
        if len(feature.values) != rows:
            raise ValueError(
                f"the feature {quoted(feature.name)} must have a value for each of {rows:,} rows, "
                f"got {len(feature.values):,}"
            )


def is_missing(feature: Column) -> Bools:
    if feature.labels:
        return np.array([label == NO_GROUP for label in feature.labels]).take(feature.values)
    return np.asarray(np.isnan(feature.values))


def is_identifier(feature: Column, rows: Floats) -> bool:
    """Whether it holds what looks like one for each row, or many values under such a name.

    A few values name shops or sites. `rows` says how many rows each entry stands for.
    """
    present = ~is_missing(feature)
    values, count = np.sort(feature.values[present]), rows[present].sum()
    distinct = 1 + np.count_nonzero(values[1:] != values[:-1])
    if _IDENTIFIER_NAME.search(feature.name) and distinct >= FEWEST_CLUSTERS:
        return True
    if (
        feature.dated
        or distinct < 2
        or not (np.isfinite(values) & (values == values.round())).all()
    ):
        return False
    repeats = count - distinct
    if feature.labels:
        return bool(repeats == 0)
    expected = count**2 / 2 / (values[-1] - values[0] + 1)  # the birthday problem
    return bool(repeats == 0 and expected > _EXPECTED_REPEATS)
