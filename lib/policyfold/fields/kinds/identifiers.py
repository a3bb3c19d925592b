"""SSNs and other identifiers. Leading zeros are dropped, since a spreadsheet has dropped some already."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from policyfold.arrays import Flags, Ints, Strings, flags, integers
from policyfold.fields import text
from policyfold.fields.comparison import (
    HOUSEMATE,
    NAMESAKE,
    NOT_COMPARABLE,
    PARTIAL,
    TWIN,
    TWO_TYPOS,
    TYPO,
    Comparison,
    Kind,
    Level,
)
from policyfold.fields.similarity import edits
from policyfold.fields.vocabulary import Vocabulary

_FILLERS = (
    *("123456789", "12345678", "987654321", "78051120", "219099999"),
    *(digit * length for digit in "123456789" for length in range(6, 13)),
)
_MASKED = r"^(99999|88888|11111)\d{4}$"
_ITIN_GROUPS = np.r_[50:66, 70:89, 90:93, 94:100]


def clean_number(values: Strings) -> Strings:
    """Keep only letters and digits, and blank the well-known fillers and values with no digit."""
    number = pc.utf8_ltrim(text.characters(pc.replace_substring(values, "-", "")), "0")
    return text.blank(number, text.is_one_of(number, _FILLERS) | ~text.matches(number, r"\d"))


def _clean_ssn(values: Strings) -> list[Strings]:
    """Keep only the last four digits where the rest is masked, as in XXX-XX-4408 or 999-99-4408."""
    number = clean_number(text.replace(values, r"^[X*#•][X*#• -]{2,}", ""))
    return [text.on_rows(text.matches(number, _MASKED), _last_four, number)]


def _last_four(numbers: Strings) -> Strings:
    return pc.utf8_ltrim(pc.utf8_slice_codeunits(numbers, 5, 9), "0")


def _as_integers(values: Vocabulary) -> Ints:
    numeric = flags(pc.ascii_is_decimal(values.strings)) & (values.lengths <= 18)
    return integers(pc.if_else(pa.array(numeric), values.strings, "-9").cast(pa.int64()))


def _is_last_four(values: Vocabulary) -> Flags:
    return values.lengths <= 4


def _is_itin(values: Vocabulary) -> Flags:
    number = values.feature(_as_integers)
    return np.asarray((number // 10**8 == 9) & np.isin(number // 10**4 % 100, _ITIN_GROUPS))


def _is_never_issued(values: Vocabulary) -> Flags:
    number = values.feature(_as_integers)
    area, group, serial = number // 10**6, number // 10**4 % 100, number % 10**4
    breaks_a_rule = (
        np.isin(area, (0, 666)) | (area >= 900) & ~values.feature(_is_itin) | (group == 0) | (serial == 0)
    )
    return np.asarray(breaks_a_rule & (number >= 10**4) & (area < 1000))


def _compare_numbers(values: Vocabulary, left: Ints, right: Ints) -> dict[str, Flags]:
    number, typos = values.feature(_as_integers), edits(values, left, right)
    long_enough = np.minimum(values.lengths[left], values.lengths[right]) > 4
    gap = np.abs(number[left] - number[right])
    return {
        "consecutive": long_enough & (gap > 0) & (gap <= 2),
        TYPO: long_enough & (typos == 1),
        TWO_TYPOS: long_enough & (typos == 2),
    }


def _compare_ssns(values: Vocabulary, left: Ints, right: Ints) -> dict[str, Flags]:
    number, short = values.feature(_as_integers), values.feature(_is_last_four)
    same_end = (number[left] % 10_000 == number[right] % 10_000) & (number[left] > 0)
    has_short, itin, unissued = (
        short[left] | short[right],
        values.feature(_is_itin),
        values.feature(_is_never_issued),
    )
    return _compare_numbers(values, left, right) | {
        "three typos": ~has_short & (edits(values, left, right, most=3) == 3),
        "partial": has_short & same_end,
        "other last four": has_short,
        # One person may have a made-up number or an ITIN, and later an SSN.
        NOT_COMPARABLE: unissued[left]
        | unissued[right]
        | (number[left] < 0)
        | (number[right] < 0)
        | (itin[left] != itin[right]),
    }


_SIBLINGS = {TWIN: 0.5, HOUSEMATE: 0.005}
SSN = Comparison(
    "ssn",
    (
        Level("equal", 0.9, 1e-8),
        Level(TYPO, 0.08, 1e-6, lookalikes={TWIN: 0.1}),
        Level(TWO_TYPOS, 0.01, 3e-5, lookalikes={TWIN: 0.05}),
        Level("three typos", 0.002, 1e-3, agrees=False, lookalikes={TWIN: 0.05}),
        Level("consecutive", 0.002, 4e-8, is_ranked=False, lookalikes=_SIBLINGS),
        Level("partial", 0.95, 1e-4, form=PARTIAL),
        Level("never issued", 0.5, 0.01, form="no SSN"),
        Level(NOT_COMPARABLE, 0.5, 0.99, form="no SSN", agrees=False),
        Level("other last four", 0.05, 1.0, form=PARTIAL, agrees=False),
        Level("different", 0.01, 1.0, agrees=False, conflicts=True),
    ),
    _compare_ssns,
    ("{}", "last({}, 4)", "prefix({}, 5)"),
    shared_with={HOUSEMATE: 0.04, TWIN: 0.12, NAMESAKE: 0.12},
    distinctive=True,
    filler_names=5,
    partial=_is_last_four,
    own_levels={"partial": _is_last_four, "never issued": _is_never_issued},
)
IDENTIFIER = Comparison(
    "identifier",
    (
        Level("equal", 0.85, 1e-7),
        Level(TYPO, 0.06, 1e-5),
        Level(TWO_TYPOS, 0.01, 3e-4),
        Level("consecutive", 0.002, 4e-7, is_ranked=False, lookalikes=_SIBLINGS),
        Level("different", 0.078, 1.0, agrees=False),
    ),
    _compare_numbers,
    ("{}", "last({}, 4)"),
    shared_with=SSN.shared_with,
    distinctive=True,
    pooled=False,
    filler_names=5,
)

KINDS = (
    Kind(
        "ssn",
        "ssn, ss, social security, social, tin, itin, tax id, taxpayer id, federal tax id, ssn tin, ssn ein, "
        "ssn itin, ssn tax id, ssn last, ss last, social security last, tin last, tax id last",
        (SSN,),
        _clean_ssn,
    ),
    Kind(
        "identifier",
        "passport, driver license, national id, national insurance, ein",
        (IDENTIFIER,),
        lambda values: [clean_number(values)],
    ),
)
