"""Cleans rows of raw values into records: one for each party that a row names."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from policyfold.arrays import Flags, Ints, Strings, as_array, flags, hash_strings, integers, ranks
from policyfold.fields import text
from policyfold.fields.comparison import Kind
from policyfold.fields.kinds import KINDS
from policyfold.fields.layout import Layout, sole_comparison
from policyfold.fields.names.stock_names import NO_GIVEN_NAME, STOCK_SURNAMES, without_stock_pairs
from policyfold.fields.parties import policies
from policyfold.fields.parties.party_types import PERSON
from policyfold.fields.parties.split import NAME_KINDS, Parties
from policyfold.fields.profiles import FIELD_SEPARATOR, VALUE_SEPARATOR
from policyfold.fields.raw_values import Values, height, pack, unpack, value_of, with_whole_values

# The cleaned values of a batch of records, by the name of the field.
Fields = dict[str, Strings]
_NAME_AND_BIRTH = ("given_name", "suffix", "birth_date", "organization")


def clean_rows(rows: pa.Table, layout: Layout) -> pa.Table:
    """Return a record for each party of the rows, which have `record_id`, `source` and `raw`.

    The records keep the rows' columns, and gain `party`, their number within the row, and `cleaned`.
    The first party keeps the row's id and raw values, so that the row can be cleaned again. Any other has
    its own. All the rows of a policy must be there.
    """
    values = unpack(rows["raw"])
    parties = find_parties(values, layout)
    records = rows if len(parties.row) == len(rows) else rows.take(parties.row)
    row_ids, fields = as_array(records["record_id"]), _clean_parties(parties, layout)
    if layout.index_of(policies.POLICY_ROLE.name) is not None:
        fields |= _from_policies(fields, parties, as_array(records["source"]), row_ids, layout)
    if records is not rows:
        numbered = pc.binary_join_element_wise(row_ids, pa.array(parties.number).cast(pa.string()), "#")
        raw = pa.concat_arrays(
            [pack(values, layout.schema), pack(parties.values, layout.schema)[len(rows) :]]
        )
        own = {"record_id": text.where(parties.number > 1, numbered, row_ids), "raw": raw}
        records = pa.table({name: own.get(name, records[name]) for name in records.column_names})
    return records.append_column("party", pa.array(parties.number)).append_column("cleaned", _packed(fields))


def clean_alone(raw: pa.StructArray, layout: Layout) -> Strings:
    """Clean records by their own raw values, with nothing from the other parties of their policies."""
    return _packed(_clean_parties(find_parties(unpack(raw), layout, only_first=True), layout))


def find_parties(rows: Values, layout: Layout, *, only_first: bool = False) -> Parties:
    """Return the parties of the rows. Without a name to read, each row is one person."""
    if layout.has_parties:
        return Parties.of(rows, layout.schema, only_first=only_first)
    count = height(rows)
    return Parties(rows, text.repeated(PERSON, count), np.arange(count), np.ones(count, np.int64))


def clean_columns(values: Values, layout: Layout) -> dict[str, Fields]:
    """Return the cleaned values by the name of the raw value, and then by the name of the comparison."""
    values, cleaned = with_whole_values(values, layout.schema), {}
    for name, column in layout.columns.items():
        kind = KINDS[column.kind]
        if layout.by_column and (clean_whole := kind.clean_whole):
            kind = replace(
                kind, comparisons=(sole_comparison(kind),), clean=lambda folded: [clean_whole(folded)]
            )
        comparisons, parts = kind.comparisons, _clean_column(kind, value_of(values, name), values)
        cleaned[name] = {one.name: part for one, part in zip(comparisons, parts, strict=True)}
    return cleaned


def _clean_parties(parties: Parties, layout: Layout) -> Fields:
    by_column = clean_columns(parties.values if layout.by_column else _to_compare(parties, layout), layout)
    rules = {
        policies.PARTY_TYPE.name: pc.utf8_upper(pc.utf8_slice_codeunits(parties.party_type, 0, 1)),
        policies.POLICY_ROLE.name: text.repeated("", len(parties.row)),
    }
    return {
        field.name: (field.comparison.pool or _pool)(
            [by_column[name][field.comparison.name] for name in field.columns]
        )
        if field.columns
        else rules[field.name]
        for field in layout.fields
    }


def _to_compare(parties: Parties, layout: Layout) -> Values:
    """Leave a trust or a company no personal name or birth date, and make its EIN its tax id."""
    values, is_other = _without_stock_names(parties.values), ~parties.is_person
    if is_other.any():
        for name, field in layout.schema.fields.items():
            if field.kind in NAME_KINDS or field.kind.startswith("birth_"):
                values[name] = text.blank(values[name], is_other)
        if "ein" in values and "ssn" in values:
            values["ssn"] = text.where(is_other, text.either(values["ein"], values["ssn"]), values["ssn"])
            values["ein"] = text.blank(values["ein"], is_other)
    return values


def _without_stock_names(values: Values) -> Values:
    """Rewrite the stock names that take both name columns to recognise, such as John Doe."""
    if not {"given_name", "surname"} <= values.keys():
        return dict(values)
    given, surname = (
        pc.ascii_trim_whitespace(pc.ascii_upper(values[name])) for name in ("given_name", "surname")
    )
    mask = pc.or_(pc.is_in(given, pa.array(NO_GIVEN_NAME)), pc.is_in(surname, pa.array(STOCK_SURNAMES)))
    rewritten = without_stock_pairs(given.filter(mask), surname.filter(mask))
    return values | {
        name: pc.replace_with_mask(values[name], mask, names)
        for name, names in zip(("given_name", "surname"), rewritten, strict=True)
    }


def _from_policies(
    fields: Fields, parties: Parties, sources: Strings, row_ids: Strings, layout: Layout
) -> Fields:
    """Return the fields that the other parties of each record's policy fill or change."""
    sharing = layout.schema.sharing_sources
    if not sharing and parties.number.max() == 1:
        return {}
    numbers = text.blank(parties.values["policy"], ~text.is_one_of(sources, sharing))
    policy = policies.policy_hashes(sources, numbers)
    named = {name: fields[name] for name in _NAME_AND_BIRTH if name in fields}
    roles = policies.policy_roles(
        sources, policy, parties.values["role"], row_ids, hash_strings(_packed(named))
    )
    found = {policies.POLICY_ROLE.name: roles}
    address = [field.name for field in layout.fields if field.evidence_group == "address"]
    if sharing and address:
        has_address = np.any([text.is_filled(fields[name]) for name in address], axis=0)
        lender = policies.address_lenders(
            policy, has_address, text.is_filled(fields[address[0]]), _in_id_order(row_ids)
        )
        found |= {name: fields[name].take(lender) for name in address}
    return found


