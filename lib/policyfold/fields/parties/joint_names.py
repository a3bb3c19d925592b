"""Splits a joint name, such as "John & Mary Smith", into the full name of each person."""

import re
from typing import NamedTuple

from policyfold.fields.names.name_words import (
    PARTICLES,
    SUFFIXES,
    TITLES,
    are_nicknames,
    given_name_odds,
    is_given_name,
    is_surname,
    words_of,
)

MAX_PEOPLE = 8  # in one name; a longer list is taken for a firm's
# A name that does not match this has only one side.
SEPARATORS = r"[&+/;]|\S +(AND|OR) +\S|\S +\S+, *\S+ +\S\S"
_CONJUNCTION = re.compile(r"(?i),? +(?:and/or|&/or|and|or) +|,? *[&+;] *")
_TITLE, _SUFFIX, _PARTICLE = (frozenset(words.split("|")) for words in (TITLES, SUFFIXES, PARTICLES))
# In "John Paul & Mary Smith" the second word is a middle name only if it is so much likelier a given name.
_PLAINLY_GIVEN = 20


def sides_of(name: str) -> list[str]:
    """Cut a name at what separates people in it. One person's name has one side."""
    sides = [side for part in _CONJUNCTION.split(name) for side in _at_slash(part) if words_of(side)]
    return _at_commas(sides[0], sides[-1], is_joint=len(sides) > 1) + sides[1:] if sides else []


def are_people(sides: list[str], *, has_birth_date: bool) -> bool:
    """Tell "Xiu & Wei Zhang" from "Procter & Gamble", "AT&T" and "Barnes & Noble Books"."""
    words = [words_of(side) for side in sides]
    starts = [side[0] for side in words if side]
    if len(sides) > MAX_PEOPLE or any(word.isdigit() for side in words for word in side):
        return False
    is_plain = [given_name_odds(word) > 1 or word in _TITLE for word in starts]
    if all(len(side) == 1 for side in words):
        return all(is_plain)
    has_given = any(is_plain) or _is_given(starts[0])
    return has_given or has_birth_date or len(words[0]) > 1 or not all(map(is_surname, starts))


def full_names(sides: list[str]) -> tuple[str, ...]:
    """Give each side its own surname, or else the one that it shares."""
    if _has_surname_first(sides[0]) and ("," in sides[-1] or not _ends_in_a_surname(sides[-1])):
        sides = [side.strip().replace(" ", ", ", 1) if _has_surname_first(side) else side for side in sides]
    surname_first = _key(sides[0].partition(",")[2]) not in {"", *_SUFFIX}
    limits: list[int | None] = [*[_PLAINLY_GIVEN] * (len(sides) - 1), None]
    if surname_first:
        limits = [None if words_of(side)[-1:] == [_key(sides[0])] else 1 for side in sides]
    people = list(map(_person, sides, limits))
    if not surname_first and not any(one.surname for one in people):
        people[0] = _person(sides[0], None)  # "John Paul & Mary" has no other surname to share.
    first, second, *others = people
    if not first.forenames and second.titles:
        # In "Mr and Mrs Paul Reyes" the given name is the first person's.
        first = first._replace(forenames=second.forenames, suffix=second.suffix)
        second = second._replace(forenames=[], suffix=[])
        people = [first, *others] if len(others) == 1 else [first, second, *others]
    surnames = [one.surname for one in (people if surname_first else people[::-1]) if one.surname]
    named = (one._replace(surname=one.surname or next(iter(surnames), [])) for one in people)
    return tuple(one.full_name(surname_first=surname_first) for one in named if one.forenames or one.surname)


class _Person(NamedTuple):
    """The words of one side of a joint name."""

    titles: list[str]
    forenames: list[str]
    surname: list[str]
    suffix: list[str]

    def full_name(self, *, surname_first: bool) -> str:
        if not self.forenames:
            return " ".join([*self.titles, *self.surname])
        if surname_first and self.surname:
            return " ".join([" ".join(self.surname) + ",", *self.titles, *self.forenames, *self.suffix])
        return " ".join([*self.titles, *self.forenames, *self.surname, *self.suffix])


