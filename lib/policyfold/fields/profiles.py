"""Profiles, which are what gets scored. A group's profile holds the distinct values of its records.

A single record is a profile too, so records and groups are compared by the same code.
"""

from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Self

import numpy as np
import pyarrow.compute as pc

from policyfold.arrays import (
    Flags,
    Floats,
    Ints,
    Strings,
    integers,
    list_array,
    lookup,
    rank_within,
    ranks,
    run_starts,
    spans,
    string_bytes,
)
from policyfold.fields.vocabulary import Vocabulary

# A cleaned record is one string, so that it can be hashed, compared and shuffled as one value.
FIELD_SEPARATOR, VALUE_SEPARATOR = "\x1f", "\x1e"
MAX_VALUES = 8  # in one field of a profile; those that most records hold are kept


@dataclass(frozen=True)
class FieldValues:
    """One field of many profiles, as a sparse matrix: a row for each profile, an entry for each value.

    Entries are ordered by row, and then by the value's hash, so that no result depends on what else is in
    the batch.
    """

    values: Vocabulary
    lengths: Ints  # entries in each row
    codes: Ints
    counts: Ints  # records that hold the value

    @cached_property
    def starts(self) -> Ints:
        """The index of each row's first entry."""
        return np.cumsum(self.lengths) - self.lengths

    @cached_property
    def rows(self) -> Ints:
        """The row of each entry."""
        return np.repeat(np.arange(len(self.lengths)), self.lengths)

    @cached_property
    def totals(self) -> Floats:
        """The sum of each row's counts."""
        return np.bincount(self.rows, self.counts, len(self.lengths)).astype(float)

    @cached_property
    def shares(self) -> Floats:
        """Each entry's share of its row's total."""
        return np.asarray(self.counts / self.totals[self.rows])

    @cached_property
    def widest(self) -> int:
        """The most entries in any row."""
        return int(self.lengths.max(initial=0))

    @classmethod
    def parse(cls, strings: Strings) -> Self:
        """Parse one field of cleaned records or packed profiles."""
        rows = np.arange(len(strings))
        several = bool((string_bytes(strings)[0] == ord(VALUE_SEPARATOR)).any())
        if several:
            split = pc.split_pattern(strings, VALUE_SEPARATOR)
            strings, rows = split.flatten(), integers(pc.list_parent_indices(split))
        encoded = strings.dictionary_encode()
        values, codes = Vocabulary(encoded.dictionary), integers(encoded.indices)
        filled = values.lengths[codes] > 0
        rows, codes, height = rows[filled], codes[filled], int(rows[-1]) + 1
        if several:
            return cls.gather(values, rows, codes, np.ones_like(codes), height)
        return cls(values, filled.astype(np.int64), codes, np.ones_like(codes))

    @classmethod
    def gather(cls, values: Vocabulary, rows: Ints, codes: Ints, counts: Ints, height: int) -> Self:
        """Build `height` rows from entries in any order, adding up the counts of a value that is repeated."""
        entry = _sort_keys(values, rows, codes)
        order = np.argsort(entry)
        starts = run_starts(entry[order])
        totals = np.add.reduceat(counts[order], starts) if len(starts) else counts
        rows, codes = rows[order[starts]], codes[order[starts]]
        field = cls(values, np.bincount(rows, minlength=height), codes, totals)
        return field.where(rank_within(rows, -totals) < MAX_VALUES) if field.widest > MAX_VALUES else field

    def where(self, keep: Flags) -> Self:
        """Keep only the flagged entries."""
        lengths = np.bincount(self.rows[keep], minlength=len(self.lengths))
        return type(self)(self.values, lengths, self.codes[keep], self.counts[keep])

    def positions(self, rows: Ints) -> tuple[Ints, Ints]:
        """Return, for every entry of the given rows, its row's index in `rows` and its own index."""
        if self.widest <= 1:
            owner = np.flatnonzero(self.lengths[rows])
            return owner, self.starts[rows[owner]]
        owner, step = spans(self.lengths[rows])
        return owner, self.starts[rows][owner] + step

    def first(self, per_value: Ints) -> Ints:
        """Look each row's first code up in `per_value`. A row with no value gets 0."""
        found = np.zeros(len(self.lengths), np.int64)
        filled = self.lengths > 0
        found[filled] = per_value[self.codes[self.starts[filled]]]
        return found

    def of_row(self, row: int) -> list[str]:
        """Return one profile's values."""
        return list(self.values.texts[self.codes[self.rows == row]])

    def text(self) -> Strings:
        """Join each row's values into one string."""
        lists = list_array(self.rows, self.values.strings.take(self.codes), len(self.lengths))
        return pc.binary_join(lists, VALUE_SEPARATOR)


def _hash_ranks(values: Vocabulary) -> Ints:
    return ranks(np.argsort(values.hashes))


def _sort_keys(values: Vocabulary, rows: Ints, codes: Ints) -> Ints:
    return rows * len(values) + values.feature(_hash_ranks)[codes]


@dataclass(frozen=True)
class Profiles:
    """A batch of profiles. Two batches can be compared only if they come from the same `parse`."""

    fields: list[FieldValues]

    def __len__(self) -> int:
        return len(self.fields[0].lengths)

    @classmethod
    def parse(cls, packed: Strings) -> Self:
        """Parse cleaned records or packed profiles. There must be at least one."""
        values = pc.split_pattern(packed, FIELD_SEPARATOR).flatten()
        width = len(values) // len(packed)
        return cls([FieldValues.parse(values.take(np.arange(at, len(values), width))) for at in range(width)])

    def pack(self) -> Strings:
        """Write each profile as one string, in the format of a cleaned record. Counts are dropped."""
        return pc.binary_join_element_wise(*(field.text() for field in self.fields), FIELD_SEPARATOR)

    @cached_property
    def sizes(self) -> Floats:
        """The records in each profile, as far as its fullest field shows."""
        return np.asarray(reduce(np.maximum, (field.totals for field in self.fields), np.ones(len(self))))

    def completeness(self) -> Ints:
        """Count the fields in which each profile has a value."""
        return integers(np.sum([field.lengths > 0 for field in self.fields], axis=0))

    def take(self, rows: Ints, copies: Ints | None = None) -> Self:
        """Select rows, and count each `copies` times if that is given."""
        taken = []
        for field in self.fields:
            owner, at = field.positions(rows)
            counts = field.counts[at] if copies is None else field.counts[at] * copies[owner]
            taken.append(FieldValues(field.values, field.lengths[rows], field.codes[at], counts))
        return type(self)(taken)

    def merge(self, rows: Ints, into: Ints, height: int) -> Self:
        """Merge `rows` into `height` new profiles. `into` gives the new profile of each row."""
        merged = []
        for field in self.fields:
            owner, at = field.positions(rows)
            codes, counts = field.codes[at], field.counts[at]
            merged.append(FieldValues.gather(field.values, into[owner], codes, counts, height))
        return type(self)(merged)

    def without(self, members: Self) -> Self:
        """Remove from each profile the records in the same row of `members`."""
        rest = []
        for field, removed in zip(self.fields, members.fields, strict=True):
            present, leaving = (_sort_keys(side.values, side.rows, side.codes) for side in (field, removed))
            at, found = lookup(present, leaving)
            counts = field.counts.copy()
            counts[at[found]] -= removed.counts[found]
            rest.append(FieldValues(field.values, field.lengths, field.codes, counts).where(counts > 0))
        return type(self)(rest)
