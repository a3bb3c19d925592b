"""Addresses, split or on one line. Street, postcode, city and state form one evidence group."""

import numpy as np
import pyarrow.compute as pc

from policyfold.arrays import Flags, Ints, Strings, hash_strings
from policyfold.fields import text
from policyfold.fields.comparison import HOUSEMATE, NAMESAKE, TWIN, TYPO, Comparison, Kind, Level
from policyfold.fields.similarity import edits, ratio, shared_words
from policyfold.fields.spellings import (
    DIRECTIONS,
    OTHER_STREET_TYPES,
    PLACE_WORDS,
    STATES,
    STREET_TYPES,
    STREET_WORDS,
    UNABBREVIATED_STREET_TYPES,
)
from policyfold.fields.streets import BARE_UNITS, NUMBERED_UNITS, clean_street
from policyfold.fields.value_parts import same_part
from policyfold.fields.vocabulary import Vocabulary

_TYPE = "|".join(sorted({*STREET_TYPES, *STREET_TYPES.values()}))
_OTHER_TYPE = "|".join(
    sorted({*OTHER_STREET_TYPES, *OTHER_STREET_TYPES.values(), UNABBREVIATED_STREET_TYPES})
)
_DIRECTION = "|".join([*DIRECTIONS, *DIRECTIONS.values()])
_STATE = "|".join([*STATES, *(rf"{code[0]}\.?{code[1]}" for code in STATES.values())])
_POSTCODE = r"\d{5}(?:[ -]?\d{4})?|[A-Z]{1,2}\d[A-Z\d]? \d[A-Z]{2}|[A-Z]\d[A-Z] \d[A-Z]\d"
_UNIT_WORD = "|".join(word for word, short in STREET_WORDS.items() if short == "#")
_UNIT_NUMBER = rf"[^ ,]*\d[^ ,]*|[A-Z]{{1,2}}\b|(?:{BARE_UNITS})\b"
_UNIT = rf"(?:(?:{_UNIT_WORD})\b[.# ]*|# *|(?:{NUMBERED_UNITS})[.# ]+)(?:{_UNIT_NUMBER})"
_BOX = r"(?:P\.? ?O\.? |POST OFFICE |[A-Z. ]+\d+ )?BOX \d+|POB \d+"
# One keystroke in any of these gives another address: N Main St, 42nd St, Quarry Rd 204.
_DIRECTION_WORD = rf"\b(?P<word>{_DIRECTION})\b"
_ORDINAL, _LAST_WORD = r" (?P<number>\d+)(?:ST|ND|RD|TH)\b", rf" (?:{_TYPE}) (?P<word>\d+[A-Z]?|[A-Z])$"
# The shapes by which a column's values are recognised.
STREET_SHAPE = rf"(?i)^\d+\w* .*\b({_TYPE})\b|^P\.? ?O\.? BOX \d"
LINE_SHAPE = rf"(?i)^(\d|P\.? ?O\b).*[ ,]({_STATE})[ ,]+({_POSTCODE})\b"


def _clean_city(values: Strings) -> Strings:
    return text.translate_words(text.words(values), PLACE_WORDS)


def _clean_state(values: Strings) -> Strings:
    return text.translate(text.words(pc.replace_substring(values, ".", "")), STATES)


def _clean_postcode(values: Strings) -> Strings:
    """Cut a ZIP+4 to the ZIP, and drop leading zeros, since a spreadsheet has dropped some already."""
    code = text.replace(text.characters(values), r"^(\d{3,5})\d{4}$", r"\1")
    return text.blank(pc.utf8_ltrim(code, "0"), text.is_one_of(code, ["99999"]))


