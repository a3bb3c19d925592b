"""The functions that blocking keys are made of. Each hashes a part of every value; 0 means it has none."""

from collections.abc import Callable
from functools import lru_cache

import jellyfish
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from policyfold.arrays import (
    Flags,
    Ints,
    hash_strings,
    integers,
    mix,
    spans,
    string_bytes,
    sum_between,
)
from policyfold.fields import text
from policyfold.fields.spellings import standard_text
from policyfold.fields.vocabulary import Vocabulary


def _prefix(values: Vocabulary, length: int) -> Ints:
    return hash_strings(pc.utf8_slice_codeunits(values.strings, 0, length))


def _last(values: Vocabulary, length: int) -> Ints:
    # Zeros that cleaning took from the front of a short number are put back.
    return hash_strings(pc.utf8_lpad(pc.utf8_slice_codeunits(values.strings, -length, 2**30), length, "0"))


@lru_cache(maxsize=1 << 18)
def _soundex_of(name: str) -> str:
    """Soundex knows only ASCII, so a name in another script stands for itself."""
    return jellyfish.soundex(name) if name.isascii() else name


def _soundex(values: Vocabulary, _: int) -> Ints:
    return hash_strings(pa.array(list(map(_soundex_of, values.unspaced.texts.tolist())), pa.string()))


def _letters(values: Vocabulary, _: int) -> Ints:
    """The same for any order of the same characters."""
    data, bounds = string_bytes(values.unspaced.strings)
    return mix(sum_between(mix(np.arange(256))[data], bounds))


def _runs(values: Vocabulary) -> tuple[Ints, Ints, Ints]:
    """The distinct three-byte runs as numbers, each value's runs as codes of those, and how many it has."""
    data, bounds = string_bytes(values.unspaced.strings)
    counts = np.maximum(np.diff(bounds) - 2, 0)
    owner, position = spans(counts)
    at, wide = bounds[owner] + position, data.astype(np.int64)
    runs = pa.array(wide[at] | wide[at + 1] << 8 | wide[at + 2] << 16).dictionary_encode()
    return integers(runs.dictionary), integers(runs.indices), counts


def _grams(values: Vocabulary, draw: int) -> Ints:
    """The least of the hashes of all three-byte runs: the more runs two texts share, the likelier equal."""
    runs, codes, counts = values.feature(_runs)
    least, starts = values.hashes.copy(), (np.cumsum(counts) - counts)[counts > 0]
    if len(runs):
        least[counts > 0] = np.minimum.reduceat(mix(runs | draw << 24)[codes], starts)
    return least


def _matched(pattern: str) -> Callable[[Vocabulary, int], Ints]:
    return lambda values, _: hash_strings(text.extract(values.strings, pattern)[0])


def _building(values: Vocabulary, _: int) -> Ints:
    return hash_strings(pc.list_element(pc.split_pattern(values.strings, " #", max_splits=1), 0))


FUNCTIONS: dict[str, Callable[[Vocabulary, int], Ints]] = {
    "value": lambda values, _: values.hashes,
    "prefix": _prefix,
    "last": _last,
    "soundex": _soundex,
    "letters": _letters,
    "grams": _grams,
    "standard": lambda values, _: _letters(values.feature(standard_text), 0),
    "number": _matched(r"(?P<number>\d+)"),
    "road": _matched(r"(?P<road>[A-Z]{4})"),
    "building": _building,
}
NEEDS_NUMBER = ("prefix", "last", "grams")


def part_hashes(values: Vocabulary, function: str, number: int = 0) -> Ints:
    return values.feature(FUNCTIONS[function], number)


def same_part(values: Vocabulary, left: Ints, right: Ints, function: str, number: int = 0) -> Flags:
    part = part_hashes(values, function, number)
    return np.asarray((part[left] == part[right]) & (part[left] != 0))
