"""Maps the schema's raw values to fields.

A field is what gets compared. A full name fills five fields, and two phone columns fill one.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from policyfold.config.schema import RawField, Schema
from policyfold.fields.comparison import Comparison, Kind
from policyfold.fields.kinds import KINDS
from policyfold.fields.kinds.organizations import ORGANIZATION, with_word_weights
from policyfold.fields.parties.policies import PARTY_TYPE, POLICY_ROLE
from policyfold.fields.parties.split import NAME_KINDS
from policyfold.fields.similarity import SIMILARITIES

_COMPARISONS = list(dict.fromkeys(comparison for kind in KINDS.values() for comparison in kind.comparisons))
_NOT_IN_VERSION_0 = {
    ("given_name", "middle_name"),
    ("middle_name", "suffix"),
    ("given_name", "sex"),
    ("full_name", "sex"),
}


@dataclass(frozen=True)
class Field:
    """One part of a cleaned record, with its comparison and the names of the raw values that fill it."""

    name: str
    comparison: Comparison
    columns: tuple[str, ...] = ()

    @property
    def evidence_group(self) -> str:
        """The name of its evidence group. Most fields are a group by themselves."""
        return self.comparison.evidence_group or self.name


@dataclass(frozen=True)
class Layout:
    """The format of a cleaned record.

    A record's `cleaned` string holds its `fields` in order, joined by FIELD_SEPARATOR. A field with
    several values has VALUE_SEPARATOR between them. `word_weights` are those of organisations' names.
    """

    schema: Schema
    word_weights: Mapping[str, float] = field(default_factory=dict)

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        # Comparisons are told apart by identity, so each worker has to look its own up again.
        return Layout, (self.schema, self.word_weights)

    @cached_property
    def given_columns(self) -> dict[str, RawField]:
        """The raw values that are compared, once pieces such as a unit have been joined to them."""
        columns = {name: raw for name, raw in self.schema.fields.items() if KINDS[raw.kind].comparisons}
        if year := self.schema.fields.get("birth_year"):
            columns.setdefault("birth_date", year.model_copy(update={"kind": "birth_date"}))
        return columns

    @cached_property
    def columns(self) -> dict[str, RawField]:
        """The `given_columns`, and `organization` for the companies and trusts found among the names."""
        found = {"organization": RawField(kind="organization", label="organization")}
        return self.given_columns if self.by_column or not self.has_parties else found | self.given_columns

    @property
    def is_lone_column(self) -> bool:
        return len(self.given_columns) == 1

    @property
    def by_column(self) -> bool:
        """Whether each column is a field of its own, as under the weighted scorer or with one column."""
        return self.is_lone_column or any(column.weight for column in self.given_columns.values())

    @cached_property
    def has_parties(self) -> bool:
        """Whether names are read for the parties in them. Version 0 took every row for one person."""
        kinds = {column.kind for column in self.schema.fields.values()}
        return self.schema.version > 0 and not kinds.isdisjoint((*NAME_KINDS, "organization"))

    @cached_property
    def fields(self) -> list[Field]:
        kinds = {name: KINDS[column.kind] for name, column in self.columns.items()}
        rules = [Field(rule.name, rule) for rule in (PARTY_TYPE, POLICY_ROLE) if self.has_parties]
        if self.by_column:
            labels = {name: column.label for name, column in self.columns.items()}
            return [
                *(Field(labels[name], sole_comparison(kind), (name,)) for name, kind in kinds.items()),
                *rules[:1],
            ]
        fields = []
        for comparison in _COMPARISONS:
            names = tuple(name for name, kind in kinds.items() if self._fills(kind, comparison))
            if comparison.pooled and names:
                fields.append(self._field(comparison.name, comparison, names))
            else:
                labelled = {f"{comparison.name} {self.columns[name].label}": name for name in names}
                fields += [self._field(label, comparison, (name,)) for label, name in labelled.items()]
        return fields + rules

    def _fills(self, kind: Kind, comparison: Comparison) -> bool:
        if self.schema.version == 0 and (kind.name, comparison.name) in _NOT_IN_VERSION_0:
            return False
        return comparison in kind.comparisons

    def _field(self, name: str, comparison: Comparison, columns: tuple[str, ...]) -> Field:
        if comparison is ORGANIZATION:
            comparison = with_word_weights(comparison, self.word_weights)
        named = next(filter(None, (self.columns[column].similarity for column in columns)), None)
        return Field(name, comparison.with_similarity(SIMILARITIES[named]) if named else comparison, columns)

    @cached_property
    def evidence_groups(self) -> list[list[int]]:
        """The indices of the fields in each evidence group that has several."""
        names = [field.evidence_group for field in self.fields]
        groups = ([at for at, name in enumerate(names) if name == group] for group in dict.fromkeys(names))
        return [parts for parts in groups if len(parts) > 1]

    def index_of(self, comparison: str) -> int | None:
        """Return the index of the first field with the named comparison, or None if there is none."""
        return next((at for at, field in enumerate(self.fields) if field.comparison.name == comparison), None)

    def main_field(self, column: str) -> int:
        """Return the index of the field that a raw value mainly fills, such as `street` for an address."""
        filled = [at for at, field in enumerate(self.fields) if column in field.columns]
        main = KINDS[self.columns[column].kind].comparisons[0]
        return next((at for at in filled if self.fields[at].comparison.name == main.name), filled[0])

    def is_given(self, field: Field) -> bool:
        """Say whether the input has a column for the field, which otherwise only a few records fill."""
        kinds = (KINDS[self.given_columns[name].kind] for name in field.columns if name in self.given_columns)
        return any(
            self.by_column or field.comparison.name in (kind.comparisons[0].name, *kind.parts)
            for kind in kinds
        )

    def fields_needed(self, min_shared_fields: int) -> int:
        """Return `min_shared_fields`, lowered to what this input has. One distinctive field will do."""
        given = list(filter(self.is_given, self.fields))
        identifying = [field for field in given if field.comparison.identifying]
        available = len(identifying if self.by_column else {field.evidence_group for field in identifying})
        fewest = 1 if any(field.comparison.distinctive for field in given) else 2
        return min(min_shared_fields, max(available, fewest))


def sole_comparison(kind: Kind) -> Comparison:
    """Compare a full name or a one-line address as text, where it has to stay one field."""
    return (KINDS["text"] if kind.split else kind).comparisons[0]
