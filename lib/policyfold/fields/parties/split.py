"""Gives each party that a row names its own raw values."""

import re
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from policyfold.arrays import Flags, Ints, Strings, flags, integers
from policyfold.config.schema import Schema
from policyfold.fields import text
from policyfold.fields.kinds import KINDS
from policyfold.fields.kinds.names import NAME_PARTS
from policyfold.fields.names.parsing import split_full_name
from policyfold.fields.parties.name_text import UNUSUAL, Named, read_name, without_care_of
from policyfold.fields.parties.party_types import (
    ORGANIZATION,
    PERSON,
    TRUST,
    TRUST_WORDS,
    could_be_a_person,
    type_by_words,
)
from policyfold.fields.raw_values import Values, height, value_of

NAME_KINDS = (*NAME_PARTS, "full_name")
# The kinds that describe the row's first person only. The others have its address, phone and email too.
_PERSONAL_KINDS = (
    *(*NAME_KINDS, "ssn", "identifier", "sex", "category"),
    *("birth_date", "birth_year", "birth_month", "birth_day"),
)
_JOINT = r"(?i)\S *[&+/;] *\S|\S +(AND|OR) +\S"
_STAND_IN = "Xxsurname"
_EIN = r"^\d\d-\d{7}$"


@dataclass(frozen=True)
class Parties:
    """The parties of a batch of rows. The first party of every row comes first, in the rows' order."""

    values: Values  # as raw values, and `organization` with the name of each party that is no person
    party_type: Strings
    row: Ints
    number: Ints  # from 1, within its row

    @classmethod
    def of(cls, rows: Values, schema: Schema, *, only_first: bool = False) -> Self:
        """Find the parties. Given one party's own values, it finds just that party again."""
        is_nameless = _names_only_a_company(rows)
        unusual = _unusual_rows(rows, is_nameless)
        found = {row: _read(columns) for row, columns in unusual.items()}
        people = {
            row: named.people[: 1 if only_first else None] for row, named in found.items() if named.people
        }
        values, row, number = _one_for_each_person(rows, people, unusual, schema)

        types = {at: named.party_type for at, named in found.items() if named.party_type != PERSON}
        is_other = np.isin(np.arange(len(row)), list(types))
        usual_type = pc.if_else(pa.array(is_nameless[row]), ORGANIZATION, PERSON)
        party_type = text.either(_scattered(list(types.values()), is_other), usual_type)
        if types:
            names = [without_care_of(unusual[at].name or unusual[at].organization) for at in types]
            values["organization"] = text.where(
                is_other, _scattered(names, is_other), value_of(values, "organization")
            )
        return cls(values, party_type, row, number)

    @property
    def is_person(self) -> Flags:
        return flags(pc.equal(self.party_type, PERSON))


class _NameColumns(NamedTuple):
    """What one row says about its party, without placeholders."""

    given_name: str
    middle_name: str
    surname: str
    suffix: str
    full_name: str
    organization: str
    has_birth_date: bool
    is_suspect: bool  # whether it has an EIN, or only a surname of several words

    @property
    def name(self) -> str:
        return self.full_name or " ".join(
            filter(None, (self.given_name, self.middle_name, self.surname, self.suffix))
        )


def _names_only_a_company(rows: Values) -> Flags:
    """Flag the rows that have an `organization` and no person's name."""
    if "organization" not in rows:
        return np.zeros(height(rows), bool)
    company, *names = (
        text.is_filled(text.without_placeholders(rows[kind]))
        for kind in ("organization", *NAME_KINDS)
        if kind in rows
    )
    return np.asarray(company & ~np.any(names, axis=0))


def _unusual_rows(rows: Values, is_nameless: Flags) -> dict[int, _NameColumns]:
    """Return, in order, the rows whose names may not be one person's. This look at all rows is vectorised."""
    parts = pc.binary_join_element_wise(*(value_of(rows, kind) for kind in NAME_KINDS), " ")
    is_suspect = text.is_filled(value_of(rows, "ein"))
    for tax_ids in (rows[name] for name in ("ssn", "ssn_2") if name in rows):
        is_suspect |= text.matches(tax_ids, _EIN)
    if "given_name" in rows:
        # A system with no column for a company's name puts it all in the surname.
        at = np.flatnonzero(text.matches(value_of(rows, "surname"), " "))
        is_suspect[at] |= ~text.is_filled(text.without_placeholders(rows["given_name"].take(at)))
    is_unusual = is_suspect | text.matches(parts, UNUSUAL)
    is_unusual |= is_nameless & text.matches(value_of(rows, "organization"), rf"(?i)\b({TRUST_WORDS})\b")
    at = np.flatnonzero(is_unusual)
    texts = (
        text.without_placeholders(value_of(rows, kind).take(at)) for kind in (*NAME_KINDS, "organization")
    )
    born = text.either(value_of(rows, "birth_date"), value_of(rows, "birth_year")).take(at)
    has_birth_date = text.is_filled(KINDS["birth_date"].clean(text.fold(born))[0])
    columns = *(column.to_pylist() for column in texts), has_birth_date.tolist(), is_suspect[at].tolist()
    return dict(zip(at.tolist(), map(_NameColumns._make, zip(*columns, strict=True)), strict=True))


