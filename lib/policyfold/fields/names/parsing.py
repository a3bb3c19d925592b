"""Splits names into their parts. Plain ones are split in Arrow, and nameparser reads the rest."""

import re
from collections.abc import Callable
from functools import cache, lru_cache
from typing import NamedTuple

import nameparser
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from policyfold.arrays import Flags, Strings, integers
from policyfold.fields import text
from policyfold.fields.names.name_words import SUFFIXES, UNSEEN, census_shares, is_surname

_WORD = r"(?:\pL\.|\pL[\pL\pM'’`-]*)"
_GIVEN_FIRST = rf"^(?P<given>{_WORD})(?P<middle>(?: {_WORD})*?)(?P<surname> {_WORD}|)$"
_SURNAME_FIRST = rf"^(?P<surname>{_WORD}(?: {_WORD})?), ?(?P<given>{_WORD})(?P<middle>(?: {_WORD})*)$"
_GENERATION = rf"(?i)^(?P<before>.+?)[ ,]+(?P<suffix>(?:{SUFFIXES})\b\.?)(?P<after>.*)$"
_STAND_IN = "Xxname"
# The letters of religious orders, which nameparser lacks.
_MORE_DEGREES = ("sj", "osb", "ofm", "csc", "rsm")
_LONGEST = 200  # characters that nameparser reads of one name
# How much likelier the second word must be a given name than the first, for the surname to stand first.
_SURNAME_FIRST_ODDS = 100


class NameParts(NamedTuple):
    """Raw text, with an entry for each name."""

    title: Strings
    given: Strings
    middle: Strings
    surname: Strings
    suffix: Strings  # Jr or III, but no degree
    nickname: Strings


def parse_full_names(values: Strings) -> NameParts:
    """Parse names such as "Dr. Ann B. de la Cruz, MD", "de la Cruz, Ann B", "CRUZ ANN B" or "王伟"."""
    names = text.replace(values, r"^\s*(\p{Han})(\p{Han}{1,2})\s*$", r"\1,\2")
    parts = _parse(names)
    is_turned = _has_surname_first(parts) & ~text.matches(names, ",")
    if not is_turned.any():
        return parts
    given, middle = first_word(text.joined(parts.middle, parts.surname))
    return parts._replace(
        given=text.where(is_turned, given, parts.given),
        middle=text.where(is_turned, middle, parts.middle),
        surname=text.where(is_turned, parts.given, parts.surname),
    )


def split_full_name(values: Strings) -> list[Strings]:
    """Return the given name, the middle name, the surname and the suffix of full names."""
    parts = parse_full_names(values)
    return [parts.given, parts.middle, parts.surname, parts.suffix]


def parse_given_names(values: Strings) -> NameParts:
    """Parse a column of given names, such as "Mrs Ann Marie" or "Margaret (Peggy)"."""
    parts = _parse(pc.binary_join_element_wise(pc.replace_substring(values, ",", " "), _STAND_IN, " "))
    return NameParts._make(pc.utf8_trim(pc.replace_substring(part, _STAND_IN, ""), " ") for part in parts)


def parse_surnames(values: Strings) -> list[Strings]:
    """Return surnames without their degrees, and the suffix of each."""
    names, suffix = _without_generation(values)
    may_have_degree = text.matches(names, "[ ,]") & _has_known_word(names)
    return [text.on_rows(may_have_degree, _each(_without_degrees), names), suffix]


def first_word(values: Strings) -> list[Strings]:
    """Return each value's first word, and the rest."""
    return text.extract(values, r"^(?P<first>[^ ]*) ?(?P<rest>.*)$")


