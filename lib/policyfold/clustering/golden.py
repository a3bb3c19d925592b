"""The golden record: for each input column, the best raw value among a group's records."""

import numpy as np
import pyarrow.compute as pc

from policyfold.arrays import Ints, Strings, hash_strings, integers, label_sizes, mix, run_lengths, run_starts
from policyfold.config.columns import FIELD_SEPARATOR
from policyfold.fields import text
from policyfold.fields.kinds import KINDS
from policyfold.fields.layout import Layout, split_fields
from policyfold.fields.profiles import Profiles

_FILLER, _WHOLE = 1, 3  # a value's quality; a blank has 0, and a partial value 2
_VOTE_BITS, _PARTS_BITS, _ORDER_BITS = 12, 3, 22


def golden_records(raw: Strings, records: Profiles, group: Ints, layout: Layout) -> Strings:
    """Return a golden record for each group, packed like `raw`.

    The best quality wins, then the newest value, then the commonest, then the earliest row. An address
    is taken whole from one record. Rows must be sorted by `group`.
    """
    values, starts, recency = split_fields(raw), run_starts(group), layout.columns.recency
    position = np.arange(len(group)) - np.repeat(starts, run_lengths(group))
    newness = integers(pc.rank(values[-1], tiebreaker="dense")) if recency else np.zeros_like(group)
    last = (1 << _ORDER_BITS) - 1

    def winners(quality: Ints, value_hash: Ints, parts: Ints | int = 0) -> Ints:
        votes = np.minimum(label_sizes(mix(value_hash) + group), (1 << _VOTE_BITS) - 1)
        # All the tests are packed into one number, the first in the highest bits, so that no sort is needed.
        merit = (quality << _ORDER_BITS | np.minimum(newness, last)) << _VOTE_BITS | votes
        merit = (merit << _PARTS_BITS | parts) << _ORDER_BITS | last - np.minimum(position, last)
        return np.asarray(starts + last - (np.maximum.reduceat(merit, starts) & last))

    columns, kinds = list(layout.columns.fields), [KINDS[one.kind] for one in layout.columns.fields.values()]
    rated = [_rate(column, values[at], records, layout) for at, column in enumerate(columns)]
    address = [at for at, kind in enumerate(kinds) if kind.comparisons[0].evidence_group]
    chosen = {at: winners(*rated[at]) for at in range(len(columns)) if at not in address}
    if address:
        # The finest part decides, and a tie goes to the record with the most parts.
        finest = min(address, key=lambda at: layout.main_field(columns[at]))
        parts = np.minimum(np.sum([rated[at][0] > _FILLER for at in address], axis=0), (1 << _PARTS_BITS) - 1)
        chosen |= dict.fromkeys(address, winners(*rated[finest], parts))
    if recency:
        chosen[len(columns)] = winners(np.zeros_like(group), group)
    best = [values[at].take(chosen[at]) for at in sorted(chosen)]
    return pc.binary_join_element_wise(*best, FIELD_SEPARATOR)


def _rate(column: str, raw: Strings, records: Profiles, layout: Layout) -> tuple[Ints, Ints]:
    """Return the quality of each record's value in a column, and a hash that its spellings share."""
    at = layout.main_field(column)
    field, cleaned = layout.fields[at], records.fields[at]
    quality = np.maximum(cleaned.first(_WHOLE - field.comparison.incomplete(cleaned.values)), _FILLER)
    quality = quality * (integers(pc.binary_length(raw)) > 0)
    if len(field.columns) == 1:
        return quality, cleaned.first(cleaned.values.hashes)
    # The field's value may have come from another column, so this column's own text is looked at.
    folded = text.fold(raw)
    return np.where(text.is_placeholder(folded), np.minimum(quality, _FILLER), quality), hash_strings(folded)
