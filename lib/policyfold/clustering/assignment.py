"""The state of settling: which group each unit is in, and which groups are worth comparing."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_matrix

from policyfold.arrays import Flags, Floats, Ints, components, first_with_label, integers, lookup
from policyfold.fields.profiles import Profiles
from policyfold.scoring.scorer import Scorer

Pairs = tuple[Ints, Ints]
_NO_PAIRS = np.zeros(0, np.int64), np.zeros(0, np.int64)


@dataclass(frozen=True)
class ScoredPairs:
    """Pairs of groups, `left` < `right`, in order."""

    left: Ints
    right: Ints
    scores: Floats

    def where(self, keep: Flags) -> "ScoredPairs":
        return ScoredPairs(self.left[keep], self.right[keep], self.scores[keep])

    def both_ways(self) -> tuple[Ints, Ints, Floats]:
        return np.append(self.left, self.right), np.append(self.right, self.left), np.tile(self.scores, 2)


class Assignment:
    """A group is known by its first unit. A unit's *origin* is its centroid after the block pass, and
    two groups are candidates when they hold units of one origin or of two linked ones."""

    def __init__(self, profiles: Profiles, origin: Ints, scorer: Scorer, links: Pairs = _NO_PAIRS) -> None:
        self.profiles, self.origin, self.scorer, self.size = profiles, origin, scorer, len(origin)
        self.group = first_with_label(origin)
        everyone = np.arange(self.size)
        self._linked = self._matrix(
            np.concatenate([*links, everyone]), np.concatenate([*links[::-1], everyone])
        )
        self._known = ScoredPairs(everyone[:0], everyone[:0], np.zeros(0))

    def _matrix(self, rows: Ints, columns: Ints) -> csr_matrix:
        return csr_matrix((np.ones(len(rows), bool), (rows, columns)), shape=(self.size, self.size))

    def regroup(self, labels: Ints) -> None:
        before, self.group = self.group, first_with_label(labels)
        moved, changed = before != self.group, np.zeros(self.size, bool)
        changed[before[moved]] = changed[self.group[moved]] = True
        self._known = self._known.where(~changed[self._known.left] & ~changed[self._known.right])

    def joined(self, left: Ints, right: Ints) -> Ints:
        """Each unit's label, were the groups of those pairs of units merged."""
        if not len(left):
            return self.group
        return components(self.group[left], self.group[right], self.size)[self.group]

    def set_apart(self, units: Flags) -> None:
        self.regroup(np.where(units, np.arange(self.size) + self.size, self.group))

    def profiles_of(self, groups: Ints) -> tuple[Profiles, Ints]:
        """The profiles of some groups, and the row there of each one asked for."""
        distinct, rows = np.unique(groups, return_inverse=True)
        row_of = np.full(self.size, -1)
        row_of[distinct] = np.arange(len(distinct))
        members = np.flatnonzero(row_of[self.group] >= 0)
        return self.profiles.merge(members, row_of[self.group[members]], len(distinct)), rows

    def candidates(self, owners: Ints, units: Ints) -> Pairs:
        """For units in whole neighbourhoods, the groups that are candidates for each of their owners."""
        reach = self._matrix(owners, self.origin[units]) @ self._linked
        found = reach @ self._matrix(self.origin, self.group)
        found.sort_indices()
        pairs = found.tocoo()
        return integers(pairs.row), integers(pairs.col)

    def scored_candidates(self, units: Ints) -> ScoredPairs:
        """All candidate pairs among the groups of `units`. Scores are kept until a group changes."""
        left, right = self.candidates(self.group[units], units)
        left, right = left[left < right], right[left < right]
        known = self._known
        at, found = lookup(known.left << 32 | known.right, left << 32 | right)
        scores, new = np.zeros(len(left)), np.flatnonzero(~found)
        scores[found] = known.scores[at[found]]
        profiles, rows = self.profiles_of(np.append(left[new], right[new]))
        scores[new] = self.scorer.score_within(profiles, rows[: len(new)], rows[len(new) :])
        both = np.append(known.left, left[new]), np.append(known.right, right[new])
        order = np.argsort(both[0] << 32 | both[1])
        self._known = ScoredPairs(both[0][order], both[1][order], np.append(known.scores, scores[new])[order])
        return ScoredPairs(left, right, scores)

    def membership_scores(self, units: Ints) -> Floats:
        """Each unit's score against the rest of its group."""
        groups, rows = self.profiles_of(self.group[units])
        own, places = self.profiles.take(units), np.arange(len(units))
        return self.scorer.score(own, places, groups.take(rows).without(own), places)

    def in_company(self) -> Flags:
        return np.asarray(np.bincount(self.group, minlength=self.size)[self.group] > 1)
