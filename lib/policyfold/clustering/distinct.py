"""Units: identical cleaned records travel as one, if they hold enough evidence to match each other.

A unit is named by its *node*, a hash of its content. Units stand in canonical order: the most complete
first, ties by node. Every later tie is broken by that order, so row order and ids change no grouping.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow.compute as pc

from policyfold.arrays import (
    Flags,
    Ints,
    Strings,
    first_of_each,
    hash_strings,
    integers,
    mix,
    rank_within,
    renumber,
)
from policyfold.fields.profiles import Profiles
from policyfold.scoring.scorer import Scorer


def id_ranks(record_ids: Strings) -> Ints:
    """Each id's place in byte order, which is Spark's order too."""
    ranks = np.empty(len(record_ids), np.int64)
    ranks[integers(pc.sort_indices(record_ids))] = np.arange(len(record_ids))
    return ranks


def content_hashes(
    record_ids: Strings, cleaned: Strings, records: Profiles, scorer: Scorer, apart: Flags
) -> Ints:
    """Each record's node. Those marked `apart` travel alone, named by their ids."""
    node = np.where(apart, hash_strings(record_ids), hash_strings(cleaned))
    alike = renumber(node)
    repeated = np.flatnonzero(np.bincount(alike)[alike] > 1)
    _, first, which = np.unique(alike[repeated], return_index=True, return_inverse=True)
    too_sparse = scorer.score_within(records, repeated[first], repeated[first]) < scorer.threshold
    alone = repeated[too_sparse[which]]
    node[alone] = mix(node[alone] + 1 + rank_within(alike[alone], id_ranks(record_ids.take(alone))))
    return node


@dataclass(frozen=True)
class DistinctRecords:
    of_record: Ints
    record: Ints  # the copy with the smallest id
    node: Ints
    copies: Ints
    profiles: Profiles

    def __len__(self) -> int:
        return len(self.node)

    @classmethod
    def of(cls, node: Ints, id_rank: Ints, records: Profiles) -> Self:
        unit = renumber(node)
        record = first_of_each(unit, id_rank)
        order = np.lexsort((node[record], -records.completeness()[record]))
        place = np.empty_like(order)
        place[order] = np.arange(len(order))
        record, copies = record[order], np.bincount(unit)[order]
        return cls(place[unit], record, node[record], copies, records.take(record, copies))
