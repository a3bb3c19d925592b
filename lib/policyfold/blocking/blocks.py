"""The blocks of the block pass: by SSN prefix, or by the soundex of both names where there is no SSN.

A block that is too large is split by adding parts to its key, one at a time.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from policyfold.arrays import Flags, Ints, label_sizes, mix
from policyfold.blocking.keys import Key, Part, first_key, parse_key
from policyfold.fields.layout import Layout
from policyfold.fields.profiles import Profiles

TARGET_SIZE = 6  # a record is compared with every centroid of its block, so blocks are kept small
SKEWED_SIZE = 20_000  # a block this large is split before the shuffle, or it would overload one task
_LEAST_SAMPLED = 4  # records of a block that the sample must hold, for the block to count as skewed
_LONGER_SSN = ("prefix({}, 6)", "prefix({}, 7)", "prefix({}, 8)", "{}")
_OTHER_FIELDS = ("birth_date", "postcode", "street", "given_name", "surname", "organization", "text")


@dataclass(frozen=True)
class BlockRule:
    key: Key
    extra_parts: Key  # added in this order while a block is too large


def block_rules(layout: Layout, keys: list[list[str]] | None) -> list[BlockRule]:
    """Return the rules for an input, given the setting `keys`. A record takes the first whose key it has."""

    def parts(comparison: str, *spellings: str) -> Key:
        if (at := layout.index_of(comparison)) is None:
            return ()
        return tuple(Part.parse(spelling.format(layout.fields[at].name), layout) for spelling in spellings)

    others = sum((parts(comparison, "{}") for comparison in _OTHER_FIELDS), ())
    if keys:
        return [BlockRule(parse_key(keys[0], layout), parts("ssn", *_LONGER_SSN) + others)]
    rules = [
        BlockRule(parts("ssn", "prefix({}, 5)"), parts("ssn", *_LONGER_SSN)),
        BlockRule(parts("surname", "soundex({})") + parts("given_name", "soundex({})"), others),
        BlockRule(parts("organization", "letters({})"), others),
        BlockRule(parts("text", "letters({})"), others),
    ]
    return [rule for rule in rules if rule.key]


def whole_blocks(records: Profiles, rules: list[BlockRule], skewed: list[int], otherwise: Ints) -> Ints:
    """Return the block by which each record is shuffled. Only the `skewed` blocks are split.

    A record that fits no rule gets its entry in `otherwise`.
    """
    return _blocks(records, rules, otherwise, lambda block: np.isin(block, skewed))


def sub_blocks(records: Profiles, rules: list[BlockRule], skewed: list[int], otherwise: Ints) -> Ints:
    """Split each of `whole_blocks` into sub-blocks of about six records, and return each record's."""
    return _blocks(
        records, rules, otherwise, lambda block: (label_sizes(block) > TARGET_SIZE) | np.isin(block, skewed)
    )


def skewed_blocks(sample: Profiles, rules: list[BlockRule], rate: float) -> list[int]:
    """Return the blocks that are too large for one task, judged by a random sample taken at that `rate`."""
    found: set[int] = set()

    def is_skewed(block: Ints) -> Flags:
        skewed = label_sizes(block) >= max(SKEWED_SIZE * rate, _LEAST_SAMPLED)
        found.update(block[skewed].tolist())
        return skewed

    _blocks(sample, rules, np.arange(len(sample)), is_skewed)
    return sorted(found)


def _blocks(
    records: Profiles, rules: list[BlockRule], otherwise: Ints, is_too_large: Callable[[Ints], Flags]
) -> Ints:
    block, waiting = otherwise.copy(), np.ones(len(records), bool)
    for rule in rules:
        key = first_key(records, rule.key)
        rows = np.flatnonzero(waiting & (key != 0))
        block[rows], waiting[rows] = key[rows], False
        for part in rule.extra_parts:
            rows = rows[is_too_large(block[rows])]
            if not len(rows):
                break
            block[rows] = mix(block[rows] + part.first(records)[rows])
    return block
