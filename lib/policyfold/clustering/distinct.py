"""Collapses identical cleaned records, so that each is clustered once however many copies it has.

Distinct records are sorted with the most complete first, and then by content hash. Clustering breaks
every tie by that order, so neither row order nor record ids change the groups.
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
    label_sizes,
    mix,
    rank_within,
    ranks,
    renumber,
)
from policyfold.fields.profiles import Profiles
from policyfold.scoring.scorer import Scorer


def id_ranks(record_ids: Strings) -> Ints:
    """Return each id's rank in byte order, which is Spark's order too."""
    return ranks(integers(pc.sort_indices(record_ids)))


def content_hashes(ids: Strings, cleaned: Strings, records: Profiles, scorer: Scorer, by_id: Flags) -> Ints:
    """Return a hash for each record. Records with the same hash are treated as copies of one.

    Identical records get different hashes if they hold too little to match each other, such as a bare
    "James". A record flagged in `by_id` is hashed by its id, so that an override can part it from a copy.
    """
    hashes = np.where(by_id, hash_strings(ids), hash_strings(cleaned))
    repeated = np.flatnonzero(label_sizes(hashes) > 1)
    _, first, which = np.unique(hashes[repeated], return_index=True, return_inverse=True)
    too_sparse = scorer.score_within(records, repeated[first], repeated[first]) < scorer.threshold
    alone = repeated[too_sparse[which]]
    hashes[alone] = mix(hashes[alone] + 1 + rank_within(hashes[alone], id_ranks(ids.take(alone))))
    return hashes


@dataclass(frozen=True)
class DistinctRecords:
    """The distinct records of a table. All but `of_row` have an entry for each distinct record."""

    of_row: Ints  # for each row of the table, its distinct record
    row: Ints  # the row of the copy with the smallest id
    content_hash: Ints
    copies: Ints
    profiles: Profiles

    def __len__(self) -> int:
        return len(self.row)

    @classmethod
    def of(cls, content_hash: Ints, id_rank: Ints, records: Profiles) -> Self:
        """Collapse and sort the rows of a table, given each one's content hash, id rank and profile."""
        number = renumber(content_hash)
        row = first_of_each(number, id_rank)
        order = np.lexsort((content_hash[row], -records.completeness()[row]))
        row, copies = row[order], np.bincount(number)[order]
        return cls(ranks(order)[number], row, content_hash[row], copies, records.take(row, copies))
