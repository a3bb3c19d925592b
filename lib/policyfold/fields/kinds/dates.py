"""Birth dates, cleaned to eight digits: the year, then the smaller and the larger of month and day.

03/04/1970 is then the same value whether it was typed month first or day first, so no file is
ambiguous and a swapped day and month agree. Impossible dates are kept: they are one typo from a real one.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pyarrow.compute as pc

from policyfold.arrays import Flags, Ints, Strings
from policyfold.fields import date_text, text
from policyfold.fields.comparison import (
    HOUSEMATE,
    NAMESAKE,
    NEIGHBOUR,
    PARTIAL,
    TWIN,
    TWO_TYPOS,
    TYPO,
    Comparison,
    Kind,
    Level,
)
from policyfold.fields.similarity import edits, pairwise_edits
from policyfold.fields.vocabulary import Vocabulary

_UNIX_EPOCH = 19700101
_HEAPED_DAYS = ("0101", "1231")  # what a form gets when only the year is known
_GENERATION, _LIFETIME = 15, 60  # in years: how far apart a parent and a child may be born


def _clean_date(values: Strings) -> list[Strings]:
    dates, _ = date_text.parse(values)
    digits = text.blank(
        date_text.as_digits(np.minimum(dates, date_text.swapped(dates))), dates == _UNIX_EPOCH
    )
    return [without_days(digits, _HEAPED_DAYS)]


def without_days(cleaned: Strings, days: Sequence[str]) -> Strings:
    """Keep only the year of the cleaned dates that end in one of `days`."""
    return text.replace(cleaned, f"({'|'.join(days)})$", "0000")


def _as_integers(values: Vocabulary) -> Ints:
    return date_text.numbers(values.strings)


def _is_bare_year(values: Vocabulary) -> Flags:
    return np.asarray(values.feature(_as_integers) % 10_000 == 0)


def _years(values: Vocabulary) -> Vocabulary:
    return Vocabulary(pc.utf8_slice_codeunits(values.strings, 0, 4))


def _day_and_month_swapped(values: Vocabulary) -> Vocabulary:
    return Vocabulary(text.replace(values.strings, r"(\d\d)(\d\d)$", r"\2\1"))


def _compare_dates(values: Vocabulary, left: Ints, right: Ints) -> dict[str, Flags]:
    dates, bare = values.feature(_as_integers), values.feature(_is_bare_year)
    years = np.abs(dates[left] // 10_000 - dates[right] // 10_000)
    same_year, has_bare = years == 0, bare[left] | bare[right]
    typos = pairwise_edits(values.texts[left], values.texts[right])
    # A typo in the day or month may have changed which of the two is the smaller.
    year_typos = edits(values.feature(_years), left, right)
    at = np.flatnonzero(year_typos <= 1)
    swapped = values.feature(_day_and_month_swapped).texts
    typos[at] = np.minimum(typos[at], pairwise_edits(values.texts[left[at]], swapped[right[at]]))
    typos[at] = np.minimum(typos[at], pairwise_edits(swapped[left[at]], values.texts[right[at]]))
    typos[at] = np.minimum(typos[at], pairwise_edits(swapped[left[at]], swapped[right[at]]))
    return {
        "typo in the year": has_bare & (years > 5) & (year_typos == 1),
        **{level: has_bare & (years <= most) for level, most in _YEARS_APART.items()},
        "typo of decades": (typos == 1) & (years >= _GENERATION) & (years < _LIFETIME),
        TYPO: (typos == 1) | (dates[left] % 1_000_000 == dates[right] % 1_000_000),
        "same year": same_year,
        "two typos of decades": (typos == 2) & (years >= _GENERATION),
        TWO_TYPOS: typos == 2,
        "a generation apart": years >= _GENERATION,
    }


# The levels of a bare year, with the greatest distance of each.
_YEARS_APART = {
    "partial": 0,
    "1 year apart": 1,
    "2 years apart": 2,
    "3 to 5 years apart": 5,
    "6 to 14 years apart": _GENERATION - 1,
    "many years apart": 10_000,
}
_other_year = partial(Level, form=PARTIAL, agrees=False)
BIRTH_DATE = Comparison(
    "birth_date",
    (
        Level("equal", 0.91, 6e-5, term_frequency=True),
        Level(TYPO, 0.055, 0.0018, term_frequency=True),
        Level(
            "typo of decades", 0.005, 0.0002, term_frequency=True, conflicts=True, lookalikes={NAMESAKE: 0.01}
        ),
        Level(
            "partial",
            0.79,
            0.015,
            form=PARTIAL,
            term_frequency=True,
            lookalikes={HOUSEMATE: 0.06, NEIGHBOUR: 0.9},
        ),
        _other_year("1 year apart", 0.1, 0.03, lookalikes={HOUSEMATE: 0.1}),
        _other_year("2 years apart", 0.03, 0.03, lookalikes={HOUSEMATE: 0.1}),
        _other_year("3 to 5 years apart", 0.03, 0.08, conflicts=True),
        _other_year(
            "typo in the year", 0.01, 0.08, is_ranked=False, conflicts=True, lookalikes={NAMESAKE: 1.0}
        ),
        _other_year("6 to 14 years apart", 0.025, 0.22, conflicts=True),
        _other_year("many years apart", 0.015, 0.625, conflicts=True, lookalikes={NAMESAKE: 1.0}),
        Level("same year", 0.01, 0.013, agrees=False),
        Level(TWO_TYPOS, 0.005, 0.012, agrees=False),
        Level(
            "two typos of decades", 0.002, 0.008, agrees=False, conflicts=True, lookalikes={NAMESAKE: 0.12}
        ),
        Level("different", 0.007, 0.35, agrees=False, conflicts=True),
        Level("a generation apart", 0.006, 0.625, agrees=False, conflicts=True, lookalikes={NAMESAKE: 1.0}),
    ),
    _compare_dates,
    ("{}", "prefix({}, 4)", "last({}, 4)"),
    shared_with={TWIN: 1.0},
    partial=_is_bare_year,
    own_levels={"partial": _is_bare_year},
)

KINDS = (
    Kind("birth_date", "birth date, b date, birth, born, born date", (BIRTH_DATE,), _clean_date),
    Kind("birth_year", "birth year, birth date year, born year"),
    Kind("birth_month", "birth month, birth date month"),
    Kind("birth_day", "birth day, birth date day"),
)
