"""A steward's overrides, which clustering applies as must-link and cannot-link constraints."""

from collections import defaultdict, deque
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.cluster.hierarchy import DisjointSet

from policyfold.arrays import Flags, Pairs, Strings, flags, integers
from policyfold.config.errors import RefusedError

DECISIONS = ("same", "different")


class Override(NamedTuple):
    """A steward's decision about two records. The smaller id comes first, so that a pair has one spelling."""

    record_id: str
    other_record_id: str
    decision: str

    @property
    def pair(self) -> tuple[str, str]:
        return self.record_id, self.other_record_id


Overrides = Collection[Override]


@dataclass(frozen=True)
class Constraints:
    """Overrides as pairs of row numbers."""

    must_link: Pairs
    cannot_link: Pairs

    @classmethod
    def of(cls, overrides: Overrides, record_ids: Strings) -> "Constraints":
        """Find the overrides whose two records are both among `record_ids`."""
        return cls(*(_rows_of(id_columns(overrides, decision), record_ids) for decision in DECISIONS))

    def map(self, renumber: Callable[[Pairs], Pairs]) -> "Constraints":
        """Apply a function to both sets of pairs."""
        return Constraints(renumber(self.must_link), renumber(self.cannot_link))


def named_records(overrides: Overrides) -> set[str]:
    """Return the ids of all the records that the overrides name."""
    return {record_id for override in overrides for record_id in override.pair}


def is_named(record_ids: Strings, overrides: Overrides) -> Flags:
    """Flag the records that an override names."""
    return flags(pc.is_in(record_ids, value_set=pa.array(named_records(overrides), pa.string())))


def id_columns(overrides: Overrides, decision: str) -> list[Strings]:
    """Return the pairs of the overrides with that decision, as two arrays of record ids."""
    pairs = _pairs(overrides, decision)
    return [pa.array([pair[side] for pair in pairs], pa.string()) for side in (0, 1)]


def refuse_contradictions(overrides: Overrides) -> None:
    """Raise RefusedError if a chain of `same` joins two records that are to be `different`."""
    same, joined = _pairs(overrides, "same"), DisjointSet(named_records(overrides))
    for one, other in same:
        joined.merge(one, other)
    for one, other in _pairs(overrides, "different"):
        if joined.connected(one, other):
            raise RefusedError(
                f"The overrides contradict each other: {one} and {other} are to be different, but also "
                f"the same ({' = '.join(_shortest_path(same, one, other))}). "
                "Remove one with `policyfold override OUT clear ID ID`."
            )


def _pairs(overrides: Overrides, decision: str) -> list[tuple[str, str]]:
    return sorted(override.pair for override in overrides if override.decision == decision)


def _rows_of(sides: list[Strings], record_ids: Strings) -> Pairs:
    if not len(sides[0]):  # Spares hashing every record id.
        return np.zeros(0, np.int64), np.zeros(0, np.int64)
    left, right = (integers(pc.index_in(side, value_set=record_ids).fill_null(-1)) for side in sides)
    both = (left >= 0) & (right >= 0)
    return left[both], right[both]


def _shortest_path(edges: Collection[tuple[str, str]], start: str, end: str) -> list[str]:
    neighbours = defaultdict(list)
    for one, other in edges:
        neighbours[one].append(other)
        neighbours[other].append(one)
    towards_end, queue = {end: end}, deque([end])
    while start not in towards_end:
        record = queue.popleft()
        unseen = [found for found in neighbours[record] if found not in towards_end]
        towards_end.update(dict.fromkeys(unseen, record))
        queue.extend(unseen)
    path = [start]
    while path[-1] != end:
        path.append(towards_end[path[-1]])
    return path
