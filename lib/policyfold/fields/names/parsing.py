"""Splits names into their parts. Plain ones are split in Arrow, and nameparser reads the rest."""

import re
from collections.abc import Callable
from functools import cache, lru_cache
from typing import NamedTuple

import nameparser
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from policyfold.arrays import Flags, Strings, flags, integers
from policyfold.fields import text
from policyfold.fields.names.name_words import SUFFIXES, TITLES, census_shares, is_surname

_WORD = r"(?:\pL\.|\pL[\pL\pM'’`-]*)"
_GIVEN_FIRST = rf"^(?P<given>{_WORD})(?P<middle>(?: {_WORD})*?)(?P<surname> {_WORD}|)$"
_SURNAME_FIRST = rf"^(?P<surname>{_WORD}(?: {_WORD})?), ?(?P<given>{_WORD})(?P<middle>(?: {_WORD})*)$"
_GENERATION = rf"(?i)^(?P<before>.+?)[ ,]+(?P<suffix>(?:{SUFFIXES})\b\.?)(?P<after>.*)$"
# These are names too, so they count only at the end, and after the given number of other words.
_LAST_GENERATION = r"(?i)^(?P<name>\S+(?: \S+){{{},}}?)[ ,]+(?P<suffix>JUNIOR|SENIOR{})\.?$"
# Titles that are never a given name. Any other lone title is one, as in "Baron Davis".
_HONORIFICS = rf"(?i)\.|^({TITLES}|MISTER|MADAM|FR|FATHER|SISTER|BROTHER|MOTHER)$| "
_STAND_IN = "Xxname"
# The letters of religious orders, which nameparser lacks.
_MORE_DEGREES = ("sj", "osb", "ofm", "csc", "rsm")
_LONGEST = 200  # characters that nameparser reads of one name
# How much likelier the second word must be a given name than the first, for the surname to stand first.
_SURNAME_FIRST_ODDS = 30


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
    parts = _parse(names, _LAST_GENERATION.format(1, ""))
    has_comma = text.matches(names, ",")
    if (is_turned := _has_surname_first(parts, flags(pc.utf8_is_upper(names))) & ~has_comma).any():
        given, middle = first_word(text.joined(parts.middle, parts.surname))
        parts = _replaced(parts, is_turned, given=given, middle=middle, surname=parts.given)
    if (is_fifth := text.matches(parts.surname, r"^V\.?$") & text.is_filled(parts.middle) & ~has_comma).any():
        middle, surname = text.extract(parts.middle, r"^(?P<middle>.*?) ?(?P<last>\S+)$")
        parts = _replaced(parts, is_fifth, middle=middle, surname=surname, suffix=parts.surname)
    return parts


def _replaced(parts: NameParts, where: Flags, **changes: Strings) -> NameParts:
    return parts._replace(
        **{name: text.where(where, new, getattr(parts, name)) for name, new in changes.items()}
    )


def split_full_name(values: Strings) -> list[Strings]:
    """Return the given name, the middle name, the surname and the suffix of full names."""
    parts = parse_full_names(values)
    return [parts.given, parts.middle, parts.surname, parts.suffix]


def parse_given_names(values: Strings) -> NameParts:
    """Parse a column of given names, such as "Mrs Ann Marie" or "Margaret (Peggy)"."""
    names, suffix = _without_generation(
        pc.replace_substring(values, ",", " "), _LAST_GENERATION.format(0, "")
    )
    parts = _parse(pc.binary_join_element_wise(names, _STAND_IN, " "), _LAST_GENERATION.format(1, ""))
    parts = NameParts._make(pc.utf8_trim(pc.replace_substring(part, _STAND_IN, ""), " ") for part in parts)
    # What nameparser took for a particle of the stand-in, as in "Maria De", is part of the given name.
    return parts._replace(middle=text.joined(parts.middle, parts.surname), suffix=suffix)


def parse_surnames(values: Strings) -> list[Strings]:
    """Return surnames without their degrees, and the suffix of each."""
    names, suffix = _without_generation(values, _LAST_GENERATION.format(0, "|V"))
    may_have_degree = text.matches(names, "[ ,]") & _has_known_word(names)
    return [text.on_rows(may_have_degree, _each(_without_degrees), names), suffix]


def first_word(values: Strings) -> list[Strings]:
    """Return each value's first word, and the rest."""
    return text.extract(values, r"^(?P<first>[^ ]*) ?(?P<rest>.*)$")


def _parse(values: Strings, last_generation: str) -> NameParts:
    names, suffix = _without_generation(values, last_generation)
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


def _without_generation(values: Strings, last_generation: str) -> list[Strings]:
    """Take Jr or III out, wherever it stands after the first word. Most such names are then plain."""
    names = text.tidy(text.replace(values, r"[^\pL\pN\pM ,.'’`\"“”()-]+", " "))
    before, suffix, after = text.extract(names, _GENERATION)
    without = text.where(text.is_filled(suffix), pc.binary_join_element_wise(before, after, ""), names)
    shorter, last = text.extract(without, last_generation)
    return [pc.utf8_trim(text.either(shorter, without), " ,"), text.either(suffix, last)]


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
    title, given, middle, surname = found.title, found.given, found.middle, found.family
    if not given and title and not re.search(_HONORIFICS, title):
        title, given = "", title
    elif not given and len(words := found.family_base.split()) > 1 and "," not in name:
        given = f"{found.family_particles} {words[0]}".strip()  # De Andre Whitlow
        surname = " ".join(words[1:])
    # In capitals, a surname such as DO looks like a degree.
    if name.endswith(f" {found.suffix}") and "," not in name and _is_common_surname(found.suffix):
        middle, surname = f"{middle} {surname}".strip(), found.suffix
    generation = re.search(r"(?i)\b(JUNIOR|SENIOR|V)\b", found.suffix)
    return title, given, middle, surname, generation[0] if generation else "", found.nickname


def _is_common_surname(word: str) -> bool:
    return is_surname(word.upper(), least_share=0.001)


def _without_degrees(surname: str) -> str:
    degrees = _parser().parse(f"{_STAND_IN} {surname[:_LONGEST]}").suffix
    if not degrees or _is_common_surname(degrees):
        return surname
    return surname.rpartition(degrees.split()[0].strip(","))[0].strip(" ,") or surname


def _each(read: Callable[[str], str]) -> Callable[[Strings], Strings]:
    return lambda values: pa.array(map(read, values.to_pylist()), pa.string())


def _has_surname_first(parts: NameParts, is_upper: Flags) -> Flags:
    """Flag "Haverkamp Mildred J" and "SMITH JOHN". The second is a habit of systems that write capitals."""
    second = first_word(text.either(parts.middle, parts.surname))[0]
    as_given, as_surname = census_shares(pa.concat_arrays([parts.given, second, parts.surname]))
    first_odds, second_odds, last_odds = np.split(as_given / as_surname, 3)
    ends_in_initial = text.matches(parts.surname, r"^\pL\.?$") & text.matches(second, r"^\pL\pL")
    by_words = (
        is_upper & (first_odds < 1) & (second_odds > _SURNAME_FIRST_ODDS * first_odds) & (last_odds >= 1)
    )
    return np.asarray(np.where(ends_in_initial, second_odds >= np.maximum(first_odds, 1), by_words))
