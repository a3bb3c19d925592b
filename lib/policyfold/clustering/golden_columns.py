"""The columns of `clients`, and what each record offers for them."""

import numpy as np

from policyfold.arrays import Flags, Strings
from policyfold.config.schema import RawField, Schema
from policyfold.fields import text
from policyfold.fields.date_text import iso_dates
from policyfold.fields.kinds import KINDS
from policyfold.fields.layout import Layout
from policyfold.fields.parties.split import NAME_KINDS, Parties
from policyfold.fields.raw_values import Values, value_of, with_whole_values
from policyfold.fields.recency import sortable_recency


def golden_columns(layout: Layout) -> dict[str, RawField]:
    """Return the columns of a golden record, by name.

    With one source they are its own. With several, a value that came in pieces is one column, and trusts
    and companies have their names in `organization`. The parts of a full name or an address come last.
    """
    is_one_source = len(layout.schema.sources) == 1
    columns = dict(layout.schema.fields if is_one_source else layout.given_columns)
    added = ["organization"] if layout.has_parties and not is_one_source else []
    for whole in ("full_name", "address"):
        added += KINDS[whole].parts if whole in columns else []
    return columns | {name: RawField(kind=name, label=name) for name in added if name not in columns}


def offered_values(parties: Parties, sources: Strings, layout: Layout) -> Values:
    """Return each record's raw value for every golden column, with ISO dates and a sortable `recency`."""
    schema, is_one_source = layout.schema, len(layout.schema.sources) == 1
    whole = with_whole_values(parties.values, schema)
    values = parties.values | {"birth_date": value_of(whole, "birth_date")} if is_one_source else whole
    for name, column in layout.columns.items():
        if column.kind == "birth_date":
            values[name] = iso_birth_dates(values[name], sources, schema)
    day_first = [name for name, one in schema.sources.items() if one.recency_day_first]
    values["recency"] = sortable_recency(values["recency"], text.is_one_of(sources, day_first))
    values |= _parts(values, "full_name", text.blank(value_of(values, "full_name"), ~parties.is_person))
    values |= _parts(values, "address", value_of(whole, "address"))
    if not is_one_source:
        names = [name for name, field in schema.fields.items() if field.kind in NAME_KINDS]
        values |= {name: text.blank(values[name], ~parties.is_person) for name in names}
    return values | {name: value_of(values, name) for name in golden_columns(layout)}


def iso_birth_dates(raw: Strings, sources: Strings, schema: Schema) -> Strings:
    """Write birth dates as ISO text, reading each in its source's order of day and month."""
    day_first = [name for name, one in schema.sources.items() if one.birth_date_day_first]
    return iso_dates(raw, text.is_one_of(sources, day_first))


def _parts(values: Values, kind: str, wholes: Strings) -> Values:
    """Fill in the parts of a full name or an address, for the records that lack its main part."""
    split, names = KINDS[kind].split, KINDS[kind].parts
    main = [value_of(values, name) for name in names if name in ("given_name", "surname", "street")]
    needs: Flags = text.is_filled(wholes) & ~np.any([text.is_filled(part) for part in main], axis=0)
    if split is None or not needs.any():
        return {}
    parts = text.by_distinct(text.blank(wholes, ~needs), split)
    return {name: text.either(part, value_of(values, name)) for name, part in zip(names, parts, strict=True)}
