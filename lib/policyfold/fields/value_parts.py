"""Functions that hash a part of each value, such as its prefix or soundex. A missing part gives 0.

Blocking keys are made of these parts, and some comparison levels test them.
"""

from collections.abc import Callable
from functools import lru_cache

import jellyfish
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from policyfold.arrays import Flags, Ints, hash_strings, integers, mix, spans, string_bytes, sum_between
from policyfold.fields import text
from policyfold.fields.spellings import standard_text
from policyfold.fields.vocabulary import Vocabulary

_POLYNOMIAL_BASE = 1_099_511_628_211


def _prefix(values: Vocabulary, length: int) -> Ints:
    return hash_strings(pc.utf8_slice_codeunits(values.strings, 0, length))


def _last(values: Vocabulary, length: int) -> Ints:
    # Zeros that cleaning took from the front of a short number are put back.
    return hash_strings(pc.utf8_lpad(pc.utf8_slice_codeunits(values.strings, -length, 2**30), length, "0"))


@lru_cache(maxsize=1 << 18)
def _soundex_of(name: str) -> str:
    """Code an ASCII name. Soundex knows no other script, so such a name is its own code."""
    return jellyfish.soundex(name) if name.isascii() else name


def _soundex(values: Vocabulary, _: int) -> Ints:
    return hash_strings(pa.array(list(map(_soundex_of, values.unspaced.texts.tolist())), pa.string()))


def _letters(values: Vocabulary, _: int) -> Ints:
    """Hash each value's characters, whatever their order."""
    data, bounds = string_bytes(values.unspaced.strings)
    return mix(sum_between(mix(np.arange(256))[data], bounds))


def joinable_hashes(values: Vocabulary) -> tuple[Ints, Ints]:
    """Return a hash and a factor for each value. Joining a and b gives `hash[a] * factor[b] + hash[b]`."""
    data, bounds = string_bytes(values.unspaced.strings)
    lengths = np.diff(bounds)
    powers = np.cumprod(np.append(1, np.full(lengths.max(initial=0), _POLYNOMIAL_BASE)))
    owner, position = spans(lengths)
    return sum_between(data * powers[lengths[owner] - position - 1], bounds), powers[lengths]


def _trigrams(values: Vocabulary) -> tuple[Ints, Ints, Ints]:
    """Return the distinct three-byte runs as numbers, the values' runs as codes, and each value's count."""
    data, bounds = string_bytes(values.unspaced.strings)
    counts = np.maximum(np.diff(bounds) - 2, 0)
    owner, position = spans(counts)
    at, wide = bounds[owner] + position, data.astype(np.int64)
    trigrams = pa.array(wide[at] | wide[at + 1] << 8 | wide[at + 2] << 16).dictionary_encode()
    return integers(trigrams.dictionary), integers(trigrams.indices), counts


def _grams(values: Vocabulary, seed: int) -> Ints:
    """Return a MinHash of each value's trigrams. Texts that share many are likely to share it."""
    trigrams, codes, counts = values.feature(_trigrams)
    least, starts = values.hashes.copy(), (np.cumsum(counts) - counts)[counts > 0]
    if len(trigrams):
        least[counts > 0] = np.minimum.reduceat(mix(trigrams | seed << 24)[codes], starts)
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
    """Apply the named function to every value. `number` is its argument, if it takes one."""
    return values.feature(FUNCTIONS[function], number)


def same_part(values: Vocabulary, left: Ints, right: Ints, function: str, number: int = 0) -> Flags:
    """Flag the pairs of codes whose values both have the part and agree on it."""
    part = part_hashes(values, function, number)
    return np.asarray((part[left] == part[right]) & (part[left] != 0))
