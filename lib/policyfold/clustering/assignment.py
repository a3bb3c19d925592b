"""The state of refinement: which group each distinct record is in, and which groups are worth comparing."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_matrix

from policyfold.arrays import Flags, Floats, Ints, Pairs, component_labels, first_with_label, integers, lookup
from policyfold.fields.profiles import Profiles
from policyfold.scoring.scorer import Scorer

_NO_PAIRS = np.zeros(0, np.int64), np.zeros(0, np.int64)


@dataclass(frozen=True)
class ScoredPairs:
    """Pairs of groups with their scores, sorted, and with `left` < `right`."""

    left: Ints
    right: Ints
    scores: Floats

    def where(self, keep: Flags) -> "ScoredPairs":
        return ScoredPairs(self.left[keep], self.right[keep], self.scores[keep])

    def packed(self) -> Ints:
        """Return each pair as one number, which sorts as the pairs do."""
        return self.left << 32 | self.right

    def both_ways(self) -> tuple[Ints, Ints, Floats]:
        """Return every pair twice, once from each side: the group, the other group and the score."""
        return np.append(self.left, self.right), np.append(self.right, self.left), np.tile(self.scores, 2)


class Assignment:
    """An assignment of distinct records to groups, which starts as the block pass left it.

    Records are row numbers of `profiles`, and a group is known by its first record. `leader` gives each
    record's leader, and `edges` are pairs of leaders. Two groups are candidates for each other when they
    hold records of one leader, or of two leaders with an edge between them.
    """

    def __init__(self, profiles: Profiles, leader: Ints, scorer: Scorer, edges: Pairs = _NO_PAIRS) -> None:
        self.profiles, self.leader, self.scorer, self.size = profiles, leader, scorer, len(leader)
        self.group = first_with_label(leader)
        loops = np.arange(self.size)
        self._adjacency = self._matrix(np.concatenate([*edges, loops]), np.concatenate([*edges[::-1], loops]))
        self._cached = ScoredPairs(*_NO_PAIRS, np.zeros(0))

    def _matrix(self, rows: Ints, columns: Ints) -> csr_matrix:
        return csr_matrix((np.ones(len(rows), bool), (rows, columns)), shape=(self.size, self.size))

    def regroup(self, labels: Ints) -> None:
        """Put records with equal labels into one group, and forget the scores of the groups that change."""
        before, self.group = self.group, first_with_label(labels)
        moved, changed = before != self.group, np.zeros(self.size, bool)
        changed[before[moved]] = changed[self.group[moved]] = True
        self._cached = self._cached.where(~changed[self._cached.left] & ~changed[self._cached.right])

    def labels_if_merged(self, left: Ints, right: Ints) -> Ints:
        """Return the labels that the records would have if the groups of these pairs were merged."""
        if not len(left):
            return self.group
        return component_labels(self.group[left], self.group[right], self.size)[self.group]

    def split_off(self, records: Flags) -> None:
        """Make each flagged record a group by itself."""
        self.regroup(np.where(records, np.arange(self.size) + self.size, self.group))

    def profiles_of(self, groups: Ints) -> tuple[Profiles, Ints]:
        """Return the profiles of the distinct `groups`, and the row there of each one asked for."""
        distinct, rows = np.unique(groups, return_inverse=True)
        row_of = np.full(self.size, -1)
        row_of[distinct] = np.arange(len(distinct))
        members = np.flatnonzero(row_of[self.group] >= 0)
        return self.profiles.merge(members, row_of[self.group[members]], len(distinct)), rows

    def candidates(self, labels: Ints, records: Ints) -> Pairs:
        """Pair each label with every group that is a candidate for one of the `records` with that label."""
        near_leaders = self._matrix(labels, self.leader[records]) @ self._adjacency
        found = near_leaders @ self._matrix(self.leader, self.group)
        found.sort_indices()
        pairs = found.tocoo()
        return integers(pairs.row), integers(pairs.col)

    def scored_candidates(self, records: Ints) -> ScoredPairs:
        """Score all candidate pairs among the groups of `records`, which must make up whole components."""
        left, right = self.candidates(self.group[records], records)
        pairs, cached = ScoredPairs(left, right, np.zeros(len(left))).where(left < right), self._cached
        at, is_cached = lookup(cached.packed(), pairs.packed())
        pairs.scores[is_cached] = cached.scores[at[is_cached]]
        new = pairs.where(~is_cached)
        profiles, rows = self.profiles_of(np.append(new.left, new.right))
        pairs.scores[~is_cached] = scores = self.scorer.score_within(profiles, *np.split(rows, 2))
        order = np.argsort(np.append(cached.packed(), new.packed()))
        left, right = np.append(cached.left, new.left)[order], np.append(cached.right, new.right)[order]
        self._cached = ScoredPairs(left, right, np.append(cached.scores, scores)[order])
        return pairs

    def membership_scores(self, records: Ints) -> Floats:
        """Score each record against the rest of its group."""
        groups, rows = self.profiles_of(self.group[records])
        own, each = self.profiles.take(records), np.arange(len(records))
        return self.scorer.score(own, each, groups.take(rows).without(own), each)

    def is_grouped(self) -> Flags:
        """Flag the records whose group holds another distinct record."""
        return np.asarray(np.bincount(self.group, minlength=self.size)[self.group] > 1)
