"""The one parser of dates, which serves birth dates and `recency`."""

from datetime import date
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from policyfold.arrays import Flags, Ints, Strings, integers
from policyfold.fields import text

_MONTHS = ("JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC")
_MONTH_NAME = "|".join(_MONTHS)
_FILLERS = (
    "19000101",
    "18991230",
    "18991231",
    "17530101",
    "99991231",
    "99999999",
    "00010101",
    "11111111",
    "18000101",
    "19010101",
    "19040101",
)
_SERIAL_ZERO = np.datetime64("1899-12-30")


def numbers(digits: Strings) -> Ints:
    """Convert digits to numbers, and "" to 0."""
    return integers(text.either(digits, pa.scalar("0")).cast(pa.int64()))


def _as_number(day: date) -> int:
    return int(f"{day:%Y%m%d}")


def _with_century(short: Ints, latest: date) -> Ints:
    """Turn YYAABB into YYYYAABB, in the last century that keeps it from being after `latest`."""
    dates = short + latest.year // 100 * 10**6
    # A number above 12 shows which of the two is the day. Otherwise the month is taken to be first.
    in_order = np.where(dates // 100 % 100 > 12, swapped(dates), dates)
    return np.asarray(dates - (in_order > _as_number(latest)) * 10**6)


def _in_digits(values: Strings) -> Strings:
    """Rewrite dates as numbers with a space between them, without a time of day or a weekday."""
    values = text.replace(values, r"[T ]+\d{1,2}:\d\d.*$|^(MON|TUE|WED|THU|FRI|SAT|SUN)[A-Z]*", "")
    if text.matches(values, "[A-Z]{3}").any():
        values = text.replace(values, r"(\d)(ST|ND|RD|TH)\b| OF ", r"\1 ")
        for number, month in enumerate(_MONTHS, 1):
            values = text.replace(values, f"{month}[A-Z]*", f" {number} ")
    return text.words(text.replace(values, r"^(\d+)\.\d+$", r"\1"))


def _is_day(first: Ints, second: Ints) -> Flags:
    low, high = np.minimum(first, second), np.maximum(first, second)
    return (low >= 1) & (low <= 12) & (high <= 31)


def _from_parts(values: Strings, latest: date) -> tuple[Ints, Flags]:
    """Parse three numbers. The first is the year if it cannot be a day; otherwise the last is."""
    parts = text.extract(values, r"^(?P<a>\d{1,4}) (?P<b>\d{1,2}) (?P<c>\d{1,4})$")
    first, second, third = map(numbers, parts)
    long_first, long_third = (integers(pc.utf8_length(parts[at])) > 2 for at in (0, 2))
    year_first = long_first | (first > 31) & ~long_third
    year = np.where(year_first, first, third)
    rest = np.where(year_first, second * 100 + third % 100, first % 100 * 100 + second)
    dates, is_date = year * 10_000 + rest, first + second + third > 0
    dates = np.where(long_first | long_third, dates, _with_century(dates, latest))
    return np.where(is_date, dates, 0), is_date & ~year_first


def _from_number(values: Strings, latest: date) -> tuple[Ints, Flags]:
    """Parse a bare year, a spreadsheet's serial number, or the digits of a date run together."""
    (digits,) = text.extract(values, r"^(?P<digits>\d{1,8})$")
    number = numbers(digits)
    day = _SERIAL_ZERO + np.minimum(number, 99_999)
    month = day.astype("datetime64[M]")
    months = integers(month.astype(np.int64))
    serial = (months // 12 + 1970) * 10_000 + (months % 12 + 1) * 100 + (day - month).astype(np.int64) + 1
    head, tail = number // 10_000, number % 10_000
    reads_year_first = (head >= 1400) & _is_day(tail // 100, tail % 100)
    year_last = (tail >= 1800) & (tail <= 2100) & _is_day(head // 100, head % 100) & ~reads_year_first
    is_short = (integers(pc.utf8_length(digits)) == 6) & (number > 0)
    dates = np.select(
        [number == 0, is_short, (number >= 1800) & (number <= 2100), number < 100_000, year_last],
        [
            0,
            _with_century(number % 100 * 10_000 + number // 100, latest),
            number * 10_000,
            serial,
            tail * 10_000 + head,
        ],
        number,
    )
    return dates, is_short | year_last & (number >= 100_000)


def parse(folded: Strings, latest: date | None = None) -> tuple[Ints, Flags]:
    """Return each date as the number YYYYAABB, or 0, and flag those whose year came last.

    AA and BB are the month and the day, in the order in which they were written. A two-digit year is
    never after `latest`, which is today unless given.
    """
    values, latest = _in_digits(folded), latest or date.today()
    (one, one_is_last), (other, other_is_last) = _from_parts(values, latest), _from_number(values, latest)
    return one + other, one_is_last | other_is_last


def swapped(dates: Ints) -> Ints:
    """Turn YYYYAABB into YYYYBBAA."""
    return np.asarray(dates // 10_000 * 10_000 + dates % 100 * 100 + dates // 100 % 100)


def as_digits(dates: Ints) -> Strings:
    """Write parsed dates as eight digits, and well-known fillers as ""."""
    digits = pc.utf8_lpad(pa.array(dates).cast(pa.string()), 8, "0")
    return text.blank(digits, (dates == 0) | text.is_one_of(digits, _FILLERS))


def iso_dates(raw: Strings, day_first: Flags, latest: date | None = None) -> Strings:
    """Write raw dates as `1968-03-14`, or a bare year as `1968`. An impossible date gives "".

    `day_first` decides, for each value, what a date such as 03/04/1970 means. A date after `latest`, which
    is today unless given, is impossible.
    """
    readings = text.by_distinct(raw, partial(_both_readings, latest=latest or date.today()))
    return text.where(day_first, readings[1], readings[0])


def _both_readings(raw: Strings, latest: date) -> list[Strings]:
    folded = text.fold(raw)
    dates, year_last = parse(folded, latest)
    starts_with_day = year_last & ((dates // 100 % 100 > 12) | text.matches(folded, rf"\d.*({_MONTH_NAME})"))
    could_be_either = year_last & ~text.matches(folded, _MONTH_NAME) & (dates % 100 <= 12)
    readings = starts_with_day, starts_with_day | could_be_either
    return [_as_iso(np.where(swap, swapped(dates), dates), latest) for swap in readings]


def _as_iso(dates: Ints, latest: date) -> Strings:
    year, month, day = dates // 10_000, dates // 100 % 100, dates % 100
    start = ((year - 1970) * 12 + month - 1).astype("datetime64[M]")
    exists = (
        (month >= 1)
        & (month <= 12)
        & ((start.astype("datetime64[D]") + day - 1).astype(start.dtype) == start)
    )
    is_possible = (exists | (dates % 10_000 == 0)) & (dates <= _as_number(latest)) & (year >= 1000)
    iso = text.replace(text.blank(as_digits(dates), ~is_possible), r"(\d\d)(\d\d)$", r"-\1-\2")
    return pc.replace_substring(iso, "-00-00", "")


def day_first_votes(raw: Strings) -> tuple[int, int, int]:
    """Count the dates that must have the day first, those that must have the month first, and the unsure."""
    folded = text.fold(raw)
    dates, year_last = parse(folded)
    dates = dates[year_last & ~text.matches(folded, _MONTH_NAME)]
    first, second = dates // 100 % 100, dates % 100
    votes = (first > 12) & (second <= 12), (second > 12) & (first <= 12), np.maximum(first, second) <= 12
    return int(votes[0].sum()), int(votes[1].sum()), int((votes[2] & (first != second)).sum())


def from_pieces(year: Strings, month: Strings, day: Strings) -> Strings:
    """Join a birth date that came in three columns. Without a month and a day it is the bare year."""
    year, month, day = (text.replace(piece, r"\.0$", "") for piece in (year, month, day))
    short = numbers(text.extract(year, r"^(?P<digits>\d\d?)$")[0])
    year = text.where(
        short > 0, pa.array(_with_century(short * 10_000, date.today()) // 10_000).cast(pa.string()), year
    )
    is_whole = text.matches(year, r"^\d{4}$") & text.is_filled(month) & text.is_filled(day)
    return text.where(is_whole, pc.binary_join_element_wise(year, month, day, "-"), year)
