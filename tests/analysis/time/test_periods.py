import numpy as np
import pytest

from caliblab.analysis.time.periods import automatic, check_period, choices_of, periods_of
from caliblab.data.predictions import Predictions
from caliblab.uncertainty.stretches import places

pytestmark = pytest.mark.wasm


def dates(*texts):
    return np.array(texts, "M8[s]")


def every(start, stop, unit):
    return np.arange(start, stop, dtype=f"M8[{unit}]").astype("M8[s]")


@pytest.mark.parametrize(
    ("length", "names"),
    [
        ("hour", ["1969-12-31 23:00", "2024-03-31 23:00", "2024-04-01 00:00"]),
        ("day", ["1969-12-31", "2024-03-31", "2024-04-01"]),
        ("week", ["1969-12-29", "2024-03-25", "2024-04-01"]),  # Mondays
        ("month", ["1969-12", "2024-03", "2024-04"]),
        ("quarter", ["1969 Q4", "2024 Q1", "2024 Q2"]),
    ],
)
def test_periods_follow_the_calendar(length, names):
    time = dates("2024-04-01", "1969-12-31T23:30", "2024-03-31T23:59:59")
    periods = periods_of(time, length)
    assert periods.names == names
    assert places(periods.starts, time).tolist() == [2, 0, 1]


def test_numbers_are_cut_at_multiples_of_the_length():
    assert periods_of(np.array([1999.0, 2000, 2004, 2011]), "5").names == ["1995", "2000", "2010"]
    tenths = np.array([0.1, 0.2, 0.3, 0.7])
    periods = periods_of(tenths, "0.1")
    assert periods.names == ["0.1", "0.2", "0.3", "0.7"]
    assert places(periods.starts, tenths).tolist() == [0, 1, 2, 3]


@pytest.mark.parametrize(
    ("time", "rows", "length"),
    [
        (every("2022", "2024", "D"), 50_000, "month"),
        (every("2022", "2024", "D"), 730, "quarter"),
        (every("2024-01", "2025-01", "M"), 50_000, "month"),
        (every("2024-01", "2024-05", "D"), 50_000, "week"),
        (every("2024-01-01", "2024-01-02", "m"), 50_000, "hour"),
        (every("1920", "2020", "M"), 50_000, "year"),
        (dates("2024-05-05"), 100, "year"),
        (np.arange(2010.0, 2022), 5_000, "1"),
        (np.arange(1000.0), 50_000, "50"),
        (np.array([7.0]), 100, "5"),
    ],
)
def test_the_automatic_period(time, rows, length):
    counted = Predictions(
        scores={"model": np.ones(1)}, positives=np.array([rows / 2]), weight=np.array([rows])
    )
    assert automatic(choices_of(time), counted).length == length


def test_a_period_that_cannot_be_used_is_refused():
    for text in ("fortnight", "0", "nan", ""):
        with pytest.raises(ValueError, match="period must be one of auto, hour"):
            check_period(text)
    with pytest.raises(ValueError, match="a number"):
        periods_of(np.arange(5.0), "month")
    with pytest.raises(ValueError, match="week, month"):
        periods_of(dates("2024-01-01"), "3")
    with pytest.raises(ValueError, match="at most 1,000 periods"):
        periods_of(every("2020", "2024", "D"), "day")
