"""The block pass's blocks: SSN prefix, or name soundex where there is no SSN."""

from dataclasses import dataclass

import numpy as np

from policyfold.matching.arrays import Ints, mix, renumber
from policyfold.matching.keys import Key, Part, first_key, parse_key
from policyfold.matching.layout import Layout
from policyfold.matching.profiles import Profiles

# A record is compared with every centroid of its block, so a larger block has its key lengthened.
TARGET_SIZE = 6
_SSN_LADDER = ("prefix({}, 6)", "prefix({}, 7)", "prefix({}, 8)", "{}")
_LADDER_FACETS = ("birth_date", "postcode", "street", "given_name", "surname", "organization", "text")


@dataclass(frozen=True)
class BlockRule:
    key: Key
    ladder: Key  # parts that lengthen the key, in order


def block_rules(layout: Layout, keys: list[list[str]] | None) -> list[BlockRule]:
    """A record is blocked by the first rule whose key it has."""

    def parts(facet: str, *spellings: str) -> Key:
        slot = layout.find(facet)
        return (
            ()
            if slot is None
            else tuple(Part.parse(s.format(layout.slots[slot].name), layout) for s in spellings)
        )

    ladder = sum((parts(facet, "{}") for facet in _LADDER_FACETS), ())
    if keys:
        return [BlockRule(parse_key(keys[0], layout), parts("ssn", *_SSN_LADDER) + ladder)]
    rules = [
        BlockRule(parts("ssn", "prefix({}, 5)"), parts("ssn", *_SSN_LADDER)),
        BlockRule(parts("surname", "soundex({})") + parts("given_name", "soundex({})"), ladder),
        BlockRule(parts("organization", "letters({})"), ladder),
        BlockRule(parts("text", "letters({})"), ladder),
    ]
    return [rule for rule in rules if rule.key]


def first_blocks(records: Profiles, rules: list[BlockRule], otherwise: Ints) -> tuple[Ints, Ints]:
    """Each record's block before any lengthening, and its rule: -1, in block `otherwise`, if none fits."""
    block, used = otherwise.copy(), np.full(len(records), -1)
    for number, rule in reversed(list(enumerate(rules))):
        key = first_key(records, rule.key)
        block[key != 0], used[key != 0] = key[key != 0], number
    return block, used


def lengthened_blocks(records: Profiles, rules: list[BlockRule], otherwise: Ints) -> Ints:
    block, used = first_blocks(records, rules, otherwise)
    for number, rule in enumerate(rules):
        rows = np.flatnonzero(used == number)
        for part in rule.ladder:
            labels = renumber(block[rows])
            rows = rows[np.bincount(labels)[labels] > TARGET_SIZE]
            if not len(rows):
                break
            block[rows] = mix(block[rows] + part.first(records)[rows])
    return block
