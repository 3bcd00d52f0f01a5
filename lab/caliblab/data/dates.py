"""Dates and times, as people and programs save them."""

import re
import warnings
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, datetime
from typing import Any

import numpy as np
from numpy.typing import NDArray

from caliblab.data.arrays import Bools, Floats
from caliblab.data.cells import MISSING, cell_text, numbers, trimmed
from caliblab.data.checks import quoted

# Seconds as datetime64, or floats where time is a plain number such as a season.
Times = NDArray[Any]

ORDERS = {"dmy": "day", "mdy": "month", "ymd": "year"}  # and what each puts first
# A number is a Unix time if it falls from 1989 to 2038, in seconds or in thousandths and so on.
UNIX_SECONDS, UNIX_UNITS = (6e8, 2.0**31), (1, 1e3, 1e6, 1e9)
# The days of a month, taken for years, spread dates over more than 25 years.
_DAYS_AS_YEARS = 25 * 365

_SECONDS = "datetime64[s]"
_MONTH = "JAN|FEB|MAR|APR|MAY|JUN|JUL|AUG|SEP|OCT|NOV|DEC"
_CLOCK = re.compile(
    r"[ T,:]*(?<![\d+])([01]?\d|2[0-4]):([0-5]\d)(?::([0-5]\d|60)(?:[.,]\d+|:\d{3})?)?(?![:\d])"
    r"\s*(?:([AaPp])\.? ?[Mm]\b\.?)?"
    # A zone: EST or Europe/Paris, then an offset, then either again in brackets.
    rf"\s*(?:[A-Z][a-z]+(?:/[-\w]+)+|(?!{_MONTH})[A-Z]{{1,5}}\b|z|utc)?"
    r"\s*(?:[-+]\d\d?:?(?:\d\d)?)?\s*(?:\[.*\]|\(.*\)|[A-Z]{3,4}$)?"
)
_DOTTED_CLOCK = re.compile(r"(?<=\d )(\d\d?)\.(\d\d)\.(\d\d)(?!\d)")  # Oracle's, and Finland's
# Three numbers that do not begin with a whole year, so that their order is open.
_THREE_NUMBERS = re.compile(r"(?<![\d.])(\d\d?)([-./ ])\s?(\d\d?)\2\s?(\d{4}|\d\d?)(?!\d)")
_AROUND_A_MONTH = re.compile(rf"\d\d[-/ ]?({_MONTH})[-/ ]?\d\d", re.IGNORECASE)
# A quarter or a half of a year: 2024Q1, Q1 2024, 1Q24 or H2-24.
_PARTS_OF_A_YEAR = (
    re.compile(r"(?P<year>(?:\d\d){1,2})\W*(?P<unit>[QH])(?P<part>[1-4])"),
    re.compile(r"(?P<unit>[QH])(?P<part>[1-4])\W*(?P<year>(?:\d\d){1,2})"),
    re.compile(r"(?P<part>[1-4])(?P<unit>[QH])\W*(?P<year>(?:\d\d){1,2})"),
)
_MONTH_NAME = rf"(?:{_MONTH})(?:R?UARY|CH|IL|E|Y|UST|T|T?EMBER|OBER)?(?![A-Z])"
# dateutil would also take bands of ages, versions and many codes for dates.
_LIKE_A_DATE = re.compile(
    rf"""^\d{{4}}([-/.])\d\d?\1\d\d?(?![\d.])                       # 2024-01-31
    | ^\d\d?([-/])[0-3]?\d\2(\d\d){{1,2}}(?![\d/-])                # 31/1/24
    | ^(\d\d?\.\d\d?\.\d{{4}} | \d\d\.\d\d\.\d\d)(?![\d.])         # 31.1.2024 and 31.01.24
    | ^\d{{4}}-(0[1-9]|1[0-2])$ | ^\d\d?/\d{{4}}$                  # 2024-01 and 1/2024
    | \d\W?{_MONTH_NAME}\W*\d\d | \b{_MONTH_NAME}\W+(\d\W+)?\d\d   # 31JAN24 and May 3, 2024
    """,
    re.VERBOSE,
)


