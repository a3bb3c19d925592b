"""Compares profiles that hold several values in a field, by pairing each value with each of the other's."""

from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from policyfold.arrays import Flags, Floats, Ints, run_starts, spans
from policyfold.fields.profiles import FieldValues
from policyfold.fields.vocabulary import Vocabulary

MISSING = -1  # the null level: one side has no value


@dataclass(frozen=True)
class ValuePairs:
    """All the pairs of values that a batch of profile pairs gives in one field."""

    pairs: Ints  # the profile pairs in which both sides have a value
    starts: Ints | None  # where the value pairs of each of those begin; None when each has just one
    # The rest have an entry for each value pair.
    owner: Ints  # its profile pair
    left: Ints  # the codes of its values
    right: Ints
    left_counts: Ints  # how many records hold them
    right_counts: Ints
    left_shares: Floats  # of the records that have a value
    right_shares: Floats

    @classmethod
    def of(cls, left: FieldValues, left_rows: Ints, right: FieldValues, right_rows: Ints) -> Self:
        """Take the cross product of the values of each left row and its right row."""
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
        return cls(
            pairs,
            starts,
            owner,
            *codes,
            left.counts[left_at],
            right.counts[right_at],
            left.shares[left_at],
            right.shares[right_at],
        )

    def most_complete(self, incomplete: Flags) -> Self:
        """Drop a profile's incomplete values if it has a whole one, so that Jane's "J" does not match Jim."""
        if self.starts is None:
            return self
        gaps = incomplete[self.left].astype(np.int8) + incomplete[self.right]
        if not gaps.any():
            return self
        fewest = np.repeat(self.reduce(np.minimum, gaps), np.diff(self.starts, append=len(gaps)))
        kept = np.flatnonzero(gaps == fewest)
        entries = {field.name: getattr(self, field.name)[kept] for field in fields(self)[2:]}
        return type(self)(self.pairs, run_starts(self.owner[kept]), **entries)

    def reduce(self, how: np.ufunc, values: NDArray[Any]) -> NDArray[Any]:
        """Reduce a number for each value pair to one for each of `pairs`."""
        return values if self.starts is None or not len(values) else how.reduceat(values, self.starts)

    def best_and_mean(self, values: Floats, *, can_change: bool) -> Floats:
        """Reduce to the best for a field that can change, and else to the average of best and mean."""
        best = self.reduce(np.maximum, values)
        return best if can_change or self.starts is None else (best + self.mean(values)) / 2

    def expected_weight(self, weights: Floats) -> Floats:
        """Reduce match weights to the mean Bayes factor, since the best of many values nearly always agrees.

        One agreement may count by the lesser of its two shares instead, so that two halves of a client who
        has moved are no less alike for it.
        """
        factors, shares = np.exp2(weights), np.minimum(self.left_shares, self.right_shares)
        return np.asarray(np.log2(np.maximum(self.mean(factors), self.reduce(np.maximum, factors * shares))))

    def mean(self, values: Floats) -> Floats:
        """Reduce to the mean over all pairs of records."""
        records = self.left_counts * self.right_counts
        return np.asarray(self.reduce(np.add, values * records) / self.reduce(np.add, records))


@dataclass
class FieldLevels:
    """How one field compared in a batch of profile pairs. A level is an index into `Comparison.levels`."""

    values: Vocabulary
    value_pairs: ValuePairs
    levels: Ints  # of each value pair
    best: Ints  # the best level of each profile pair, or MISSING
    context: Ints  # of each profile pair, as an index into CONTEXTS
