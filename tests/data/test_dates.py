"""The same days, in every form that people save them in."""

from datetime import date, datetime

import numpy as np
import pytest

from caliblab.data.dates import DateError, as_times, times_of_texts

DAYS = [datetime(2024, 1, 31), datetime(2024, 2, 3), datetime(2023, 12, 5)]
CLOCKS = [datetime(2024, 1, 31, 0, 5), datetime(2024, 2, 3, 12, 30), datetime(2023, 12, 5, 23, 59)]


@pytest.mark.parametrize(
    "form",
    [
        *("%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%m/%d/%y", "%d.%m.%Y", "%d-%m-%Y"),
        *("%Y%m%d", "%d-%b-%y", "%d%b%Y", "%B %d, %Y", "%A, %d %B %Y", " %Y-%m-%d ", "%G-W%V-%u"),
    ],
)
def test_days(form):
    assert as_times([*(f"{day:{form}}" for day in DAYS), "NA"]).tolist() == [*DAYS, None]


@pytest.mark.parametrize(
    "form",
    [
        *("%Y-%m-%d %H:%M", "%Y-%m-%dT%H:%M:%S.%fZ", "%Y-%m-%d %H:%M:%S+02:00", "%Y-%m-%dT%H:%MZ"),
        *("%m/%d/%Y %I:%M %p", "%d.%m.%Y, %H:%M:%S", "%a %b %d %H:%M:%S %Y", "%d%b%Y:%H:%M:%S"),
    ],
)
def test_clocks_are_read_as_written(form):
    assert as_times([f"{time:{form}}" for time in CLOCKS]).tolist() == CLOCKS


@pytest.mark.parametrize("april", ["2024-04", "Apr-24", "April 2024", "2024Q2", "04/2024", 202404])
def test_a_period_stands_for_its_first_day(april):
    assert as_times([april]).tolist() == [datetime(2024, 4, 1)]


@pytest.mark.parametrize("unit", [1, 1000, 10**9])
def test_unix_times(unit):
    assert as_times([1_706_659_200 * unit]).tolist() == DAYS[:1]


@pytest.mark.parametrize("values", [[2021, 2022], [1, 2.5], [20241301, 20240101], ["7", "12"]])
def test_plain_numbers_stay_numbers(values):
    assert as_times(values).tolist() == [float(value) for value in values]


def test_objects_and_arrays():
    assert as_times([date(2024, 1, 31), None]).tolist() == [DAYS[0], None]
    assert as_times(np.array(DAYS, "datetime64[ns]")).tolist() == DAYS


def test_day_and_month_are_never_guessed():
    cells = ["01/02/2024", "03/02/2024"]
    with pytest.raises(DateError, match="day or its month first"):
        times_of_texts(cells)
    assert times_of_texts(cells, order="dmy")[1] == DAYS[1]
    assert times_of_texts(cells, order="mdy")[1] == datetime(2024, 3, 2)
    with pytest.raises(DateError, match="'01/13/2024' has its month first"):
        times_of_texts(["13/01/2024", "01/13/2024"])
    with pytest.raises(DateError, match="not a date"):
        times_of_texts(["13/01/2024"], order="mdy")


@pytest.mark.parametrize("cell", ["soon", "March", "12:30", "2024-02-30", "today"])
def test_what_is_no_date_is_named(cell):
    with pytest.raises(DateError, match=f"'{cell}' is not a date"):
        as_times(["2024-01-31", cell])