class DateError(ValueError):
    """`cell` is no date, or could be in any of the `orders`, of which the likeliest is first."""

    def __init__(self, cell: str, fault: str, orders: Sequence[str] = ()) -> None:
        super().__init__(f"{quoted(cell)} {fault}")
        self.cell, self.orders = cell, tuple(orders)


def is_like_a_date(cell: str) -> bool:
    """Whether it is written as a day, a month or a quarter is, even if no calendar has it.

    >>> [is_like_a_date(cell) for cell in ("5 Sep 2023", "0000-00-00", "18-25", "1.2.10")]
    [True, True, False, False]
    """
    text = cell[:80].strip().upper()
    return bool(_LIKE_A_DATE.search(text) or any(p.fullmatch(text) for p in _PARTS_OF_A_YEAR))


def as_times(values: Any, order: str | None = None) -> Times:
    """Dates, their text, or numbers, with NaT or NaN where one is missing.

    >>> as_times(["31/01/2024", "1 Feb 2024 3:30 PM", None]).astype(str).tolist()
    ['2024-01-31T00:00:00', '2024-02-01T15:30:00', 'NaT']
    """
    array = np.asarray(values)
    if array.dtype.kind == "M":
        return array.astype(_SECONDS)
    if array.dtype.kind in "iuf":
        return times_of_numbers(array.astype(np.float64), order)
    codes: dict[object, int] = {}
    rows = [codes.setdefault(value, len(codes)) for value in array.tolist()]
    return times_of_texts(list(map(cell_text, codes)), order)[rows]