def _read(row: _NameColumns) -> Named:
    if not row.name and row.organization:
        return Named(TRUST if type_by_words(row.organization) == TRUST else ORGANIZATION)
    named = read_name(row.name, has_birth_date=row.has_birth_date)
    if named.party_type != PERSON:
        return named
    if not row.full_name and row.surname and re.search(_JOINT, row.given_name):
        return Named(PERSON, _from_columns(row) or named.people)
    if row.middle_name.upper() == "OR" and " " not in row.surname:
        return Named(PERSON)  # Or is a name too.
    is_company = (
        row.is_suspect
        and row.name
        and not (named.people or row.has_birth_date or could_be_a_person(row.name))
    )
    return Named(ORGANIZATION) if is_company else named


def _from_columns(row: _NameColumns) -> tuple[str, ...]:
    """Name the people of "John & Mary" with the surname "Smith", or of "Ann & Raj" with "Lee & Patel"."""
    # The surname is known, so a word that nobody is named stands in for it while the rest is read.
    people = read_name(f"{_STAND_IN}, {row.given_name}", has_birth_date=True).people
    surnames = re.split(r"(?i) *[&/] *| +and +", row.surname)
    surnames = surnames if len(surnames) == len(people) else [row.surname] * len(people)
    named = [name.replace(_STAND_IN, own) for own, name in zip(surnames, people, strict=True)]
    if named and "," in named[0]:
        named[0] = " ".join(filter(None, (named[0], row.middle_name, row.suffix)))
    return tuple(named)


def _one_for_each_person(
    rows: Values, people: dict[int, tuple[str, ...]], unusual: dict[int, _NameColumns], schema: Schema
) -> tuple[Values, Ints, Ints]:
    """Return the `values`, `row` and `number` of Parties, given the full names of some rows' `people`."""
    later = [(at, place) for at, listed in people.items() for place in range(1, len(listed))]
    row = np.append(np.arange(height(rows)), integers([at for at, _ in later]))
    number = np.append(np.ones(height(rows), np.int64), integers([place + 1 for _, place in later]))
    if not people:
        return dict(rows), row, number
    values = {name: column.take(row) for name, column in rows.items()}
    for name in (name for name, field in schema.fields.items() if field.kind in _PERSONAL_KINDS):
        values[name] = text.blank(values[name], number > 1)
    names = [listed[0] for listed in people.values()] + [people[at][place] for at, place in later]
    is_renamed = np.isin(row, list(people))
    is_split = np.isin(row, [at for at in people if not unusual[at].full_name])
    values |= _renamed(values, _scattered(names, is_renamed), is_renamed, is_split)
    # A person's estate may be the beneficiary of their own life, so it has a role of its own.
    estates = [at for at in people if "ESTATE" in unusual[at].name.upper()]
    values["role"] = text.where(np.isin(np.arange(len(row)), estates), pa.scalar("ESTATE"), values["role"])
    return values, row, number


def _scattered(found: list[str], where: Flags) -> Strings:
    """Put the texts in the flagged places, with "" between them."""
    return pa.array(["", *found], pa.string()).take(np.cumsum(where) * where)


def _renamed(values: Values, names: Strings, is_renamed: Flags, is_split: Flags) -> Values:
    """Write each person's own name into the columns that the row had its name in."""
    renamed = {}
    if "full_name" in values:
        renamed["full_name"] = text.where(is_renamed & ~is_split, names, values["full_name"])
    if (is_renamed & is_split).any():
        parts = zip(NAME_PARTS, text.by_distinct(names, split_full_name), strict=True)
        renamed |= {
            kind: text.where(is_renamed & is_split, part, values[kind])
            for kind, part in parts
            if kind in values
        }
    return renamed
