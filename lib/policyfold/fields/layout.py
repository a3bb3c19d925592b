"""Maps an input's columns to fields, and cleans raw records into them.

A field is what gets compared. A full-name column fills four fields, and two phone columns fill one.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow.compute as pc

from policyfold.arrays import Flags, Strings, flags, integers
from policyfold.config.columns import FIELD_SEPARATOR, Columns
from policyfold.fields import text
from policyfold.fields.comparison import Comparison, Kind
from policyfold.fields.kinds import KINDS
from policyfold.fields.similarity import SIMILARITIES

VALUE_SEPARATOR = "\x1e"
_COMPARISONS = list(dict.fromkeys(comparison for kind in KINDS.values() for comparison in kind.comparisons))


@dataclass(frozen=True)
class Field:
    """One part of a cleaned record, with its comparison and the input columns that fill it."""

    name: str
    comparison: Comparison
    columns: tuple[str, ...]

    @property
    def evidence_group(self) -> str:
        """The name of its evidence group. Most fields are a group by themselves."""
        return self.comparison.evidence_group or self.name


@dataclass(frozen=True)
class Layout:
    """The format of a cleaned record.

    A record's `cleaned` string holds its `fields` in order, joined by FIELD_SEPARATOR. A field with
    several values has VALUE_SEPARATOR between them.
    """

    columns: Columns

    def __reduce__(self) -> tuple[type, tuple[Columns]]:
        # Comparisons are told apart by identity, so each worker has to look its own up again.
        return Layout, (self.columns,)

    @property
    def by_column(self) -> bool:
        """Whether each column is a field of its own, as under the weighted scorer or with one column."""
        settings = self.columns.fields.values()
        return len(settings) == 1 or any(column.weight for column in settings)

    @cached_property
    def fields(self) -> list[Field]:
        kinds = {column: KINDS[settings.kind] for column, settings in self.columns.fields.items()}
        if self.by_column:
            return [Field(column, _sole_comparison(kind), (column,)) for column, kind in kinds.items()]
        fields = []
        for comparison in _COMPARISONS:
            columns = tuple(column for column, kind in kinds.items() if comparison in kind.comparisons)
            if comparison.pooled and columns:
                fields.append(self._field(comparison.name, comparison, columns))
            else:
                fields += [self._field(f"{comparison.name} {one}", comparison, (one,)) for one in columns]
        return fields

    def _field(self, name: str, comparison: Comparison, columns: tuple[str, ...]) -> Field:
        named = next(filter(None, (self.columns.fields[column].similarity for column in columns)), None)
        return Field(name, comparison.with_similarity(SIMILARITIES[named]) if named else comparison, columns)

    def index_of(self, comparison: str) -> int | None:
        """Return the index of the first field with the named comparison, or None if there is none."""
        return next((at for at, field in enumerate(self.fields) if field.comparison.name == comparison), None)

    def main_field(self, column: str) -> int:
        """Return the index of the field that a column mainly fills, such as `street` for an address."""
        filled = [at for at, field in enumerate(self.fields) if column in field.columns]
        main = KINDS[self.columns.fields[column].kind].comparisons[0]
        return next((at for at in filled if self.fields[at].comparison.name == main.name), filled[0])

    def fields_needed(self, min_shared_fields: int) -> int:
        """Return `min_shared_fields`, lowered to what this input has. One distinctive field will do."""
        identifying = [field for field in self.fields if field.comparison.identifying]
        available = len(identifying if self.by_column else {field.evidence_group for field in identifying})
        fewest = 1 if any(field.comparison.distinctive for field in self.fields) else 2
        return min(min_shared_fields, max(available, fewest))

    def clean(self, raw: Strings) -> Strings:
        """Turn each raw record into a cleaned one."""
        by_column = self.clean_columns(raw)
        parts = ([by_column[name][field.comparison.name] for name in field.columns] for field in self.fields)
        fields = map(_pool, parts)
        return pc.binary_join_element_wise(*fields, FIELD_SEPARATOR)

    def clean_columns(self, raw: Strings) -> dict[str, dict[str, Strings]]:
        """Return the cleaned values of raw records, by column and then by the name of the comparison."""
        cleaned = {}
        for (column, settings), values in zip(self.columns.fields.items(), split_fields(raw), strict=False):
            kind = KINDS[settings.kind]
            comparisons, parts = kind.comparisons, _clean_column(kind, values, raw)
            if self.by_column and len(comparisons) > 2:
                comparisons = (_sole_comparison(kind),)
                parts = [text.tidy(pc.binary_join_element_wise(*parts, " "))]
            cleaned[column] = {one.name: part for one, part in zip(comparisons, parts, strict=True)}
        return cleaned


def split_fields(packed: Strings) -> list[Strings]:
    """Split raw or cleaned records into one array for each field. There must be at least one record."""
    values = pc.split_pattern(packed, FIELD_SEPARATOR).flatten()
    width = len(values) // len(packed)
    return [values.take(np.arange(at, len(values), width)) for at in range(width)]


def _sole_comparison(kind: Kind) -> Comparison:
    """Compare a full name or a one-line address as text, where it has to stay one field."""
    return (KINDS["text"] if len(kind.comparisons) > 2 else kind).comparisons[0]


def _clean_column(kind: Kind, values: Strings, records: Strings) -> list[Strings]:
    encoded = values.dictionary_encode()
    folded = text.fold(encoded.dictionary)
    null_like = text.is_one_of(folded, text.NULL_LIKE_NAMES)
    missing = text.is_placeholder(folded) | null_like & (not kind.is_name)
    parts = [part.take(encoded.indices) for part in kind.clean(text.blank(folded, missing))]
    if kind.is_name and null_like.any():
        blanks = null_like[integers(encoded.indices)] & ~_is_cased_like_a_name(values, records)
        return [text.blank(part, blanks) for part in parts]
    return parts


def _is_cased_like_a_name(values: Strings, records: Strings) -> Flags:
    """Tell `Edith Null` and `EDITH NULL`, who are named so, from `Edith NULL`, whose surname is missing."""
    one_case = flags(pc.utf8_is_upper(records)) | flags(pc.utf8_is_lower(records))
    return one_case | flags(pc.utf8_is_title(values))


def _pool(columns: list[Strings]) -> Strings:
    if len(columns) == 1:
        return columns[0]
    return pc.utf8_trim(pc.binary_join_element_wise(*columns, VALUE_SEPARATOR), VALUE_SEPARATOR)
