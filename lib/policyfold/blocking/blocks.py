"""The block pass's blocks: SSN prefix, or name soundex where there is no SSN."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from policyfold.arrays import Flags, Ints, mix, renumber
from policyfold.blocking.keys import Key, Part, first_key, parse_key
from policyfold.fields.layout import Layout
from policyfold.fields.profiles import Profiles

# A record is compared with every centroid of its block, so a larger block has its key lengthened.
TARGET_SIZE = 6
# A block of this many records is lengthened before it is sent to a task. A sample must show a few of them.
CROWDED_SIZE, _LEAST_SAMPLED = 20_000, 4
_SSN_LADDER = ("prefix({}, 6)", "prefix({}, 7)", "prefix({}, 8)", "{}")
_LADDER_FACETS = ("birth_date", "postcode", "street", "given_name", "surname", "organization", "text")


@dataclass(frozen=True)
class BlockRule:
    key: Key
    ladder: Key  # parts that lengthen the key, in order


def block_rules(layout: Layout, keys: list[list[str]] | None) -> list[BlockRule]:
    """A record is blocked by the first rule whose key it has."""

    def parts(comparison: str, *spellings: str) -> Key:
        slot = layout.find(comparison)
        return (
            ()
            if slot is None
            else tuple(Part.parse(s.format(layout.fields[slot].name), layout) for s in spellings)
        )

    ladder = sum((parts(comparison, "{}") for comparison in _LADDER_FACETS), ())
    if keys:
        return [BlockRule(parse_key(keys[0], layout), parts("ssn", *_SSN_LADDER) + ladder)]
    rules = [
        BlockRule(parts("ssn", "prefix({}, 5)"), parts("ssn", *_SSN_LADDER)),
        BlockRule(parts("surname", "soundex({})") + parts("given_name", "soundex({})"), ladder),
        BlockRule(parts("organization", "letters({})"), ladder),
        BlockRule(parts("text", "letters({})"), ladder),
    ]
    return [rule for rule in rules if rule.key]


def shuffle_keys(records: Profiles, rules: list[BlockRule], crowded: list[int], otherwise: Ints) -> Ints:
    """Blocks that go whole to one task: only the `crowded` ones are lengthened."""
    return _blocks(records, rules, otherwise, lambda block: np.isin(block, crowded))


def sub_blocks(records: Profiles, rules: list[BlockRule], crowded: list[int], otherwise: Ints) -> Ints:
    """The blocks in which cards are dealt, from records that make up whole `sent_blocks`."""
    return _blocks(
        records, rules, otherwise, lambda block: (_sizes(block) > TARGET_SIZE) | np.isin(block, crowded)
    )


def crowded_blocks(sample: Profiles, rules: list[BlockRule], share: float) -> list[int]:
    """From a `share` of the store's distinct records, drawn one by one."""
    found: set[int] = set()

    def is_crowded(block: Ints) -> Flags:
        crowded = _sizes(block) >= max(CROWDED_SIZE * share, _LEAST_SAMPLED)
        found.update(block[crowded].tolist())
        return crowded

    _blocks(sample, rules, np.arange(len(sample)), is_crowded)
    return sorted(found)


def _blocks(
    records: Profiles, rules: list[BlockRule], otherwise: Ints, is_too_large: Callable[[Ints], Flags]
) -> Ints:
    """A record that fits no rule is in block `otherwise`."""
    block, waiting = otherwise.copy(), np.ones(len(records), bool)
    for rule in rules:
        key = first_key(records, rule.key)
        rows = np.flatnonzero(waiting & (key != 0))
        block[rows], waiting[rows] = key[rows], False
        for part in rule.ladder:
            rows = rows[is_too_large(block[rows])]
            if not len(rows):
                break
            block[rows] = mix(block[rows] + part.first(records)[rows])
    return block


def _sizes(block: Ints) -> Ints:
    labels = renumber(block)
    return np.bincount(labels)[labels]