def split_address(values: Strings) -> list[Strings]:
    """Split a one-line address into its street, postcode, city and state.

    Postcode and state come off the end. The street ends at the last comma, or else at a street type.
    """
    line = text.tidy(text.replace(text.replace(values, r"[\r\n;]+", ", "), r"[\t\f]", " "))
    line = text.replace(line, r"(?i)[ ,]+(U\.?S\.?(A\.?)?|UNITED STATES)$", "")
    rest, postcode = text.extract(line, rf"(?i)^(?P<rest>.*?)(?:[ ,]+(?P<postcode>{_POSTCODE}))?[ ,.]*$")
    is_box_number = text.matches(rest, r"(?i)\bBOX$")
    line, postcode = text.where(is_box_number, line, rest), text.blank(postcode, is_box_number)
    # "CT" and "NE" may end a street instead.
    ends_street = text.matches(line, r"(?i)^[^,]* (CT|NE|WY)$")
    ends_street &= ~text.matches(line, rf"(?i) ({_TYPE})\.? .+ (CT|NE|WY)$")
    rest, state = text.extract(line, rf"(?i)^(?P<rest>.+?)(?:[ ,]+(?P<state>{_STATE}))?$")
    line, state = text.where(ends_street, line, rest), text.blank(state, ends_street)
    line = text.replace(line, rf"(?i) *, *({_UNIT}|BOX \d+)", r" \1")
    line = text.replace(line, rf"(?i)^({_UNIT}) *,", r"\1")
    street, city = text.extract(line, r"^(?P<street>.*),(?P<city>[^,]*)$")
    no_comma = text.blank(line, text.is_filled(street))
    plain_street, plain_city = _split_after(no_comma, _TYPE)
    # "Hill" ends a street only where no "Rd" follows.
    other_street, other_city = _split_after(text.blank(no_comma, text.is_filled(plain_street)), _OTHER_TYPE)
    plain_street, plain_city = text.either(plain_street, other_street), text.either(plain_city, other_city)
    street, city = text.either(street, text.either(plain_street, line)), text.either(city, plain_city)
    return [pc.utf8_trim(part, " ,") for part in (street, postcode, city, state)]


def _split_after(lines: Strings, types: str) -> list[Strings]:
    road = rf"\S+ .+? (?:{types})\.?(?: (?:{_DIRECTION})\.?)?(?: (?:{_UNIT}))*|{_BOX}"
    return text.extract(lines, rf"(?i)^(?P<street>{road})(?P<city> .*|)$")


def _clean_line(values: Strings) -> list[Strings]:
    street, *coarser = split_address(values)
    cleaners = _clean_postcode, _clean_city, _clean_state
    return [clean_street(street), *(clean(part) for clean, part in zip(cleaners, coarser, strict=True))]


def with_unit(lines: Strings, units: Strings) -> Strings:
    """Add each unit to its street or one-line address. A second line such as "c/o Ann Lee" is left out."""
    units = text.replace(units, r"^([A-Za-z]?-?\d+-?[A-Za-z]?|[A-Za-z])$", r"#\1")
    is_unit = text.matches(units, rf"(?i)^({_UNIT}|\d+\w\w FL|({BARE_UNITS})$)")
    # Where the first line is a name, the second is the street.
    is_street = text.matches(units, r"(?i)^\d+ +\S|\bBOX +\d") & ~text.matches(lines, r"\d")
    is_unit &= text.is_filled(lines) & ~text.matches(lines, rf"(?i)[ ,](?:{_UNIT})")
    street, rest = text.extract(lines, r"^(?P<street>[^,]*)(?P<rest>(?s:.*))$")
    added = pc.binary_join_element_wise(text.joined(street, units), rest, "")
    return text.where(is_street, units, text.where(is_unit, added, lines))


def _has_unit(values: Vocabulary) -> Flags:
    return text.matches(values.strings, "#")


def _has_house_number(values: Vocabulary) -> Flags:
    return text.matches(values.strings, r"^\d+[A-Z]? |\bBOX \d")


def _part_hashes(values: Vocabulary, pattern: str) -> Ints:
    return hash_strings(text.extract(values.strings, pattern)[0])


def _compare_streets(values: Vocabulary, left: Ints, right: Ints) -> dict[str, Flags]:
    unit, texts = values.feature(_has_unit), values.unspaced.texts
    likeness = ratio(texts[left], texts[right])
    numbered = values.feature(_has_house_number)
    same_number = same_part(values, left, right, "number")
    at = np.flatnonzero((likeness >= 0.5) | same_number)
    same_building, within = np.zeros((2, len(left)), bool)
    same_building[at] = same_part(values, left[at], right[at], "building")
    within[at] = shared_words(values.texts[left[at]], values.texts[right[at]]) >= 0.9
    is_close = same_number & ((likeness >= 0.75) | within)

    def differ(pattern: str) -> Flags:
        part = values.feature(_part_hashes, pattern)
        return np.asarray((part[left] != part[right]) & (part[left] != 0) & (part[right] != 0))

    return {
        "equal": likeness == 1,
        "other unit": same_building & unit[left] & unit[right]
        | is_close & ~same_building & differ(_LAST_WORD),
        TYPO: same_building | is_close & ~differ(_DIRECTION_WORD) & ~differ(_ORDINAL),
        "no number": ((likeness >= 0.8) | within) & ~(numbered[left] & numbered[right]),
        "same road": (likeness >= 0.8) | within | is_close,
        "alike": (likeness >= 0.65) | same_number & (likeness >= 0.5),
    }