def _in_id_order(row_ids: Strings) -> Ints:
    """Rank ids so that `7/2` comes before `7/10`."""
    keys = pa.table({"length": pc.binary_length(row_ids), "id": row_ids})
    return ranks(integers(pc.sort_indices(keys, [("length", "ascending"), ("id", "ascending")])))


def _clean_column(kind: Kind, column: Strings, values: Values) -> list[Strings]:
    encoded = column.dictionary_encode()
    folded = text.fold(encoded.dictionary)
    null_like = text.is_one_of(folded, text.NULL_LIKE_NAMES)
    missing = text.is_placeholder(folded) | null_like & (not kind.is_name)
    parts = [part.take(encoded.indices) for part in kind.clean(text.blank(folded, missing))]
    if kind.is_name and null_like.any():
        blanks = null_like[integers(encoded.indices)]
        rows = np.flatnonzero(blanks)
        blanks[rows] = ~_is_cased_like_a_name(column.take(rows), [one.take(rows) for one in values.values()])
        return [text.blank(part, blanks) for part in parts]
    return parts


def _is_cased_like_a_name(names: Strings, columns: list[Strings]) -> Flags:
    """Tell `Edith Null` and `EDITH NULL`, who are named so, from `Edith NULL`, whose surname is missing."""
    records = text.joined(*columns)
    one_case = flags(pc.utf8_is_upper(records)) | flags(pc.utf8_is_lower(records))
    return one_case | flags(pc.utf8_is_title(names))


def _pool(columns: list[Strings]) -> Strings:
    if len(columns) == 1:
        return columns[0]
    return pc.utf8_trim(pc.binary_join_element_wise(*columns, VALUE_SEPARATOR), VALUE_SEPARATOR)


def _packed(fields: Fields) -> Strings:
    return pc.binary_join_element_wise(*fields.values(), FIELD_SEPARATOR)