def _person(side: str, most_odds: float | None) -> _Person:
    """Sort a side's words. The last is its surname, unless its `given_name_odds` pass `most_odds`."""
    tokens = re.findall(r"[^\s,]+,?", side)
    titles = [token.strip(",") for token in tokens if _key(token) in _TITLE]
    suffix = [token.strip(",") for token in tokens if _key(token) in _SUFFIX]
    comma = next((at for at, token in enumerate(tokens[:-1]) if token.endswith(",")), -1)
    before, after = (
        [token.strip(",") for token in part if _key(token) not in _TITLE | _SUFFIX]
        for part in (tokens[: comma + 1], tokens[comma + 1 :])
    )
    if before and (after or (titles and _key(tokens[0]) not in _TITLE)):
        return _Person(titles, after, before, suffix)
    words = before + after
    last = _key(words[-1]) if words else ""
    if len(words) == 1 and titles and (most_odds is None or given_name_odds(last) < 1):
        return _Person(titles, [], words, suffix)  # "Mrs Reyes"
    if len(words) < 2 or len(last) < 2 or (most_odds is not None and given_name_odds(last) > most_odds):
        return _Person(titles, words, [], suffix)
    start = len(words) - 1
    while start > 1 and _key(words[start - 1]) in _PARTICLE:
        start -= 1
    return _Person(titles, words[:start], words[start:], suffix)


def _key(token: str) -> str:
    return "".join(words_of(token)[:1])


def _odds(token: str) -> float:
    return given_name_odds(_key(token))


def _is_given(token: str) -> bool:
    return len(_key(token)) == 1 or is_given_name(_key(token))


def _has_surname_first(side: str) -> bool:
    """Say whether a side with no comma reads like "SMITH JOHN A"."""
    tokens = side.split()
    return (
        "," not in side
        and len(tokens) > 1
        and _key(tokens[0]) not in _TITLE
        and _odds(tokens[0]) < 1 < _odds(tokens[1])
    )


def _ends_in_a_surname(side: str) -> bool:
    tokens = side.split()
    return len(tokens) > 1 and len(_key(tokens[-1])) > 1 and _odds(tokens[-1]) <= 1


def _at_slash(name: str) -> list[str]:
    """Split "John/Mary Smith" and "Ann Lee / Raj Patel", but not "Smith/Jones, Ann" or "Robert/Bob Smith"."""
    sides = [side.split() for side in name.split("/")]
    if len(sides) != 2 or not all(sides) or len(sides[0] + sides[1]) < 3:
        return [name]
    before, after = _key(sides[0][-1]), _key(sides[1][0])
    if min(len(before), len(after)) < 2 or are_nicknames(before, after):
        return [name]
    are_given = all(given_name_odds(word) > 1 or word in _TITLE for word in (before, after))
    are_whole = min(map(len, sides)) > 1 and _is_given(sides[0][0]) and _is_given(sides[1][0])
    return name.split("/") if are_given or are_whole else [name]


def _at_commas(first: str, last: str, *, is_joint: bool) -> list[str]:
    """Split the first side if it is a list. Its first comma may follow the surname instead."""
    listed = [part for part in first.split(",") if _key(part) not in {"", *_SUFFIX}]
    if len(listed) < 2:
        return [first]
    if all(_odds(one) > 1 and _ends_in_a_surname(one) for one in listed):
        return listed  # "John Smith, Mary Smith"
    if (
        is_joint
        and _ends_in_a_surname(last)
        and _odds(listed[0]) > _PLAINLY_GIVEN
        and _key(listed[0]) not in words_of(last)
    ):
        return listed  # "John, Mary & Tom Smith"
    return [",".join(listed[:2]), *listed[2:]] if is_joint and len(listed) > 2 else [first]
