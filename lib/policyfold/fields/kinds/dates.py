"""Birth dates, cleaned to eight digits: the year, then the smaller and the larger of month and day.

03/04/1970 is then the same value whether it was typed month first or day first, so no file is
ambiguous and a swapped day and month agree. Impossible dates are kept: they are one typo from a real one.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from policyfold.arrays import Flags, Ints, Strings, integers
from policyfold.fields import text
from policyfold.fields.comparison import TWO_TYPOS, TYPO, Comparison, Kind, Level
from policyfold.fields.similarity import pairwise_edits
from policyfold.fields.vocabulary import Vocabulary

_MONTHS = ("JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC")
_FILLERS = ("19000101", "18991230", "18991231", "17530101", "99991231", "99999999", "00010101", "11111111")
_LAST_TWO_DIGIT_YEAR = 29  # as in spreadsheets, 29 is 2029 and 30 is 1930
_SERIAL_ZERO = np.datetime64("1899-12-30")


def _numbers(digits: Strings) -> Ints:
    return integers(text.either(digits, pa.scalar("0")).cast(pa.int64()))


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


def _from_parts(values: Strings) -> Ints:
    """Parse three numbers. The first is the year if it cannot be a day; otherwise the last is."""
    parts = text.extract(values, r"^(?P<a>\d{1,4}) (?P<b>\d{1,2}) (?P<c>\d{1,4})$")
    first, second, third = map(_numbers, parts)
    long_first, long_third = (integers(pc.utf8_length(parts[at])) > 2 for at in (0, 2))
    year_first = long_first | (first > 31) & ~long_third
    year, other = np.where(year_first, first, third), np.where(year_first, third, first)
    century = np.where(long_first | long_third, 0, np.where(year <= _LAST_TWO_DIGIT_YEAR, 2000, 1900))
    return np.where(first + second + third > 0, (year + century) * 10_000 + second * 100 + other % 100, 0)


def _from_number(values: Strings) -> Ints:
    """Parse a bare year, a spreadsheet's serial number, or the digits of a date run together."""
    number = _numbers(text.extract(values, r"^(?P<digits>\d{1,8})$")[0])
    day = _SERIAL_ZERO + np.minimum(number, 99_999)
    month = day.astype("datetime64[M]")
    months = integers(month.astype(np.int64))
    serial = (months // 12 + 1970) * 10_000 + (months % 12 + 1) * 100 + (day - month).astype(np.int64) + 1
    head, tail = number // 10_000, number % 10_000
    reads_year_first = (head >= 1400) & _is_day(tail // 100, tail % 100)
    year_last = (tail >= 1800) & (tail <= 2100) & _is_day(head // 100, head % 100) & ~reads_year_first
    short_year = number % 100 + np.where(number % 100 <= _LAST_TWO_DIGIT_YEAR, 2000, 1900)
    return np.select(
        [number == 0, (number >= 1800) & (number <= 2100), number < 100_000, number < 1_000_000, year_last],
        [0, number * 10_000, serial, short_year * 10_000 + number // 100, tail * 10_000 + head],
        number,
    )


def _clean_date(values: Strings) -> list[Strings]:
    values = _in_digits(values)
    date = _from_parts(values) + _from_number(values)
    first, second = date // 100 % 100, date % 100
    date = date // 10_000 * 10_000 + np.minimum(first, second) * 100 + np.maximum(first, second)
    digits = pc.utf8_lpad(pa.array(date).cast(pa.string()), 8, "0")
    return [text.blank(digits, (date == 0) | text.is_one_of(digits, _FILLERS))]


def _as_integers(values: Vocabulary) -> Ints:
    return _numbers(values.strings)


def _is_bare_year(values: Vocabulary) -> Flags:
    return np.asarray(values.feature(_as_integers) % 10_000 == 0)


def _day_and_month_swapped(values: Vocabulary) -> Vocabulary:
    return Vocabulary(text.replace(values.strings, r"(\d\d)(\d\d)$", r"\2\1"))


def _compare_dates(values: Vocabulary, left: Ints, right: Ints) -> dict[str, Flags]:
    date, bare = values.feature(_as_integers), values.feature(_is_bare_year)
    same_year = date[left] // 10_000 == date[right] // 10_000
    typos = pairwise_edits(values.texts[left], values.texts[right])
    # A typo in the day or month may have changed which of the two is the smaller.
    at = np.flatnonzero(same_year)
    swapped = values.feature(_day_and_month_swapped).texts
    typos[at] = np.minimum(typos[at], pairwise_edits(values.texts[left[at]], swapped[right[at]]))
    typos[at] = np.minimum(typos[at], pairwise_edits(swapped[left[at]], values.texts[right[at]]))
    typos[at] = np.minimum(typos[at], pairwise_edits(swapped[left[at]], swapped[right[at]]))
    return {
        "partial": same_year & (bare[left] | bare[right]),
        TYPO: (typos == 1) | (date[left] % 1_000_000 == date[right] % 1_000_000),
        "same year": same_year,
        TWO_TYPOS: typos == 2,
    }


BIRTH_DATE = Comparison(
    "birth_date",
    (
        Level("equal", 0.9, 6e-5, term_frequency=True),
        Level(TYPO, 0.06, 0.002, term_frequency=True),
        Level("partial", 0.003, 0.0001),
        Level("same year", 0.01, 0.013, agrees=False),
        Level(TWO_TYPOS, 0.007, 0.02, agrees=False),
        Level("different", 0.02, 0.965, agrees=False),
    ),
    _compare_dates,
    ("{}", "prefix({}, 4)", "last({}, 4)"),
    shared_with={"twin": 1.0},
    partial=_is_bare_year,
)

KINDS = (
    Kind("birth_date", r"dob|(date|dt)?(of)?birth(date|day|dt)?|bdate|born", (BIRTH_DATE,), _clean_date),
)
