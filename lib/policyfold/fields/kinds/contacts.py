"""Phone numbers and email addresses. Households share both."""

import numpy as np
import pyarrow.compute as pc

from policyfold.arrays import Flags, Ints, Strings, integers
from policyfold.fields import text
from policyfold.fields.comparison import HOUSEMATE, NAMESAKE, TWIN, TYPO, Comparison, Kind, Level
from policyfold.fields.kinds.identifiers import clean_number
from policyfold.fields.similarity import edits
from policyfold.fields.value_parts import same_part
from policyfold.fields.vocabulary import Vocabulary

_LOCAL_DIGITS = 7


def _clean_phone(values: Strings) -> list[Strings]:
    """Keep the last ten digits, which leaves out a country code."""
    digits = text.replace(values, r"\.0$|(X|EXT)[. ]*\d+$|\D", "")
    number = clean_number(pc.utf8_slice_codeunits(digits, -10, 2**30))
    filler = text.matches(number, "^(1234567890|5555555555|5551212)$")
    return [text.blank(number, filler | (integers(pc.utf8_length(number)) < _LOCAL_DIGITS))]


def _clean_email(values: Strings) -> list[Strings]:
    email = text.extract(values, r"""(?P<email>[^\s\pC<>"',;:]+@[^\s\pC<>"',;]+)""")[0]
    return [text.blank(email, text.matches(email, r"^(NONE|NO|NA|NOEMAIL|UNKNOWN|TEST|NOREPLY)@"))]


def _compare_phones(values: Vocabulary, left: Ints, right: Ints) -> dict[str, Flags]:
    return {
        "same local number": same_part(values, left, right, "last", _LOCAL_DIGITS),
        TYPO: edits(values, left, right) == 1,
    }


def _mailboxes(values: Vocabulary) -> Ints:
    return Vocabulary(text.replace(values.strings, "@.*", "")).hashes


def _compare_emails(values: Vocabulary, left: Ints, right: Ints) -> dict[str, Flags]:
    mailbox = values.feature(_mailboxes)
    return {TYPO: edits(values, left, right) == 1, "same mailbox": np.equal(mailbox[left], mailbox[right])}


PHONE = Comparison(
    "phone",
    (
        Level("equal", 0.62, 1e-7, term_frequency=True),
        Level("same local number", 0.03, 1e-6, is_ranked=False),
        Level(TYPO, 0.05, 1e-5),
        Level("different", 0.3, 1.0, agrees=False),
    ),
    _compare_phones,
    ("last({}, 7)",),
    shared_with={HOUSEMATE: 0.9, TWIN: 0.9, NAMESAKE: 0.9},
    can_change=True,
    distinctive=True,
    filler_names=6,
)
EMAIL = Comparison(
    "email",
    (
        Level("equal", 0.65, 1e-7, term_frequency=True),
        Level(TYPO, 0.03, 1e-5),
        Level("same mailbox", 0.04, 5e-5, is_ranked=False),
        Level("different", 0.28, 1.0, agrees=False),
    ),
    _compare_emails,
    ("{}", "prefix({}, 6)"),
    shared_with={HOUSEMATE: 0.9, TWIN: 0.9, NAMESAKE: 0.9},
    can_change=True,
    distinctive=True,
    filler_names=6,
)

KINDS = (
    Kind(
        "phone",
        "phone, mobile, cell, mobile phone, cell phone, work phone, business phone, day phone, evening phone",
        (PHONE,),
        _clean_phone,
    ),
    Kind("email", "email, work email, personal email", (EMAIL,), _clean_email),
)
