"""Turns `recency`, however it is spelled, into text that sorts oldest first."""

from datetime import date

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from policyfold.arrays import Flags, Floats, Strings
from policyfold.fields import text
from policyfold.fields.date_text import iso_dates, numbers

# The reader puts one of these before a typed value: a counter, padded so that it sorts, or Unix microseconds.
COUNTER, INSTANT = "#", "@"
# Two-digit years end here, and a later date is a placeholder, such as 9999-12-31.
_LATEST = date(2068, 12, 31)
_DAY, _SERIAL_OF_1970 = 86_400, 25_569
_FARTHEST = 7_258_118_400  # Unix seconds of the year 2200
_WITH_CLOCK = (
    r"^(?P<day>.*?)(?:[T ,]+(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d(?:\.\d+)?))?"
    r" *(?P<half>[AP]M|) *(?:Z|UTC|(?P<sign>[+-])(?P<zone_hours>\d\d):?(?P<zone_minutes>\d\d|))?)?$"
)
_COMPACT = r"^((?:19|20)\d{6})(\d\d)(\d\d)(\d\d|)$"


def sortable_recency(raw: Strings, day_first: Flags) -> Strings:
    """Return "" for a value that tells no time. A counter sorts before every time."""
    if not text.is_filled(raw).any():
        return raw
    values = text.replace(text.replace(text.fold(raw), _COMPACT, r"\1 \2:\3:\4"), ":$", "")
    seconds = _from_numbers(values)
    spelled = np.flatnonzero(np.isnan(seconds))
    seconds[spelled] = _from_dates(values.take(spelled), day_first[spelled])
    is_time = np.abs(seconds) < _FARTHEST
    # The offset makes all the times that there are 18 digits long, those before 1970 too.
    micros = np.round(np.where(is_time, seconds, 0) * 1e6).astype(np.int64) + 5 * 10**17
    times = text.blank(pa.array(micros).cast(pa.string()), ~is_time)
    return text.where(text.matches(values, f"^{COUNTER}\\d"), values, times)


def _fractions(digits: Strings) -> Floats:
    return np.asarray(text.either(digits, pa.scalar("nan")).cast(pa.float64()))


def _from_numbers(values: Strings) -> Floats:
    """Return the Unix seconds of spreadsheet serials and of Unix times in any unit, and NaN for the rest."""
    mark, digits = text.extract(values, rf"^(?P<mark>{INSTANT}?)(?P<digits>-?\d+(?:\.\d+)?)$")
    number = _fractions(digits)
    # Version numbers are read as serials, which keeps them in order. Eight digits are a date.
    readings = [(number - _SERIAL_OF_1970) * _DAY, number * np.nan, number, number / 1e3, number / 1e6]
    seconds = np.select(
        [np.abs(number) < limit for limit in (1e7, 1e8, 1e11, 1e14, 1e17)], readings, number / 1e9
    )
    return np.where(text.is_filled(mark), number / 1e6, seconds)


def _from_dates(values: Strings, day_first: Flags) -> Floats:
    day, hour, minute, second, half, sign, zone_hours, zone_minutes = text.extract(values, _WITH_CLOCK)
    iso = iso_dates(text.blank(day, text.is_placeholder(day)), day_first, _LATEST)
    midnight = pc.strptime(iso, "%Y-%m-%d", "s", error_is_null=True).cast(pa.int64())
    hours = np.where(
        text.is_filled(half), numbers(hour) % 12 + 12 * text.is_one_of(half, ["PM"]), numbers(hour)
    )
    zone = (numbers(zone_hours) * 60 + numbers(zone_minutes)) * np.where(text.is_one_of(sign, ["-"]), -1, 1)
    clock = (hours * 60 + numbers(minute) - zone) * 60 + np.nan_to_num(_fractions(second))
    return np.asarray(midnight.to_numpy(zero_copy_only=False) + clock)
