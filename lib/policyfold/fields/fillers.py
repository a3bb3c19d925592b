"""Finds and removes fillers: values that say nothing of who the client is, such as an agent's address.

A filler is known only by its value hash, so that a stored model holds no SSN. The lowest byte of the hash
is the index of the value's field.
"""

from collections import Counter

import numpy as np
import pyarrow as pa

from policyfold.arrays import Flags, Ints, count_ones, integers, lookup, mix, run_starts, string_bytes
from policyfold.fields import text
from policyfold.fields.kinds.dates import without_days
from policyfold.fields.layout import Layout
from policyfold.fields.parties.policies import DISTINCT, POLICY_ROLE, REPEATED, source_prefixes
from policyfold.fields.profiles import FieldValues, Profiles
from policyfold.fields.vocabulary import Vocabulary

# `name_count` is the number of different first initials among the value's holders.
FILLERS = pa.schema({"value_hash": pa.int64(), "name_count": pa.int64()})
MAX_FILLERS = 200_000  # the model is sent with every task, so it keeps only the most widely shared
FIELD_BITS = 0xFF
# A name such as NULL is the file's word for a blank when it has this share and this count of the sample.
_BLANK_SHARE, _BLANK_COUNT = 0.003, 5
# A date is a default when it is this many times as common as in the years around it, and has this count.
_DEFAULT_DATE_RATIO, _DEFAULT_DATE_COUNT = 10, 25
# A day of the year is heaped when it has this many times its share, in this many different years.
_HEAP_RATIO, _HEAP_YEARS = 4, 10


def without_fillers(records: Profiles, layout: Layout, fillers: Ints) -> Profiles:
    """Return the records without the values whose hashes are in the sorted array `fillers`."""
    fields = list(records.fields)
    for at in np.unique(fillers & FIELD_BITS).tolist():
        fields[at] = fields[at].where(~lookup(fillers, _field_hashes(records, layout, at))[1])
    return Profiles(fields)


def without_policy_roles(records: Profiles, layout: Layout, sources: list[str]) -> Profiles:
    """Return the records without the values of POLICY_ROLE that come from these sources."""
    if not sources or (at := layout.index_of(POLICY_ROLE.name)) is None:
        return records
    fields = list(records.fields)
    is_from_source = text.is_one_of(
        source_prefixes(fields[at].values), [name + mark for name in sources for mark in (REPEATED, DISTINCT)]
    )
    fields[at] = fields[at].where(~is_from_source[fields[at].codes])
    return Profiles(fields)


def value_hash_columns(layout: Layout) -> dict[str, tuple[int, int]]:
    """Name a column for each value that strangers should not share: an SSN, a street, each phone.

    Each name maps to the index of the field and the value's position in it. `state_records` stores
    the columns under these names.
    """
    checked = [(at, field) for at, field in enumerate(layout.fields) if field.comparison.filler_names]
    return {f"mark_{at}_{place}": (at, place) for at, field in checked for place in range(len(field.columns))}


def value_hashes(records: Profiles, layout: Layout) -> dict[str, Ints]:
    """Return the columns that `value_hash_columns` names, with 0 where a record has no such value."""
    columns = {}
    for name, (at, place) in value_hash_columns(layout).items():
        field, columns[name] = records.fields[at], np.zeros(len(records), np.int64)
        rows = np.flatnonzero(field.lengths > place)
        if partial := layout.fields[at].comparison.partial:
            # Many people truly share the last four digits of an SSN.
            rows = rows[~field.values.feature(partial)[field.codes[field.starts[rows] + place]]]
        columns[name][rows] = _field_hashes(records, layout, at)[field.starts[rows] + place]
    return columns


def initials(records: Profiles, layout: Layout) -> Ints:
    """Return a bitmap of each record's initials: the given name's in the low 32 bits, the surname's above.

    OR-ed over all the holders of a value, the set bits count different people. Initials are used
    because a typo seldom changes one.
    """
    bits = np.zeros(len(records), np.int64)
    for comparison, shifts in (("given_name", [0]), ("surname", [32]), ("organization", [0, 32])):
        if (at := layout.index_of(comparison)) is not None:
            field = records.fields[at]
            for shift in shifts:
                bits |= field.first(field.values.feature(_initial_bit)) << shift
    return bits


def initials_by_value(cleaned: pa.Table, layout: Layout) -> pa.Table:
    """Return each distinct `value_hash` of cleaned records, with the `initials` of all its holders."""
    columns = [integers(cleaned[name]) for name in value_hash_columns(layout)]
    hashes, bits = integers(columns).ravel(), np.tile(integers(cleaned["initials"]), len(columns))
    return _merge_initials(hashes[hashes != 0], bits[hashes != 0])


def shared_fillers(values: pa.Table, layout: Layout) -> pa.Table:
    """Return as FILLERS the values whose holders have many different names.

    `values` must hold every row that `initials_by_value` gave for those values, from all partitions.
    A family shares a surname, so it takes twice as many given names where the surnames are few.
    """
    values = _merge_initials(integers(values["value_hash"]), integers(values["initials"]))
    hashes, bits = integers(values["value_hash"]), integers(values["initials"])[:, None]
    given_names, surnames = count_ones(bits & 0xFFFFFFFF), count_ones(bits >> 32)
    needed = np.array([field.comparison.filler_names or 0 for field in layout.fields])[hashes & FIELD_BITS]
    is_filler = (given_names >= needed) & ((surnames >= needed) | (given_names >= 2 * needed))
    return pa.table([hashes[is_filler], given_names[is_filler]], schema=FILLERS)


