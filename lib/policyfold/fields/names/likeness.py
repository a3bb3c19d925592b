"""Finds the comparison levels of pairs of unequal names."""

from functools import cache

import jellyfish
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from policyfold.arrays import Flags, Ints, Strings, integers
from policyfold.fields import text
from policyfold.fields.comparison import TYPO
from policyfold.fields.names.name_words import (
    ABBREVIATIONS,
    UNSEEN,
    census_shares,
    common_given_names,
    nicknamer,
    usual_sexes,
)
from policyfold.fields.similarity import SIMILARITIES, edits, shared_words
from policyfold.fields.value_parts import same_part
from policyfold.fields.vocabulary import Vocabulary


def is_initial(values: Vocabulary) -> Flags:
    # One character is a whole name in Chinese.
    return text.matches(values.strings, r"^[\p{Latin}\p{Cyrillic}\p{Greek}]$")


def compare_surnames(values: Vocabulary, left: Ints, right: Ints) -> dict[str, Flags]:
    typos = edits(values.unspaced, left, right)
    shorter = np.minimum(values.lengths[left], values.lengths[right])
    initial, worded = values.feature(is_initial), values.feature(_has_words)
    same_start, has_initial = same_part(values, left, right, "prefix", 1), initial[left] | initial[right]
    within = np.zeros(len(left), bool)
    at = np.flatnonzero((worded[left] | worded[right]) & (shorter > 1))
    within[at] = shared_words(values.texts[left[at]], values.texts[right[at]]) == 1
    sounds_alike = (typos == 2) & (shorter >= 5) & same_part(values, left, right, "soundex")
    alike = (typos <= 2) & ((shorter >= 5) | same_part(values, left, right, "soundex"))
    at = np.flatnonzero(~alike & (typos > 1) & (same_start | same_part(values, left, right, "last", 2)))
    alike[at] = SIMILARITIES["jaro_winkler"](values.texts[left[at]], values.texts[right[at]]) >= 0.84
    return {
        "equal": typos == 0,
        "initial": has_initial & same_start,
        "other initial": has_initial,
        TYPO: (typos == 1) & (shorter >= 2),
        "part": within,
        "sounds alike": sounds_alike,
        "alike": alike,
    }


def compare_given_names(values: Vocabulary, left: Ints, right: Ints) -> dict[str, Flags]:
    passed, rows = compare_surnames(values, left, right), values.feature(_nickname_rows)
    # Ronald and Donald are one keystroke apart, as are Daniel and Daniela, but they are two names each.
    (sound, sex), same_soundex = values.feature(_sounds_and_sexes), same_part(values, left, right, "soundex")
    differ = (sound[left] != sound[right]) & ~same_soundex | (sex[left] * sex[right] < 0)
    are_two_names = (sound[left] >= 0) & (sound[right] >= 0) & differ
    looser = {
        "nickname": _nickname_table()[1][rows[left], rows[right]],
        "another name": are_two_names & (passed["alike"] | passed[TYPO]),
        "sounds alike": passed.pop("sounds alike"),
        "alike": passed.pop("alike"),
    }
    return passed | {TYPO: passed[TYPO] & ~are_two_names} | looser


def compare_middle_names(values: Vocabulary, left: Ints, right: Ints) -> dict[str, Flags]:
    passed = compare_given_names(values, left, right)
    by_initial = {level: passed.pop(level) for level in ("initial", "other initial")}
    # "B" may stand for the second word of "Ann Beth".
    letters = values.feature(_initials)
    by_initial["initial"] |= by_initial["other initial"] & (letters[left] & letters[right] != 0)
    # A woman may replace her middle name with her maiden name.
    given, surname = values.feature(_given_names_and_surnames)
    has_surname = given[left] & surname[right] | surname[left] & given[right]
    another_name = passed["another name"] & ~passed["nickname"] & ~passed["part"]
    alike = np.logical_or.reduce(list(passed.values())) & ~another_name
    return by_initial | {"alike": alike, "another name": another_name, "a surname": has_surname}


def _given_names_and_surnames(values: Vocabulary) -> tuple[Flags, Flags]:
    """Flag the values that are mostly given names, and the long ones that are only surnames."""
    as_given, as_surname = census_shares(values.strings)
    return as_given > as_surname, (as_given == UNSEEN) & (as_surname > UNSEEN) & (values.lengths >= 5)


def _has_words(values: Vocabulary) -> Flags:
    return np.asarray(values.lengths != values.unspaced.lengths)


def _initials(values: Vocabulary) -> Ints:
    """Return a bitmap of the first letters of the words, for initials and for values of several words."""
    bits = np.zeros(len(values), np.int64)
    for at in np.flatnonzero(values.feature(_has_words) | values.feature(is_initial)):
        bits[at] = sum({1 << ord(word[0]) % 63 for word in values.texts[at].split()})
    return bits


@cache
def _nickname_table() -> tuple[Strings, Flags]:
    """Return the names in the nickname list, and a matrix of which go together. Row -1 is any other name."""
    families = [[formal, *short] for formal, short in nicknamer().nickname_lookup.items()]
    families += [family.lower().split() for family in ABBREVIATIONS]
    number = {name: at for at, name in enumerate(sorted({name for family in families for name in family}))}
    related = np.zeros((len(number) + 1,) * 2, bool)
    for family in families:
        members = [number[name] for name in family]
        related[np.ix_(members, members)] = True
    return pa.array([name.upper() for name in number]), related


def _nickname_rows(values: Vocabulary) -> Ints:
    return integers(pc.index_in(values.strings, value_set=_nickname_table()[0]).fill_null(-1))


@cache
def _sound_table() -> tuple[Strings, Ints]:
    """Return the common given names, and two rows: their Metaphone codes' numbers, and sexes as 1 or -1."""
    names = pa.array(list(common_given_names()))
    sounds = pa.array(map(jellyfish.metaphone, common_given_names()), pa.string()).dictionary_encode().indices
    sexes = [{"F": 1, "M": -1, "": 0}[sex] for sex in usual_sexes(names).to_pylist()]
    return names, integers([[*integers(sounds), -1], [*sexes, 0]])


def _sounds_and_sexes(values: Vocabulary) -> Ints:
    """Look the values up in `_sound_table`. A name that is not common gets the sound -1."""
    names, table = _sound_table()
    return np.asarray(table[:, integers(pc.index_in(values.strings, value_set=names).fill_null(-1))])
