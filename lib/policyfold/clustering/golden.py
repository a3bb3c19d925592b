"""The golden record: for each column, the best attested value in the group, as it was typed."""

import numpy as np
import pyarrow.compute as pc

from policyfold.arrays import (
    Ints,
    Strings,
    hash_strings,
    integers,
    mix,
    renumber,
    run_lengths,
    run_starts,
)
from policyfold.config.columns import FIELD_SEPARATOR
from policyfold.fields import text
from policyfold.fields.kinds import KINDS
from policyfold.fields.layout import Layout, split_fields
from policyfold.fields.profiles import Profiles

_VOTE_BITS, _FULLNESS_BITS, _ORDER_BITS = 12, 3, 22


def golden_records(typed: Strings, records: Profiles, group: Ints, layout: Layout) -> Strings:
    """One for each group, packed like `typed`. Rows are in order of group, the one to prefer in a tie first.

    A real value beats a filler, a whole one an initial, a newer one an older, and then most records win.
    """
    values, starts = split_fields(typed), run_starts(group)
    position = np.arange(len(group)) - np.repeat(starts, run_lengths(group))
    last = (1 << _ORDER_BITS) - 1
    newness = (
        integers(pc.rank(values[-1], tiebreaker="dense")) if layout.columns.recency else np.zeros_like(group)
    )

    def winners(quality: Ints, vote: Ints, fullness: Ints | int = 0) -> Ints:
        ballot = renumber(mix(vote) + group)
        votes = np.minimum(np.bincount(ballot)[ballot], (1 << _VOTE_BITS) - 1)
        # All the tests in one number, the first in the highest bits, so that no sort is needed.
        merit = (quality << _ORDER_BITS | np.minimum(newness, last)) << _VOTE_BITS | votes
        merit = (merit << _FULLNESS_BITS | fullness) << _ORDER_BITS | last - np.minimum(position, last)
        return np.asarray(starts + last - (np.maximum.reduceat(merit, starts) & last))

    columns = list(layout.columns.fields)
    judged = [_judge(column, values[at], records, layout) for at, column in enumerate(columns)]
    address = [
        at
        for at, field in enumerate(layout.columns.fields.values())
        if KINDS[field.kind].comparisons[0].evidence_group
    ]
    chosen = {at: winners(*judged[at]) for at in range(len(columns)) if at not in address}
    if address:
        chosen |= dict.fromkeys(address, winners(*_whole_address(address, judged, columns, layout)))
    if layout.columns.recency:
        chosen[len(columns)] = winners(np.zeros_like(group), group)
    return pc.binary_join_element_wise(
        *(values[at].take(chosen[at]) for at in sorted(chosen)), FIELD_SEPARATOR
    )


def _judge(column: str, typed: Strings, records: Profiles, layout: Layout) -> tuple[Ints, Ints]:
    """Each record's value: 0 blank, 1 a filler, 2 partial, 3 whole; and a hash that its spellings share."""
    slot = layout.main_field(column)
    cells, comparison = records.fields[slot], layout.fields[slot].comparison
    quality = np.maximum(cells.first(3 - comparison.incomplete(cells.values)), 1) * (
        integers(pc.binary_length(typed)) > 0
    )
    if len(layout.fields[slot].columns) == 1:
        return quality, cells.first(cells.values.hashes)
    # The slot may have been filled from another column.
    folded = text.fold(typed)
    placeholder = text.is_placeholder(folded)
    return np.where(placeholder, np.minimum(quality, 1), quality), hash_strings(folded)


def _whole_address(
    parts: list[int], judged: list[tuple[Ints, Ints]], columns: list[str], layout: Layout
) -> tuple[Ints, Ints, Ints]:
    """The finest part decides. Among records equal in that, the one with the most parts is preferred."""
    finest = min(parts, key=lambda at: layout.main_field(columns[at]))
    quality, vote = judged[finest]
    filled = np.sum([judged[at][0] > 1 for at in parts], axis=0)
    return quality, vote, np.minimum(filled, (1 << _FULLNESS_BITS) - 1)
