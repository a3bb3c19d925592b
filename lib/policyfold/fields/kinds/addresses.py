"""Addresses, split or on one line. Street, postcode, city and state form one evidence group."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from policyfold.arrays import Flags, Ints, Strings
from policyfold.fields import text
from policyfold.fields.comparison import TYPO, Comparison, Kind, Level
from policyfold.fields.similarity import edits, ratio, shared_words
from policyfold.fields.spellings import DIRECTIONS, PLACE_WORDS, STATES, STREET_TYPES, STREET_WORDS
from policyfold.fields.value_parts import same_part
from policyfold.fields.vocabulary import Vocabulary

_TYPE = "|".join(sorted(set(STREET_TYPES.values())))
_DIRECTION = "|".join(DIRECTIONS.values())
_STATE = "|".join([*STATES, *STATES.values()])
_POSTCODE = r"\d{5}(?: ?\d{4})?|[A-Z]{1,2}\d[A-Z\d]? \d[A-Z]{2}|[A-Z]\d[A-Z] \d[A-Z]\d"


def _clean_street(values: Strings, keep: str = "#") -> Strings:
    street = text.translate_words(text.words(pc.replace_substring(values, "#", " # "), keep), STREET_WORDS)
    return text.replace(pc.replace_substring(street, "P O BOX", "PO BOX"), r"#[# ]*", "#")


def _clean_city(values: Strings) -> Strings:
    return text.translate_words(text.words(values), PLACE_WORDS)


def _clean_state(values: Strings) -> Strings:
    return text.translate(text.words(pc.replace_substring(values, ".", "")), STATES)


def _clean_postcode(values: Strings) -> Strings:
    """Cut a ZIP+4 to the ZIP, and drop leading zeros, since a spreadsheet has dropped some already."""
    code = text.replace(text.characters(values), r"^(\d{3,5})\d{4}$", r"\1")
    return text.blank(pc.utf8_ltrim(code, "0"), text.is_one_of(code, ["99999"]))


def _clean_line(values: Strings) -> list[Strings]:
    """Take postcode and state off the end, then split street from city at a comma or a street type."""
    line = text.replace(
        text.words(pc.replace_substring(values, ",", " , "), "#,"), r"[ ,]+(USA?|UNITED STATES)$", ""
    )
    # The underscore is temporary, so that a box's number is not read as a ZIP code.
    line = text.replace(line, r"BOX (\d+)", r"BOX_\1")
    line, postcode = text.extract(line, rf"^(?P<rest>.*?)(?:[ ,]+(?P<postcode>{_POSTCODE}))?[ ,]*$")
    # "CT" and "NE" may end a street instead.
    ends_street = text.matches(line, r"^[^,]* (CT|NE|WY)$") & ~text.matches(
        line, rf" ({_TYPE}) .+ (CT|NE|WY)$"
    )
    before_state, state = text.extract(line, rf"^(?P<rest>.+?)(?:[ ,]+(?P<state>{_STATE}))?$")
    line = _clean_street(pc.if_else(pa.array(ends_street), line, before_state), "#,")
    line = pc.replace_substring(line, " , #", " #")
    street, city = text.extract(line, r"^(?P<street>.*),(?P<city>[^,]*)$")
    no_comma = rf"^(?P<street>\S+ .+? (?:{_TYPE})(?: (?:{_DIRECTION}))?(?: #\S+)?|PO BOX \d+)(?P<city> .*|)$"
    plain_street, plain_city = text.extract(line, no_comma)
    return [
        text.words(text.either(street, text.either(plain_street, line)), "#"),
        _clean_postcode(postcode),
        _clean_city(text.either(city, plain_city)),
        _clean_state(text.blank(state, ends_street)),
    ]


def _has_unit(values: Vocabulary) -> Flags:
    return text.matches(values.strings, "#")


def _compare_streets(values: Vocabulary, left: Ints, right: Ints) -> dict[str, Flags]:
    unit, texts = values.feature(_has_unit), values.unspaced.texts
    likeness = ratio(texts[left], texts[right])
    same_number = same_part(values, left, right, "number")
    at = np.flatnonzero((likeness >= 0.5) | same_number)
    same_building, within = np.zeros((2, len(left)), bool)
    same_building[at] = same_part(values, left[at], right[at], "building")
    within[at] = shared_words(values.texts[left[at]], values.texts[right[at]]) >= 0.9
    return {
        "equal": likeness == 1,
        "other unit": same_building & unit[left] & unit[right],
        TYPO: same_building | same_number & ((likeness >= 0.75) | within),
        "same road": (likeness >= 0.8) | within,
        "alike": (likeness >= 0.65) | same_number & (likeness >= 0.5),
    }


def _compare_postcodes(values: Vocabulary, left: Ints, right: Ints) -> dict[str, Flags]:
    return {TYPO: edits(values, left, right) == 1, "same area": same_part(values, left, right, "prefix", 3)}


_HOUSEHOLD = {"housemate": 0.9, "twin": 0.9, "namesake": 0.9}
STREET = Comparison(
    "street",
    (
        Level("equal", 0.55, 2e-6, term_frequency=True),
        Level(TYPO, 0.12, 2e-6, term_frequency=True),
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
        Level("same area", 0.05, 0.03, agrees=False),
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

_ADDRESS = "(address|addr)"
KINDS = (
    Kind(
        "street", rf"street({_ADDRESS}|line)?1?|{_ADDRESS}(line)?1", (STREET,), lambda v: [_clean_street(v)]
    ),
    Kind(
        "postcode",
        rf"{_ADDRESS}?(zip(code|cd|5)?|post(al)?(code|cd))",
        (POSTCODE,),
        lambda v: [_clean_postcode(v)],
    ),
    Kind("city", rf"{_ADDRESS}?(city|town|suburb)(name)?", (CITY,), lambda v: [_clean_city(v)]),
    Kind("state", rf"{_ADDRESS}?(state|province)(code|cd|name)?|st", (STATE,), lambda v: [_clean_state(v)]),
    Kind("address", rf"(full)?{_ADDRESS}(full)?", (STREET, POSTCODE, CITY, STATE), _clean_line),
)
