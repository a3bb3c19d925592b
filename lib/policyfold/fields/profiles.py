"""Profiles: for each group, the distinct values that its records hold. A record is a profile of one."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow.compute as pc

from policyfold.arrays import (
    Flags,
    Ints,
    Strings,
    integers,
    list_array,
    lookup,
    rank_within,
    run_starts,
    spans,
    string_bytes,
)
from policyfold.config.columns import FIELD_SEPARATOR
from policyfold.fields.layout import VALUE_SEPARATOR, split_fields
from policyfold.fields.vocabulary import Vocabulary

MAX_VALUES = 8  # of one facet in a profile; the best attested stay


@dataclass(frozen=True)
class FieldValues:
    """One facet of many profiles. Cells are ordered by row, and within a row by the value's hash,
    so that nothing computed from them depends on what else is in the batch."""

    values: Vocabulary
    lengths: Ints  # cells in each row
    codes: Ints
    counts: Ints  # records that hold the value

    @cached_property
    def starts(self) -> Ints:
        return np.cumsum(self.lengths) - self.lengths

    @cached_property
    def rows(self) -> Ints:
        return np.repeat(np.arange(len(self.lengths)), self.lengths)

    @cached_property
    def widest(self) -> int:
        return int(self.lengths.max(initial=0))

    @classmethod
    def parse(cls, field: Strings) -> Self:
        rows = np.arange(len(field))
        several = bool((string_bytes(field)[0] == ord(VALUE_SEPARATOR)).any())
        if several:
            split = pc.split_pattern(field, VALUE_SEPARATOR)
            field, rows = split.flatten(), integers(pc.list_parent_indices(split))
        encoded = field.dictionary_encode()
        values, codes = Vocabulary(encoded.dictionary), integers(encoded.indices)
        filled = values.lengths[codes] > 0
        rows, codes, height = rows[filled], codes[filled], int(rows[-1]) + 1
        if several:
            return cls.gather(values, rows, codes, np.ones_like(codes), height)
        return cls(values, filled.astype(np.int64), codes, np.ones_like(codes))

    @classmethod
    def gather(cls, values: Vocabulary, rows: Ints, codes: Ints, counts: Ints, height: int) -> Self:
        """From cells in any order, adding up the counts of a value that a row holds twice."""
        cell = _cell_numbers(values, rows, codes)
        order = np.argsort(cell)
        starts = run_starts(cell[order])
        totals = np.add.reduceat(counts[order], starts) if len(starts) else counts
        rows, codes = rows[order[starts]], codes[order[starts]]
        cells = cls(values, np.bincount(rows, minlength=height), codes, totals)
        return cells.where(rank_within(rows, -totals) < MAX_VALUES) if cells.widest > MAX_VALUES else cells

    def where(self, keep: Flags) -> Self:
        lengths = np.bincount(self.rows[keep], minlength=len(self.lengths))
        return type(self)(self.values, lengths, self.codes[keep], self.counts[keep])

    def positions(self, rows: Ints) -> tuple[Ints, Ints]:
        """All the cells of the given rows: which of `rows` each belongs to, and where it is."""
        if self.widest <= 1:
            owner = np.flatnonzero(self.lengths[rows])
            return owner, self.starts[rows[owner]]
        owner, step = spans(self.lengths[rows])
        return owner, self.starts[rows][owner] + step

    def first(self, per_value: Ints) -> Ints:
        """Something known of every value, for each row's first value; 0 where it has none."""
        found = np.zeros(len(self.lengths), np.int64)
        filled = self.lengths > 0
        found[filled] = per_value[self.codes[self.starts[filled]]]
        return found

    def text(self) -> Strings:
        lists = list_array(self.rows, self.values.strings.take(self.codes), len(self.lengths))
        return pc.binary_join(lists, VALUE_SEPARATOR)


def _hash_ranks(values: Vocabulary) -> Ints:
    ranks = np.empty(len(values), np.int64)
    ranks[np.argsort(values.hashes)] = np.arange(len(values))
    return ranks


def _cell_numbers(values: Vocabulary, rows: Ints, codes: Ints) -> Ints:
    return rows * len(values) + values.feature(_hash_ranks)[codes]


@dataclass(frozen=True)
class Profiles:
    """Profiles that are compared must come from one `parse`, so that they share their vocabularies."""

    fields: list[FieldValues]

    def __len__(self) -> int:
        return len(self.fields[0].lengths)

    @classmethod
    def parse(cls, packed: Strings) -> Self:
        """From cleaned records or packed profiles, of which there is at least one."""
        return cls([FieldValues.parse(field) for field in split_fields(packed)])

    def pack(self) -> Strings:
        """Each profile as one string, without its counts."""
        return pc.binary_join_element_wise(*(cells.text() for cells in self.fields), FIELD_SEPARATOR)

    def completeness(self) -> Ints:
        return integers(np.sum([cells.lengths > 0 for cells in self.fields], axis=0))

    def take(self, rows: Ints, copies: Ints | None = None) -> Self:
        """The given rows, each counted `copies` times."""
        taken = []
        for cells in self.fields:
            owner, at = cells.positions(rows)
            counts = cells.counts[at] if copies is None else cells.counts[at] * copies[owner]
            taken.append(FieldValues(cells.values, cells.lengths[rows], cells.codes[at], counts))
        return type(self)(taken)

    def merge(self, rows: Ints, into: Ints, height: int) -> Self:
        """`height` profiles, each of the `rows` whose `into` names it."""
        merged = []
        for cells in self.fields:
            owner, at = cells.positions(rows)
            merged.append(
                FieldValues.gather(cells.values, into[owner], cells.codes[at], cells.counts[at], height)
            )
        return type(self)(merged)

    def without(self, members: Self) -> Self:
        """Each row less the same row of `members`."""
        rest = []
        for cells, own in zip(self.fields, members.fields, strict=True):
            held, leaving = (_cell_numbers(side.values, side.rows, side.codes) for side in (cells, own))
            at, found = lookup(held, leaving)
            counts = cells.counts.copy()
            counts[at[found]] -= own.counts[found]
            rest.append(FieldValues(cells.values, cells.lengths, cells.codes, counts).where(counts > 0))
        return type(self)(rest)