def times_of_numbers(values: Floats, order: str | None = None) -> Times:
    """Numbers stay as they are, unless all spell dates, as 20240131 does, or all are Unix times."""
    if (spelled := dates_in_digits(values, order)) is not None:
        return spelled
    known = values[given := ~np.isnan(values)]
    for unit in UNIX_UNITS if known.size else ():
        if UNIX_SECONDS[0] * unit < known.min() and known.max() < UNIX_SECONDS[1] * unit:
            return _placed((known // unit).astype(np.int64).astype(_SECONDS), given)
    return values


def dates_in_digits(values: Floats, order: str | None) -> Times | None:
    """None unless each that is not missing spells a date."""
    if np.fmax.reduce(values, initial=0) < 1900_01:  # the least that spells a month
        return None
    known = values[given := ~np.isnan(values)]
    if (found := _spelled_dates(known)) is None:
        found = _dates_ending_in_year(known, order)
    return None if found is None else _placed(found, given)


def _placed(known: Times, given: Bools) -> Times:
    times = np.full(len(given), np.datetime64("NaT", "s"))
    times[given] = known
    return times


def _spelled_dates(values: Floats) -> Times | None:
    """If all are YYYYMM, with or without day, hour, minute and second, from 1900 to 2200."""
    low, high = values.min(), values.max()
    digits = next((n for n in range(6, 15, 2) if 19e2 <= low / 10 ** (n - 4) < 2201), None)
    if digits is None or high / 10 ** (digits - 4) >= 2201 or (values % 1).any():
        return None
    whole = values.astype(np.int64) * 10 ** (14 - digits)
    month, day, hour, minute, second = (whole // 100**place % 100 for place in range(4, -1, -1))
    months = ((whole // 10**10 - 1970) * 12 + month - 1).astype("datetime64[M]")
    days = months.astype("datetime64[D]") + (day - 1 if digits > 6 else 0)
    on_calendar = (month >= 1) & (month <= 12) & (days.astype(months.dtype) == months)
    if not (on_calendar & (hour <= 24) & (minute < 60) & (second <= 60)).all():
        return None
    times: Times = days.astype(_SECONDS) + (3600 * hour + 60 * minute + second)
    return times


def _dates_ending_in_year(values: Floats, order: str | None) -> Times | None:
    """If all are DDMMYYYY or MMDDYYYY, from 1900 to 2200. The first zero may have been lost."""
    if not 1e6 < values.min() <= values.max() < 1e8:
        return None
    if not np.isin(values % 10_000, range(1900, 2201)).all():
        return None
    distinct, codes = np.unique(values.astype(np.int64), return_inverse=True)
    texts = [f"{n // 10**6:02}/{n // 10**4 % 100:02}/{n % 10**4}" for n in distinct.tolist()]
    try:
        return _written(texts, order)[codes]
    except DateError as error:
        if error.orders:
            raise
        return None


def times_of_texts(cells: Sequence[str], order: str | None = None, decimal: str = ".") -> Times:
    """Give each distinct cell once. A clock is read as written, whatever zone follows it.

    `order` is one of `ORDERS`, for dates such as 01/02/03. Without it they must leave no doubt.
    """
    if (iso := iso_times(cells)) is not None:
        return iso
    texts = [trimmed(cell) for cell in cells]
    given = [at for at, text in enumerate(texts) if text.casefold() not in {"nat"} | MISSING]
    texts = [texts[at] for at in given]
    if np.isfinite(numbers(texts[:9], decimal)).all():
        values = np.full(len(cells), np.nan)
        values[given] = numbers(texts, decimal)
        if not np.isinf(values).any():
            return times_of_numbers(values, order)
    times = np.full(len(cells), np.datetime64("NaT", "s"))
    times[given] = _written(texts, order) if (iso := iso_times(texts)) is None else iso
    return times


def iso_times(cells: Sequence[str]) -> Times | None:
    """None unless all are ISO 8601 or empty. NumPy reads those far faster than dateutil."""
    with suppress(ValueError, Warning), warnings.catch_warnings(action="error"):
        texts = np.array(cells, "S36")
        # After the seconds, a fraction and a zone may be dropped, but not an "AM" or a "PM".
        rest = texts.view(np.uint8).reshape(-1, 36)[:, 19:].tobytes()
        starts_with_year = (np.strings.find(texts, b"-") == 4) | (texts == b"")
        if starts_with_year.all() and not rest.translate(None, b"\0 0123456789.,:+-ZUTC"):
            # Cast from bytes, one bad date in a long array crashes NumPy 2.4 and does not raise.
            return texts.astype("S19").astype(object).astype(_SECONDS)
    return None


def _written(texts: Sequence[str], order: str | None) -> Times:
    """Days are few even where every row has its own clock, so dateutil sees only the days."""
    days, seconds = zip(*map(_without_clock, texts), strict=True)
    distinct = sorted(set(days))
    order = order or _only_order(distinct)
    parsed = {day: _day(day, order) for day in distinct}
    for day, text in zip(days, texts, strict=True):
        if parsed[day] is None:
            raise DateError(text, "is not a date")
    since_1970 = np.array([parsed[day] for day in days], np.int64) + np.array(seconds, np.int64)
    return since_1970.astype(_SECONDS)


def _without_clock(text: str) -> tuple[str, int]:
    """The rest of the text, and the seconds since midnight."""
    if ":" not in text:
        text = _DOTTED_CLOCK.sub(r"\1:\2:\3", text)
    if not (clock := _CLOCK.search(text)):
        return text, 0
    hour, minute, second, half = clock.groups("0")
    hours = int(hour)
    if half != "0":
        hours = hours % 12 + (12 if half in "pP" else 0)
    day = text[: clock.start()] + " " + text[clock.end() :]
    return day.strip(), 3600 * hours + 60 * int(minute) + int(second)


def _year(digits: str) -> int:
    """Two digits stand for 1969 to 2068, as in POSIX."""
    year = int(digits)
    return year if len(digits) > 2 else year + (1900 if year >= 69 else 2000)


def _in_order(found: re.Match[str], order: str) -> date | None:
    """The day that three numbers name in this order, if there is one."""
    parts = dict(zip(order, found.group(1, 3, 4), strict=True))
    if len(parts["y"]) > 1:
        with suppress(ValueError):
            return date(_year(parts["y"]), int(parts["m"]), int(parts["d"]))
    return None


def _only_order(days: Sequence[str]) -> str:
    """The order in which most of the days exist. A rival that gives other days is an error."""
    found = [match for day in days if (match := _THREE_NUMBERS.search(day))]
    if not found:
        return _order_around_months(days)
    readings = {order: [_in_order(match, order) for match in found] for order in ORDERS}
    dotted = found[0][2] == "."
    if dotted and any(readings["dmy"]):
        del readings["mdy"]  # nobody writes the month first with dots
    fewest = min(dates.count(None) for dates in readings.values())
    if fewest and "mdy" in readings:
        _refuse_mixed_orders(found, readings["dmy"], readings["mdy"])
    known = {order: [each for each in dates if each] for order, dates in readings.items()}
    orders = [order for order in known if len(known[order]) == len(found) - fewest]
    # Likeliest are the first days of months, and then days that lie close together.
    orders.sort(key=lambda order: (any(d.day > 1 for d in known[order]), _span(known[order])))
    if "ymd" in orders[1:] and _span(known["ymd"]) > _DAYS_AS_YEARS:
        orders.remove("ymd")
    for at, match in enumerate(found):
        if len({readings[order][at] for order in orders}) > 1:
            firsts = " or its ".join(ORDERS[order] for order in ORDERS if order in orders)
            raise DateError(match[0], f"could have its {firsts} first", orders)
    return orders[0]


def _order_around_months(days: Sequence[str]) -> str:
    """In 24-Jan-01 the day comes first, unless the "years" then look like the days of a month."""
    found = list(filter(_AROUND_A_MONTH.fullmatch, days))
    dmy, ymd = (np.array([_day(day, order) for day in found], float) for order in ("dmy", "ymd"))
    if found and np.ptp(ymd) < np.ptp(dmy) > _DAYS_AS_YEARS * 86_400:
        raise DateError(found[0], "could have its day or its year first", ["ymd", "dmy"])
    return "dmy"


def _span(dates: Sequence[date]) -> int:
    return (max(dates) - min(dates)).days if dates else 0


def _refuse_mixed_orders(
    found: Sequence[re.Match[str]], dmy: Sequence[date | None], mdy: Sequence[date | None]
) -> None:
    readings = list(zip(found, dmy, mdy, strict=True))
    day_first = [match[0] for match, as_dmy, as_mdy in readings if as_dmy and not as_mdy]
    month_first = [match[0] for match, as_dmy, as_mdy in readings if as_mdy and not as_dmy]
    if day_first and month_first:
        raise DateError(month_first[0], f"has its month first, and {quoted(day_first[0])} its day")


def _day(text: str, order: str) -> int | None:
    """Seconds from 1970 to the start of a day, week, month, quarter or half year."""
    from dateutil import parser

    if found := _THREE_NUMBERS.search(text):
        if (named := _in_order(found, order)) is None:
            return None
        text = text.replace(found[0], named.isoformat())
    for pattern in _PARTS_OF_A_YEAR:
        if period := pattern.fullmatch(text.upper()):
            months = 3 if period["unit"] == "Q" else 6
            text = f"{_year(period['year'])}-{months * (int(period['part']) - 1) + 1:02}-01"
    text = re.sub(r"^([A-Za-z]{3})-(\d\d)$", r"1 \1 \2", text)  # a month, as Excel shows it
    text = re.sub(r"^(\d{4})[Mm](\d\d?)$", r"\1-\2-01", text)  # and as Stata and Eurostat do
    no_year = datetime(4, 1, 1)
    try:
        if re.match(r"\d{4}-?W\d", text):
            day = parser.isoparse(text)
        else:
            year_first = order == "ymd" and bool(_AROUND_A_MONTH.fullmatch(text))
            day = parser.parse(text, default=no_year, ignoretz=True, yearfirst=year_first)
    except (ValueError, ArithmeticError):
        return None
    return None if day.year < 1000 else int(np.datetime64(day, "s").astype(np.int64))
