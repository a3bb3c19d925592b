"""Fillers: values that say nothing of who the client is. They are known by *marks*, hashes whose
lowest byte is the slot, so that a stored model holds no SSN."""

from collections import Counter

import numpy as np
import pyarrow as pa

from policyfold.arrays import (
    Flags,
    Ints,
    count_ones,
    integers,
    lookup,
    mix,
    run_starts,
    string_bytes,
)
from policyfold.fields import text
from policyfold.fields.layout import Layout
from policyfold.fields.profiles import FieldValues, Profiles
from policyfold.fields.vocabulary import Vocabulary

FIELD_BITS = 0xFF
_WORD_SHARE, _WORD_COUNT = 0.003, 5  # a doubtful word this common is a file's way to spell a blank
_SPIKE, _SPIKE_COUNT = 10, 25  # a date this many times as common as in the years around it is a default


def _field_hashes(records: Profiles, layout: Layout, slot: int) -> Ints:
    cells, postcode = records.fields[slot], layout.find("postcode")
    hashes = cells.values.hashes[cells.codes]
    if layout.fields[slot].comparison.name == "street" and postcode is not None:
        # Every town has a 1 Main St.
        hashes = hashes + records.fields[postcode].first(records.fields[postcode].values.hashes)[cells.rows]
    return mix(hashes) & ~FIELD_BITS | slot


def without_fillers(records: Profiles, layout: Layout, fillers: Ints) -> Profiles:
    """`fillers` is sorted."""
    fields = list(records.fields)
    for slot in np.unique(fillers & FIELD_BITS).tolist():
        fields[slot] = fields[slot].where(~lookup(fillers, _field_hashes(records, layout, slot))[1])
    return Profiles(fields)


def value_hash_columns(layout: Layout) -> dict[str, tuple[int, int]]:
    """A name for each value that unrelated people should not share: its slot, and its place in the slot."""
    fields = [(at, slot) for at, slot in enumerate(layout.fields) if slot.comparison.crowd]
    return {f"mark_{at}_{place}": (at, place) for at, slot in fields for place in range(len(slot.columns))}


def value_hashes(records: Profiles, layout: Layout) -> dict[str, Ints]:
    """By `mark_columns`; 0 where a record has no such value."""
    found = {}
    for name, (slot, place) in value_hash_columns(layout).items():
        cells, found[name] = records.fields[slot], np.zeros(len(records), np.int64)
        rows = np.flatnonzero(cells.lengths > place)
        if partial := layout.fields[slot].comparison.partial:
            # Many people truly share the last four digits of an SSN.
            rows = rows[~cells.values.feature(partial)[cells.codes[cells.starts[rows] + place]]]
        found[name][rows] = _field_hashes(records, layout, slot)[cells.starts[rows] + place]
    return found


def _initial_bit(values: Vocabulary) -> Ints:
    data, bounds = string_bytes(values.strings)
    padded = np.append(data, [0, 0, 0]).astype(np.int64)
    first = padded[bounds[:-1]]
    return np.asarray(
        1 << np.where(first < 128, first, padded[bounds[:-1] + 1] + padded[bounds[:-1] + 2]) % 31
    )


def initials(records: Profiles, layout: Layout) -> Ints:
    """One bit for the given name's initial and, 32 places up, one for the surname's.

    OR-ed over a value's holders, the bits count different people; typing errors seldom change an initial.
    """
    bits = np.zeros(len(records), np.int64)
    for comparison, shifts in (("given_name", [0]), ("surname", [32]), ("organization", [0, 32])):
        if (slot := layout.find(comparison)) is not None:
            cells = records.fields[slot]
            for shift in shifts:
                bits |= cells.first(cells.values.feature(_initial_bit)) << shift
    return bits


def shared_values(records: pa.Table, layout: Layout) -> pa.Table:
    """From cleaned records, each distinct `mark` with the `initials` of all its holders."""
    columns = [integers(records[name]) for name in value_hash_columns(layout)]
    marks, initials = integers(columns).ravel(), np.tile(integers(records["initials"]), len(columns))
    return _pooled(marks[marks != 0], initials[marks != 0])


def filler_hashes(held: pa.Table, layout: Layout) -> pa.Table:
    """Marks whose holders have many different given names and surnames, or very many given names.

    `held` has all that `held_marks` gave for them. `crowd` counts the given names' initials.
    """
    held = _pooled(integers(held["mark"]), integers(held["initials"]))
    marks, initials = integers(held["mark"]), integers(held["initials"])
    given, surnames = count_ones(initials[:, None] & 0xFFFFFFFF), count_ones(initials[:, None] >> 32)
    crowd = np.array([slot.comparison.crowd or 0 for slot in layout.fields])[marks & FIELD_BITS]
    crowded = (given >= crowd) & ((surnames >= crowd) | (given >= 2 * crowd))
    return pa.table({"mark": marks[crowded], "crowd": given[crowded]})


def _pooled(marks: Ints, initials: Ints) -> pa.Table:
    order = np.argsort(marks)
    starts = run_starts(marks[order])
    return pa.table(
        {"mark": marks[order[starts]], "initials": np.bitwise_or.reduceat(initials[order], starts)}
    )


def fillers_in_sample(sample: Profiles, layout: Layout) -> Ints:
    """The marks of fillers so common that a sample shows them: blanks spelled as a name, default dates."""
    found = [np.zeros(0, np.int64)]
    for at, (slot, cells) in enumerate(zip(layout.fields, sample.fields, strict=True)):
        counts = np.bincount(cells.codes, minlength=len(cells.values))
        filler = text.is_one_of(cells.values.strings, text.DOUBTFUL_WORDS)
        filler = filler & (counts >= max(_WORD_COUNT, _WORD_SHARE * len(sample)))
        if slot.comparison.name == "birth_date":
            filler = _spikes(cells, counts, sample, layout)
        found.append(_field_hashes(sample, layout, at)[filler[cells.codes]])
    return np.unique(np.concatenate(found))


def _spikes(dates: FieldValues, counts: Ints, sample: Profiles, layout: Layout) -> Flags:
    numbers = integers(text.either(dates.values.strings, pa.scalar("0")).cast(pa.int64()))
    count_of = Counter(dict(zip(numbers.tolist(), counts.tolist(), strict=True)))
    spikes, bits = np.zeros(len(counts), bool), initials(sample, layout)
    for code in np.flatnonzero(counts >= _SPIKE_COUNT).tolist():
        around = np.mean([count_of[int(numbers[code]) + years * 10_000] for years in (-3, -2, -1, 1, 2, 3)])
        people = int(np.bitwise_or.reduce(bits[dates.rows[dates.codes == code]])).bit_count()
        spikes[code] = counts[code] >= _SPIKE * (around + 1) and people >= _SPIKE_COUNT // 2
    return spikes
