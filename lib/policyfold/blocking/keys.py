"""Blocking keys: lists of parts such as `soundex(surname)`, hashed to one number."""

import re
from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa

from policyfold.arrays import Ints, hash_text, list_array, mix, rank_within, run_starts
from policyfold.config.errors import RefusedError
from policyfold.fields.layout import Layout
from policyfold.fields.profiles import FieldValues, Profiles
from policyfold.fields.value_parts import FUNCTIONS, NEEDS_NUMBER, part_hashes
from policyfold.fields.vocabulary import Vocabulary

_CALL = re.compile(r"(?P<function>\w+)\((?P<field>.+?)(?:, *(?P<number>[1-9]\d?))?\)")
_MAX_PART_VALUES = 4  # of one profile, since a key takes every combination of its parts' values
MAX_KEY_BLOCK = 60  # profiles that share a key and are still all compared with each other
_SWAPPABLE = ("given_name", "surname")


@dataclass(frozen=True)
class Part:
    slot: int
    function: str
    number: int
    salt: int

    @classmethod
    def parse(cls, spelling: str, layout: Layout) -> Self:
        """From `field` or `function(field[, number])`, where the field is a facet or a column."""
        call = None if _find_slot(spelling, layout) is not None else _CALL.fullmatch(spelling.strip())
        function, field = (call["function"], call["field"].strip()) if call else ("value", spelling)
        number, slot = int(call["number"] or 0) if call else 0, _find_slot(field, layout)
        if function not in FUNCTIONS or bool(number) != (function in NEEDS_NUMBER):
            calls = [f"{name}(field{', n' * (name in NEEDS_NUMBER)})" for name in FUNCTIONS]
            raise RefusedError(f"Bad setting `keys`: `{spelling}` is none of {', '.join(calls)}.")
        if slot is None:
            fields = ", ".join(layout.columns.fields)
            raise RefusedError(f"Bad setting `keys`: `{field}` is not a field. The fields are: {fields}.")
        # One salt for both names, so that a record with them swapped lands in the same block.
        family = "name" if layout.fields[slot].comparison.name in _SWAPPABLE else layout.fields[slot].name
        return cls(slot, function, number, hash_text(f"{family} {function} {number}"))

    def hashes(self, profiles: Profiles) -> Ints:
        """For each value in the vocabulary."""
        return profiles.fields[self.slot].values.feature(_salted, self)

    def first(self, profiles: Profiles) -> Ints:
        """For each row's first value; 0 where it has none."""
        return profiles.fields[self.slot].first(self.hashes(profiles))


Key = tuple[Part, ...]


def _salted(values: Vocabulary, part: Part) -> Ints:
    hashes = part_hashes(values, part.function, part.number)
    return np.where(hashes != 0, mix(hashes + part.salt), 0)


def _find_slot(field: str, layout: Layout) -> int | None:
    names = [slot.name for slot in layout.fields]
    if field in layout.columns.fields and not layout.by_column:
        return layout.main_field(field)
    return names.index(field) if field in names else None


def parse_key(spellings: list[str], layout: Layout) -> Key:
    if not spellings:
        raise RefusedError("Bad setting `keys`: a key needs at least one part.")
    return tuple(Part.parse(spelling, layout) for spelling in spellings)


def combine(parts: list[Ints]) -> Ints:
    """A key from its parts' hashes, in whatever order; 0 where one is missing."""
    return np.where(np.all(parts, axis=0), mix(np.sum(parts, axis=0)), 0)


def first_key(profiles: Profiles, key: Key) -> Ints:
    return combine([part.first(profiles) for part in key])


def key_lists(profiles: Profiles, keys: list[Key]) -> pa.ListArray:
    """For each profile, every key that its values give. It may have one twice."""
    distinct = {part: _distinct_parts(profiles, part) for key in keys for part in key}
    all_rows, all_hashes = [np.zeros(0, np.int64)], [np.zeros(0, np.int64)]
    for key in keys:
        rows, total = np.arange(len(profiles)), np.zeros(len(profiles), np.int64)
        for part in key:
            owner, at = distinct[part].positions(rows)
            rows, total = rows[owner], total[owner] + distinct[part].codes[at]
        all_rows.append(rows)
        all_hashes.append(mix(total))
    rows = np.concatenate(all_rows)
    order = np.argsort(rows, kind="stable")
    return list_array(rows[order], np.concatenate(all_hashes)[order], len(profiles))


def _distinct_parts(profiles: Profiles, part: Part) -> FieldValues:
    """Cells whose codes are the part's hashes."""
    cells = profiles.fields[part.slot]
    hashes = part.hashes(profiles)[cells.codes]
    parts = FieldValues(cells.values, cells.lengths, hashes, cells.counts).where(hashes != 0)
    if parts.widest <= 1:
        return parts
    # Few rows have several values, and only they need sorting.
    crowded = np.flatnonzero(parts.lengths[parts.rows] > 1)
    crowded = crowded[np.lexsort((-parts.counts[crowded], parts.codes[crowded], parts.rows[crowded]))]
    once = crowded[run_starts(parts.rows[crowded], parts.codes[crowded])]
    keep = parts.lengths[parts.rows] == 1
    keep[once] = rank_within(parts.rows[once], -parts.counts[once]) < _MAX_PART_VALUES
    return parts.where(keep)
