"""Every value of one profile set against every value of another, and the rule that sums them up."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from policyfold.arrays import Flags, Floats, Ints, run_starts, spans
from policyfold.fields.profiles import FieldValues


@dataclass(frozen=True)
class ValuePairs:
    """The pairs of values that some pairs of profiles give in one facet."""

    pairs: Ints  # the profile pairs in which both sides have a value
    starts: Ints | None  # where each one's value pairs begin; None when each has just one
    owner: Ints  # each value pair's profile pair
    left: Ints  # codes
    right: Ints
    left_counts: Ints
    right_counts: Ints

    @classmethod
    def of(cls, left: FieldValues, left_rows: Ints, right: FieldValues, right_rows: Ints) -> Self:
        widths = right.lengths[right_rows]
        products = left.lengths[left_rows] * widths
        pairs = np.flatnonzero(products)
        starts, owner = None, pairs
        left_at, right_at = left.starts[left_rows[pairs]], right.starts[right_rows[pairs]]
        if len(pairs) and products.max() > 1:
            index, step = spans(products[pairs])
            starts, owner = np.flatnonzero(step == 0), pairs[index]
            left_step, right_step = np.divmod(step, widths[owner])
            left_at, right_at = left_at[index] + left_step, right_at[index] + right_step
        codes = left.codes[left_at], right.codes[right_at]
        return cls(pairs, starts, owner, *codes, left.counts[left_at], right.counts[right_at])

    def most_complete(self, incomplete: Flags) -> Self:
        """Without the incomplete values of a profile that has a whole one: Jane's "J" is no link to Jim."""
        if self.starts is None:
            return self
        gaps = incomplete[self.left].astype(np.int8) + incomplete[self.right]
        if not gaps.any():
            return self
        fewest = np.repeat(self.reduce(np.minimum, gaps), np.diff(self.starts, append=len(gaps)))
        kept = np.flatnonzero(gaps == fewest)
        columns = self.owner, self.left, self.right, self.left_counts, self.right_counts
        return type(self)(self.pairs, run_starts(self.owner[kept]), *(column[kept] for column in columns))

    def reduce(self, how: np.ufunc, values: NDArray[Any]) -> NDArray[Any]:
        """One figure for each of `pairs`."""
        return values if self.starts is None or not len(values) else how.reduceat(values, self.starts)

    def best_and_mean(self, values: Floats, *, changes: bool) -> Floats:
        """The best agreement for what changes in a life; otherwise half the best and half the mean."""
        best = self.reduce(np.maximum, values)
        return best if changes or self.starts is None else (best + self.mean(values)) / 2

    def mean(self, values: Floats) -> Floats:
        """Over all pairs of records."""
        records = self.left_counts * self.right_counts
        return np.asarray(self.reduce(np.add, values * records) / self.reduce(np.add, records))