def _parse(values: Strings) -> NameParts:
    names, suffix = _without_generation(values)
    given_first = text.extract(names, _GIVEN_FIRST)
    surname, *forenames = text.extract(names, _SURNAME_FIRST)
    plain = [
        pc.utf8_ltrim(text.either(*both), " ")
        for both in zip(given_first, [*forenames, surname], strict=True)
    ]
    blanks = text.repeated("", len(names))
    parts = [blanks, *plain, blanks, blanks]
    is_unusual = text.is_filled(names) & ~text.is_filled(plain[0]) | _has_known_word(names)
    if is_unusual.any():
        mask = pa.array(is_unusual)
        read = zip(*map(_read, names.filter(mask).to_pylist()), strict=True)
        parts = [
            pc.replace_with_mask(part, mask, pa.array(found)) for part, found in zip(parts, read, strict=True)
        ]
    parsed = NameParts._make(parts)
    return parsed._replace(suffix=text.either(suffix, parsed.suffix))


def _without_generation(values: Strings) -> list[Strings]:
    """Take Jr or III out, wherever it stands after the first word. Most such names are then plain."""
    names = text.tidy(text.replace(values, r"[^\pL\pN\pM ,.'’`\"“”()-]+", " "))
    before, suffix, after = text.extract(names, _GENERATION)
    without = text.where(text.is_filled(suffix), pc.binary_join_element_wise(before, after, ""), names)
    return [pc.utf8_trim(without, " ,"), suffix]


@cache
def _parser() -> nameparser.Parser:
    return nameparser.Parser(lexicon=nameparser.Lexicon.default().add(*_MORE_DEGREES, kind="credential"))


@cache
def _known_words() -> Strings:
    """Return the words that nameparser may take for something other than a name."""
    kinds = "title", "suffix", "particle", "relation"
    words = {word for kind in kinds for word in _parser().lexicon.words(kind=kind)}
    return pa.array(sorted(word.upper() for word in words if len(word) > 1))


def _has_known_word(names: Strings) -> Flags:
    bare = pc.replace_substring(pc.replace_substring(pc.utf8_upper(names), ".", ""), ",", " ")
    words = pc.split_pattern(bare, " ")
    rows = pc.list_parent_indices(words).filter(pc.is_in(words.flatten(), value_set=_known_words()))
    return np.bincount(integers(rows), minlength=len(names)) > 0


@lru_cache(maxsize=1 << 16)
def _read(name: str) -> tuple[str, ...]:
    """Return the NameParts of one name."""
    found = _parser().parse(name[:_LONGEST])
    middle, surname = found.middle, found.family
    # In capitals, a surname such as DO looks like a degree.
    if name.endswith(f" {found.suffix}") and "," not in name and _is_common_surname(found.suffix):
        middle, surname = f"{middle} {surname}".strip(), found.suffix
    generation = re.search(r"(?i)\b(JUNIOR|SENIOR|V)\b", found.suffix)
    return found.title, found.given, middle, surname, generation[0] if generation else "", found.nickname


def _is_common_surname(word: str) -> bool:
    return is_surname(word.upper(), least_share=0.001)


def _without_degrees(surname: str) -> str:
    degrees = _parser().parse(f"{_STAND_IN} {surname[:_LONGEST]}").suffix
    if not degrees or _is_common_surname(degrees):
        return surname
    return surname.rpartition(degrees.split()[0].strip(","))[0].strip(" ,") or surname


def _each(read: Callable[[str], str]) -> Callable[[Strings], Strings]:
    return lambda values: pa.array(map(read, values.to_pylist()), pa.string())


def _has_surname_first(parts: NameParts) -> Flags:
    """Flag "HAVERKAMP MILDRED J" and "SMITH JOHN", where only the words themselves show the order."""
    second = first_word(text.either(parts.middle, parts.surname))[0]
    as_given, as_surname = census_shares(pa.concat_arrays([parts.given, second, parts.surname]))
    first_odds, second_odds, last_odds = np.split(as_given / as_surname, 3)
    ends_in_initial = text.matches(parts.surname, r"^\pL\.?$") & text.matches(second, r"^\pL\pL")
    is_surname_alone = (first_odds < 1) & (as_given[: len(second)] == UNSEEN)
    by_words = is_surname_alone & (second_odds > _SURNAME_FIRST_ODDS * first_odds) & (last_odds >= 1)
    return np.asarray(np.where(ends_in_initial, second_odds >= first_odds, by_words))
