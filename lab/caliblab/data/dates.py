"""Dates and times, as people and programs save them."""

import re
import warnings
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any

import numpy as np
from numpy.typing import NDArray

from caliblab.data.arrays import Floats
from caliblab.data.cells import MISSING, cell_text, numbers, trimmed
from caliblab.data.checks import quoted

# Seconds as datetime64, or floats where time is a plain number such as a season.
Times = NDArray[Any]

_SECONDS = "datetime64[s]"
_CLOCK = re.compile(
    r"[ T,:]*(?<![\d+])(\d\d?):(\d\d)(?::(\d\d)(?:[.,]\d+)?)?\s*(?:([AP])\.?M\.?)?"
    r"\s*(?:Z|UTC|GMT)?(?:[-+]\d\d:?(?:\d\d)?)?",
    re.IGNORECASE,
)
_YEAR_LAST = re.compile(r"(\d\d?)([-./ ])\s?(\d\d?)\2\s?(?:\d\d){1,2}")


class DateError(ValueError):
    """`cell` is no date, or if `swappable`, could have either its day or its month first."""

    def __init__(self, cell: str, fault: str, swappable: bool = False) -> None:
        super().__init__(f"{quoted(cell)} {fault}")
        self.cell, self.swappable = cell, swappable


def as_times(values: Any) -> Times:
    """Dates, their text, or numbers, with NaT or NaN where one is missing.

    >>> as_times(["31/01/2024", "1 Feb 2024 3:30 PM", None]).astype(str).tolist()
    ['2024-01-31T00:00:00', '2024-02-01T15:30:00', 'NaT']
    """
    array = np.asarray(values)
    if array.dtype.kind == "M":
        return array.astype(_SECONDS)
    if array.dtype.kind in "iuf":
        return times_of_numbers(array.astype(np.float64))
    codes: dict[object, int] = {}
    rows = [codes.setdefault(value, len(codes)) for value in array.tolist()]
    return times_of_texts(list(map(cell_text, codes)))[rows]


def times_of_numbers(values: Floats) -> Times:
    """Numbers stay as they are, unless all spell dates: 20240131, 202401, or a Unix time."""
    given = ~np.isnan(values)
    known = values[given]
    low, high = (known.min(), known.max()) if known.size else (0, 0)
    times = np.full(len(values), np.datetime64("NaT", "s"))
    for unit in 1, 1e3, 1e6, 1e9:
        if 6e8 * unit < low and high < 4e9 * unit:  # from 1989 to 2096
            times[given] = (known // unit).astype(np.int64).astype(_SECONDS)
            return times
    if low >= 190001 and high <= 220012:
        known, low, high = known * 100 + 1, low * 100 + 1, high * 100 + 1
    if low >= 19000101 and high <= 22001231 and not (known % 1).any():
        year, month, day = (known.astype(np.int64) // unit for unit in (10_000, 100, 1))
        months = ((year - 1970) * 12 + month % 100 - 1).astype("datetime64[M]")
        days = months.astype("datetime64[D]") + (day % 100 - 1)
        if ((month - 1) % 100 < 12).all() and (days.astype(months.dtype) == months).all():
            times[given] = days
            return times
    return values


def times_of_texts(
    cells: Sequence[str], day_first: bool | None = None, decimal: str = "."
) -> Times:
    """Give each distinct cell once. A clock is read as written, whatever zone follows it."""
    if (iso := iso_times(cells)) is not None:
        return iso
    texts = [trimmed(cell) for cell in cells]
    given = [at for at, text in enumerate(texts) if text.casefold() not in {"nat"} | MISSING]
    texts = [texts[at] for at in given]
    if np.isfinite(numbers(texts[:9], decimal)).all():
        values = np.full(len(cells), np.nan)
        values[given] = numbers(texts, decimal)
        if not np.isinf(values).any():
            return times_of_numbers(values)
    times = np.full(len(cells), np.datetime64("NaT", "s"))
    times[given] = _written(texts, day_first) if (iso := iso_times(texts)) is None else iso
    return times


def iso_times(cells: Sequence[str]) -> Times | None:
    """None unless all are ISO 8601 or empty. NumPy reads those far faster than dateutil."""
    with suppress(ValueError, Warning), warnings.catch_warnings(action="error"):
        texts = np.array(cells, "S19")
        if ((np.strings.find(texts, b"-") == 4) | (texts == b"")).all():
            return texts.astype(_SECONDS)
    return None


def _written(texts: Sequence[str], day_first: bool | None) -> Times:
    """Days are few even where every row has its own clock, so dateutil sees only the days."""
    days, seconds = zip(*map(_without_clock, texts), strict=True)
    distinct = sorted(set(days))
    if day_first is None:
        day_first = _day_comes_first(distinct)
    parsed = {day: _day(day, day_first) for day in distinct}
    for day, text in zip(days, texts, strict=True):
        if parsed[day] is None:
            raise DateError(text, "is not a date")
    since_1970 = np.array([parsed[day] for day in days], np.int64) + np.array(seconds, np.int64)
    return since_1970.astype(_SECONDS)


def _without_clock(text: str) -> tuple[str, int]:
    if not (clock := _CLOCK.search(text)):
        return text, 0
    hour, minute, second, half = clock.groups("0")
    hours = int(hour) if half == "0" else int(hour) % 12 + 12 * (half in "pP")
    day = text[: clock.start()] + " " + text[clock.end() :]
    return day.strip(), 3600 * hours + 60 * int(minute) + int(second)


def _day_comes_first(days: Sequence[str]) -> bool:
    found = [match for day in days if (match := _YEAR_LAST.fullmatch(day))]
    # Nobody writes the month first with dots.
    day_first = [match[0] for match in found if int(match[1]) > 12 or match[2] == "."]
    month_first = [match[0] for match in found if int(match[3]) > 12]
    if day_first and month_first:
        raise DateError(month_first[0], f"has its month first, and {quoted(day_first[0])} its day")
    doubtful = [match[0] for match in found if int(match[1]) != int(match[3])]
    if doubtful and not (day_first or month_first):
        raise DateError(doubtful[0], "could have its day or its month first", swappable=True)
    return bool(day_first)


def _day(text: str, day_first: bool) -> int | None:
    """Seconds from 1970 to the start of a day, week, month or quarter."""
    from dateutil import parser

    year_last = _YEAR_LAST.fullmatch(text)
    if year_last and int(year_last[3 if day_first else 1]) > 12:
        return None  # dateutil would swap the two without a word
    if quarter := re.fullmatch(r"(\d{4})[- ]?Q([1-4])", text, re.IGNORECASE):
        text = f"{quarter[1]}-{3 * int(quarter[2]) - 2:02}"
    text = re.sub(r"^([A-Za-z]{3})-(\d\d)$", r"1 \1 \2", text)  # a month, as Excel shows it
    no_year = datetime(4, 1, 1)
    try:
        if re.match(r"\d{4}-?W\d", text):
            day = parser.isoparse(text)
        else:
            day = parser.parse(
                text, default=no_year, dayfirst=day_first and bool(year_last), ignoretz=True
            )
    except (ValueError, ArithmeticError):
        return None
    return None if day.year < 1000 else int(np.datetime64(day, "s").astype(np.int64))