def _compare_postcodes(values: Vocabulary, left: Ints, right: Ints) -> dict[str, Flags]:
    return {TYPO: edits(values, left, right) == 1, "same area": same_part(values, left, right, "prefix", 3)}


_HOUSEHOLD = dict.fromkeys((HOUSEMATE, TWIN, NAMESAKE), 0.9)
STREET = Comparison(
    "street",
    (
        Level("equal", 0.55, 2e-6, term_frequency=True),
        Level(TYPO, 0.12, 2e-6, term_frequency=True),
        Level("no number", 0.005, 0.0001, is_ranked=False),
        Level("other unit", 0.01, 2e-6, term_frequency=True),
        Level("same road", 0.03, 0.001),
        Level("alike", 0.02, 0.005, agrees=False),
        Level("different", 0.27, 0.994, agrees=False),
    ),
    _compare_streets,
    ("building({})", "number({})", "road({})"),
    shared_with=_HOUSEHOLD,
    can_change=True,
    distinctive=True,
    is_text=True,
    filler_names=8,
    evidence_group="address",
)
POSTCODE = Comparison(
    "postcode",
    (
        Level("equal", 0.7, 0.005, term_frequency=True),
        Level(TYPO, 0.05, 0.02, agrees=False),
        Level("same area", 0.05, 0.03, is_ranked=False, agrees=False),
        Level("different", 0.2, 0.945, agrees=False),
    ),
    _compare_postcodes,
    ("{}", "prefix({}, 3)"),
    shared_with=_HOUSEHOLD,
    can_change=True,
    evidence_group="address",
)
CITY = Comparison(
    "city",
    (
        Level("equal", 0.75, 0.02, term_frequency=True),
        Level(TYPO, 0.05, 0.002, term_frequency=True),
        Level("different", 0.2, 0.978, agrees=False),
    ),
    lambda values, left, right: {TYPO: ratio(values.texts[left], values.texts[right]) >= 0.8},
    ("{}",),
    shared_with=_HOUSEHOLD,
    can_change=True,
    identifying=False,
    evidence_group="address",
)
STATE = Comparison(
    "state",
    (Level("equal", 0.9, 0.3, term_frequency=True), Level("different", 0.1, 0.7, agrees=False)),
    lambda values, left, right: {"different": left != right},
    shared_with=_HOUSEHOLD,
    can_change=True,
    identifying=False,
    evidence_group="address",
)

KINDS = (
    Kind("street", "street, street name, street line, address line", (STREET,), lambda v: [clean_street(v)]),
    Kind("postcode", "zip, postal, post code, zip postal", (POSTCODE,), lambda v: [_clean_postcode(v)]),
    Kind("city", "city, city name, town, suburb, locality", (CITY,), lambda v: [_clean_city(v)]),
    Kind("state", "state, state name, province, state province, st", (STATE,), lambda v: [_clean_state(v)]),
    Kind(
        "address",
        "address",
        (STREET, POSTCODE, CITY, STATE),
        _clean_line,
        parts=("street", "postcode", "city", "state"),
        split=split_address,
        clean_whole=lambda values: text.joined(*_clean_line(values)),
    ),
    Kind("unit", "unit, apartment, suite, apartment suite, apartment unit"),
    Kind("house_number", "house number, street number, building number"),
    Kind("street_predirection", "street direction, street pre direction, pre direction"),
    Kind("street_type", "street type, street suffix"),
    Kind("street_postdirection", "street post direction, post direction, street suffix direction"),
)
ADDRESS_KINDS = tuple(kind.name for kind in KINDS)