def fillers_in_sample(sample: Profiles, layout: Layout) -> Ints:
    """Return the hashes of the fillers that a random sample shows: default dates and words for a blank."""
    found = [np.zeros(0, np.int64)]
    for at, field in enumerate(sample.fields):
        counts = np.bincount(field.codes, minlength=len(field.values))
        if layout.fields[at].comparison.name == "birth_date":
            is_filler = _default_dates(field, counts, initials(sample, layout))
        else:
            is_common = counts >= max(_BLANK_COUNT, _BLANK_SHARE * len(sample))
            is_filler = is_common & text.is_one_of(field.values.strings, text.NULL_LIKE_NAMES)
        found.append(filler_hashes(sample, layout, at, is_filler))
    return np.unique(np.concatenate(found))


def heaped_days(sample: Profiles, layout: Layout) -> list[str]:
    """Return the days of the year, as cleaned dates end in them, on which far too many people were born."""
    if (at := layout.index_of("birth_date")) is None:
        return []
    dates = sample.fields[at]
    # A heap spans many years, unlike one client's records. Cleaning makes one day of 3 April and 4 March.
    days = Counter(date[4:] for date in dates.values.texts[np.unique(dates.codes)] if date[4:] != "0000")
    records = Counter(date[4:] for date in dates.values.texts[dates.codes] if date[4:] != "0000")
    most = _HEAP_RATIO * (records.total() / 365 + 1)
    heaped = [
        day
        for day, count in records.items()
        if count >= most * (1 + (day[2:] <= "12")) and days[day] >= _HEAP_YEARS
    ]
    # Where most dates are heaped, as on the first of each month, the rest of the date still tells.
    return (
        sorted(heaped)
        if 2 * sum(records[day] for day in heaped) < records.total() or len(heaped) == 1
        else []
    )


def without_heaped_days(records: Profiles, layout: Layout, days: list[str]) -> Profiles:
    """Return the records with only the year of each birth date that falls on one of `days`."""
    if not days or (at := layout.index_of("birth_date")) is None:
        return records
    fields, dates = list(records.fields), records.fields[at]
    years = without_days(dates.values.strings, days).dictionary_encode()
    codes = integers(years.indices)[dates.codes]
    fields[at] = FieldValues.gather(
        Vocabulary(years.dictionary), dates.rows, codes, dates.counts, len(records)
    )
    return Profiles(fields)


def filler_hashes(records: Profiles, layout: Layout, at: int, is_filler: Flags) -> Ints:
    """Return the value hashes of one field's values that are flagged, by code, in `is_filler`."""
    return np.unique(_field_hashes(records, layout, at)[is_filler[records.fields[at].codes]])


def _field_hashes(records: Profiles, layout: Layout, at: int) -> Ints:
    field, postcode = records.fields[at], layout.index_of("postcode")
    hashes = field.values.hashes[field.codes]
    if layout.fields[at].comparison.name == "street" and postcode is not None:
        # Every town has a 1 Main St, so a street is hashed with its postcode.
        hashes = hashes + records.fields[postcode].first(records.fields[postcode].values.hashes)[field.rows]
    return mix(hashes) & ~FIELD_BITS | at


def _initial_bit(values: Vocabulary) -> Ints:
    data, bounds = string_bytes(values.strings)
    padded, starts = np.append(data, [0, 0, 0]).astype(np.int64), bounds[:-1]
    # Outside ASCII the first byte mostly names the script, so the next two tell the letters apart.
    letter = np.where(padded[starts] < 128, padded[starts], padded[starts + 1] + padded[starts + 2])
    return np.asarray(1 << letter % 31)


def _merge_initials(hashes: Ints, bits: Ints) -> pa.Table:
    order = np.argsort(hashes)
    starts = run_starts(hashes[order])
    merged = np.bitwise_or.reduceat(bits[order], starts)
    return pa.table({"value_hash": hashes[order[starts]], "initials": merged})


def _default_dates(dates: FieldValues, counts: Ints, initial_bits: Ints) -> Flags:
    numbers = integers(text.either(dates.values.strings, pa.scalar("0")).cast(pa.int64()))
    count_of = Counter(dict(zip(numbers.tolist(), counts.tolist(), strict=True)))
    is_default = np.zeros(len(counts), bool)
    for code in np.flatnonzero(counts >= _DEFAULT_DATE_COUNT).tolist():
        around = np.mean([count_of[int(numbers[code]) + years * 10_000] for years in (-3, -2, -1, 1, 2, 3)])
        # One client with very many records also makes a date common.
        names = int(np.bitwise_or.reduce(initial_bits[dates.rows[dates.codes == code]])).bit_count()
        stands_out = counts[code] >= _DEFAULT_DATE_RATIO * (around + 1)
        is_default[code] = stands_out and names >= _DEFAULT_DATE_COUNT // 2
    return is_default
