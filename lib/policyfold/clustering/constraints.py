"""Stewards' decisions, as the clustering takes them."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from policyfold.arrays import Flags, Ints, Strings, flags, hash_strings, integers

IdPairs = tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class Overrides:
    """Pairs of record ids that exist and do not contradict each other."""

    same: IdPairs = ()
    different: IdPairs = ()

    def names(self, record_ids: Strings) -> Flags:
        named = pa.array([one for pair in self.same + self.different for one in pair], pa.string())
        return flags(pc.is_in(record_ids, value_set=named))

    def must_link_hashes(self) -> tuple[Ints, Ints]:
        """A record that an override names stays alone in the block pass, and its id gives its node."""
        left, right = _sides(self.same)
        return hash_strings(left), hash_strings(right)


def rows_of(pairs: IdPairs, record_ids: Strings) -> tuple[Ints, Ints]:
    """Those pairs of which both records are among `record_ids`, as row numbers."""
    if not pairs:
        return np.zeros(0, np.int64), np.zeros(0, np.int64)
    left, right = (integers(pc.index_in(side, value_set=record_ids).fill_null(-1)) for side in _sides(pairs))
    both = (left >= 0) & (right >= 0)
    return left[both], right[both]


def _sides(pairs: IdPairs) -> list[Strings]:
    return [pa.array([pair[side] for pair in pairs], pa.string()) for side in (0, 1)]
