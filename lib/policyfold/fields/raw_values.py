"""A batch of raw records as named columns, and the joining of values that came in pieces."""

from collections.abc import Mapping, Sequence
from typing import TypeAlias

import pyarrow as pa

from policyfold.arrays import Strings, as_array
from policyfold.config.schema import Schema
from policyfold.fields import text
from policyfold.fields.date_text import from_pieces
from policyfold.fields.kinds.addresses import with_unit

# An array for each name in the schema, all of one length.
Values: TypeAlias = dict[str, Strings]
_STREET_PIECES = ("house_number", "street_predirection", "street", "street_type", "street_postdirection")


def unpack(raw: pa.StructArray) -> Values:
    """Take the column `raw` apart."""
    return dict(zip((field.name for field in raw.type), as_array(raw).flatten(), strict=True))


def pack(values: Values, schema: Schema) -> pa.StructArray:
    """Undo `unpack`."""
    return pa.StructArray.from_arrays(
        [values[one.name] for one in schema.raw_type], fields=list(schema.raw_type)
    )


def from_rows(rows: Sequence[Mapping[str, str]], schema: Schema) -> pa.StructArray:
    """Make the column `raw` from a few records, which need not have every value."""
    columns = {field.name: [row.get(field.name, "") for row in rows] for field in schema.raw_type}
    return pack({name: pa.array(column, pa.string()) for name, column in columns.items()}, schema)


def height(values: Values) -> int:
    return len(values["policy"])


def value_of(values: Values, name: str) -> Strings:
    """Return the named column, or blanks if the schema has none."""
    return values[name] if name in values else text.repeated("", height(values))


def with_whole_values(values: Values, schema: Schema) -> Values:
    """Join the pieces of a birth date into `birth_date`, and those of a street into its `street`."""
    whole = dict(values)
    if "birth_year" in values:
        joined = from_pieces(*(value_of(values, f"birth_{piece}") for piece in ("year", "month", "day")))
        whole["birth_date"] = text.either(value_of(values, "birth_date"), joined)
    for name, field in schema.fields.items():
        if field.kind not in ("street", "address"):
            continue
        # The pieces of one address are named alike: `unit_2` belongs to `street_2`.
        *pieces, unit = (name.replace(field.kind, piece) for piece in (*_STREET_PIECES, "unit"))
        if field.kind == "street" and len(found := [values[one] for one in pieces if one in values]) > 1:
            whole[name] = text.joined(*map(text.without_placeholders, found))
        if unit in values:
            whole[name] = text.on_rows(text.is_filled(values[unit]), with_unit, whole[name], values[unit])
    return whole
