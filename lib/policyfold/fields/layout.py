"""Which facets an input's columns give, and the cleaning that fills them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow.compute as pc

from policyfold.arrays import Flags, Strings, flags, integers
from policyfold.config.columns import FIELD_SEPARATOR, Columns
from policyfold.fields import text
from policyfold.fields.comparison import Comparison, Kind
from policyfold.fields.kinds import KINDS
from policyfold.fields.similarity import SIMILARITIES

VALUE_SEPARATOR = "\x1e"
_FACET_ORDER = list(dict.fromkeys(comparison for kind in KINDS.values() for comparison in kind.comparisons))


@dataclass(frozen=True)
class Field:
    """A facet's place in a cleaned record."""

    name: str
    comparison: Comparison
    columns: tuple[str, ...]

    @property
    def evidence_group(self) -> str:
        """The piece of evidence that it belongs to."""
        return self.comparison.evidence_group or self.name


@dataclass(frozen=True)
class Layout:
    """A record's `cleaned` string holds one field for each slot, and a field may hold several values."""

    columns: Columns

    @classmethod
    def of(cls, columns: Columns) -> Self:
        return cls(columns)

    def __reduce__(self) -> tuple[type, tuple[Columns]]:
        # Facets are told apart by identity, so each worker finds its own again.
        return Layout, (self.columns,)

    @property
    def by_column(self) -> bool:
        """Whether columns are compared one to one, as they are given weights or only one field."""
        fields = self.columns.fields.values()
        return len(fields) == 1 or any(field.weight for field in fields)

    @cached_property
    def fields(self) -> list[Field]:
        kinds = {column: KINDS[field.kind] for column, field in self.columns.fields.items()}
        if self.by_column:
            return [Field(column, self._sole_facet(kind), (column,)) for column, kind in kinds.items()]
        slots = []
        for comparison in _FACET_ORDER:
            columns = tuple(column for column, kind in kinds.items() if comparison in kind.comparisons)
            if comparison.pooled and columns:
                slots.append(self._slot(comparison.name, comparison, columns))
            else:
                slots.extend(
                    self._slot(f"{comparison.name} {column}", comparison, (column,)) for column in columns
                )
        return slots

    def _slot(self, name: str, comparison: Comparison, columns: tuple[str, ...]) -> Field:
        named = next(filter(None, (self.columns.fields[column].similarity for column in columns)), None)
        return Field(name, comparison.measured_by(SIMILARITIES[named]) if named else comparison, columns)

    @staticmethod
    def _sole_facet(kind: Kind) -> Comparison:
        return KINDS["text"].comparisons[0] if len(kind.comparisons) > 2 else kind.comparisons[0]

    def find(self, facet_name: str) -> int | None:
        """The first slot of that facet."""
        return next((at for at, slot in enumerate(self.fields) if slot.comparison.name == facet_name), None)

    def fields_needed(self, wanted: int) -> int:
        """The minimum of shared fields, lowered where there are fewer and one of them can stand alone."""
        identifying = [slot for slot in self.fields if slot.comparison.identifying]
        available = len(identifying) if self.by_column else len({slot.evidence_group for slot in identifying})
        return min(
            wanted, max(available, 1 if any(slot.comparison.distinctive for slot in self.fields) else 2)
        )

    def main_field(self, column: str) -> int:
        """The slot of what the column mainly holds."""
        holding = [at for at, slot in enumerate(self.fields) if column in slot.columns]
        main = KINDS[self.columns.fields[column].kind].comparisons[0]
        return next((at for at in holding if self.fields[at].comparison.name == main.name), holding[0])

    def clean(self, typed: Strings) -> Strings:
        facets = self.clean_columns(typed)
        fields = [
            _pool([facets[column][slot.comparison.name] for column in slot.columns]) for slot in self.fields
        ]
        return pc.binary_join_element_wise(*fields, FIELD_SEPARATOR)

    def clean_columns(self, typed: Strings) -> dict[str, dict[str, Strings]]:
        """Each column's cleaned values, facet by facet."""
        cleaned = {}
        for (column, field), values in zip(self.columns.fields.items(), split_fields(typed), strict=False):
            kind = KINDS[field.kind]
            parts = _clean_column(kind, values, typed)
            if self.by_column and len(kind.comparisons) > 2:
                cleaned[column] = {
                    self._sole_facet(kind).name: text.tidy(pc.binary_join_element_wise(*parts, " "))
                }
            else:
                cleaned[column] = {
                    comparison.name: part for comparison, part in zip(kind.comparisons, parts, strict=True)
                }
        return cleaned


def split_fields(packed: Strings) -> list[Strings]:
    """One array for each field of packed records, of which there is at least one."""
    values = pc.split_pattern(packed, FIELD_SEPARATOR).flatten()
    width = len(values) // len(packed)
    return [values.take(np.arange(at, len(values), width)) for at in range(width)]


def _clean_column(kind: Kind, values: Strings, records: Strings) -> list[Strings]:
    encoded = values.dictionary_encode()
    folded = text.fold(encoded.dictionary)
    doubtful = text.is_one_of(folded, text.DOUBTFUL_WORDS)
    missing = text.is_placeholder(folded) | doubtful & (not kind.is_name)
    parts = [part.take(encoded.indices) for part in kind.clean(text.blank(folded, missing))]
    if kind.is_name and doubtful.any():
        blanks = doubtful[integers(encoded.indices)] & ~_typed_like_a_name(values, records)
        return [text.blank(part, blanks) for part in parts]
    return parts


def _typed_like_a_name(values: Strings, records: Strings) -> Flags:
    """ "Edith Null" and "EDITH NULL" are named so, but "Edith NULL" has lost her surname."""
    one_case = flags(pc.utf8_is_upper(records)) | flags(pc.utf8_is_lower(records))
    return one_case | flags(pc.utf8_is_title(values))


def _pool(columns: list[Strings]) -> Strings:
    if len(columns) == 1:
        return columns[0]
    joined = pc.binary_join_element_wise(*columns, VALUE_SEPARATOR)
    return pc.utf8_trim(joined, VALUE_SEPARATOR)
