"""Reads one raw name, and says whom it names.

This is plain Python, so it is only for the few names that match UNUSUAL.
"""

import re
from functools import lru_cache
from typing import NamedTuple

from policyfold.fields.names.name_words import given_name_odds, words_of
from policyfold.fields.parties.joint_names import MAX_PEOPLE, SEPARATORS, are_people, full_names, sides_of
from policyfold.fields.parties.party_types import ORGANIZATION, PERSON, TYPE_WORDS, type_by_words

# Whoever is named after these is not the party.
_CARE_OF = r"\b(C/O|ATTN|CARE OF)\b"
_EXECUTOR = r"EXECUTOR|EXECUTRIX|ADMINISTRATOR|ADMINISTRATRIX"
# Words about how a person holds the policy, which are no part of the name.
_CAPACITY = (
    rf"(THE )?(ESTATE OF|EST OF)( THE LATE)?|THE LATE|ESTATE *$|DECEASED|DEC'?D|{_EXECUTOR}"
    r"|(CO-? ?)?(TRUSTEES?|TTEES?)|JTWROS|JT ?TEN|TIC *$|H[/&]W|ET ?(AL|UX|VIR)|HUSBAND (AND|&) WIFE"
    r"|(HIS|HER) (WIFE|HUSBAND|SPOUSE)|(AND|&) (FAMILY|WIFE|HUSBAND|SPOUSE) *$"
    r"|(AS )?(JOINT TENANTS|TENANTS (IN|BY)).*"
)
_ASIDE = r"\((OWNER|INSURED|SPOUSE|WIFE|HUSBAND|PRIMARY)\)|[\d.]+ ?%"
UNUSUAL = rf"(?i){SEPARATORS}|{TYPE_WORDS}|{_CARE_OF}|\b({_CAPACITY})\b|{_ASIDE}"
_REWRITES = [
    (re.compile(pattern, re.IGNORECASE), replacement)
    for pattern, replacement in (
        ("&amp;", "&"),
        (r"^M/M\b", "Mr & Mrs"),
        (r"^DRS\b\.?", ""),
        (r"\bET ?(UX|VIR)\b[.,]? +(?=\w)", "& "),
        (rf"^(.*ESTATE OF [^,]+),.*\b({_EXECUTOR})\b.*", r"\1"),
        (rf"\(?(?<!\w)({_CAPACITY})(?!\w)\.?\)?|{_ASIDE}", " "),
        (r"\s+(?=[\s,])", ""),
    )
]


class Named(NamedTuple):
    party_type: str
    people: tuple[str, ...] = ()  # the full name of each person; none if the name can stay as it is


def without_care_of(name: str) -> str:
    return re.sub(rf"(?is)(?<=\S)\W+{_CARE_OF}.*", "", name)


@lru_cache(maxsize=1 << 16)
def read_name(name: str, *, has_birth_date: bool = False) -> Named:
    """Say whom a name names. A birth date in the row tips a doubtful name towards a person."""
    bare = without_care_of(name)
    if (party_type := type_by_words(bare, has_birth_date=has_birth_date)) != PERSON:
        return Named(party_type)
    for pattern, replacement in _REWRITES:
        bare = pattern.sub(replacement, bare)
    bare = bare.strip(" ,")
    sides = sides_of(bare)
    if len(sides) < 2:
        return Named(PERSON, (bare,) if sides and bare != name else ())
    if are_people(sides, has_birth_date=has_birth_date):
        return Named(PERSON, full_names(sides)[:MAX_PEOPLE])
    # "Ann Or Lee" has a middle name that only looks like a conjunction.
    words = words_of(bare)
    is_one_person = len(words) == 3 and (has_birth_date or given_name_odds(words[0]) > 1)
    return Named(PERSON if is_one_person else ORGANIZATION)
