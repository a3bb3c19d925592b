from datetime import date, timedelta

import numpy as np
import pyarrow as pa
import pytest

from policyfold.fields.date_text import iso_dates
from policyfold.fields.recency import sortable_recency


def recency(*values, day_first=False):
    return sortable_recency(pa.array(values), np.full(len(values), day_first)).to_pylist()


@pytest.mark.parametrize(("days_ahead", "years_back"), [(0, 0), (-40, 0), (1, 100), (200, 100)])
@pytest.mark.parametrize("spelling", ["%m/%d/%y", "%m%d%y"])
def test_a_two_digit_birth_year_is_never_in_the_future(days_ahead, years_back, spelling):
    day = date.today() + timedelta(days_ahead)
    (iso,) = iso_dates(pa.array([day.strftime(spelling)]), np.array([False])).to_pylist()
    assert iso == f"{day.year - years_back}-{day:%m-%d}"


def test_recency_sorts_by_time_whatever_its_spelling():
    found = recency(
        *("N/A", "#0000009.000000", "#0000010.000000", "12/31/69", "20190102", "201901021530", "3 Feb 2019"),
        *("2019/03/04", "43600", "43600.5", "6/7/19 12:30 AM", "6/7/2019 9:05", "2019-06-07T10:00:00Z"),
        *("2019-06-07T06:30:00-04:00", "June 7, 2019 1:15:00 pm", "2019-06-07 13:15:00.25", "25.12.2019"),
        *("1600000000", "1600000000001", "@1600000000002000", "01-Jan-21", "1/1/68"),
    )
    assert found == sorted(set(found))


@pytest.mark.parametrize("never", ["", "unknown", "9999-12-31", "1900-01-01", "2024-02-30", "0000-00-00"])
def test_a_placeholder_or_an_impossible_date_tells_no_time(never):
    assert recency(never, "2024-03-09")[0] == ""


def test_birth_dates_and_recency_read_a_spelling_alike():
    spellings = [
        "2004-03-09",
        "9/3/2004",
        "09.03.04",
        "9 Mar 2004",
        "March 9th, 2004",
        "09MAR2004",
        "20040309",
        "38055",
    ]
    assert set(iso_dates(pa.array(spellings), np.ones(len(spellings), bool)).to_pylist()) == {"2004-03-09"}
    assert len(set(recency(*spellings, day_first=True))) == 1
