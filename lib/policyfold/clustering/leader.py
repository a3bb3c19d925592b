"""Leader clustering, across many blocks at once: step r deals the r-th card of every block."""

from dataclasses import dataclass

import numpy as np

from policyfold.arrays import Flags, Floats, Ints, first_of_each, run_lengths, spans
from policyfold.clustering.centroid import choose_centroids, totals_with_own_copies
from policyfold.fields.profiles import Profiles
from policyfold.scoring.scorer import Scorer


@dataclass(frozen=True)
class LeaderGroups:
    centroid: Ints  # of each row's group
    loose: Flags  # whether two of that group's members would not match each other


def leader_pass(profiles: Profiles, block: Ints, copies: Ints, scorer: Scorer) -> LeaderGroups:
    """Rows are in canonical order. A card joins the centroid of its block that it is surest of, unless
    another is as good; otherwise it leads a new group. Time grows with the square of a block's size."""
    table = _Table(profiles, block, copies, scorer)
    for step in range(1, int(table.place.max(initial=0)) + 1):
        table.deal(step)
    return LeaderGroups(table.centroid[table.group], table.weakest[table.group] < scorer.threshold)


class _Table:
    """A group is known by its first card."""

    def __init__(self, profiles: Profiles, block: Ints, copies: Ints, scorer: Scorer) -> None:
        self._profiles, self._copies, self._scorer = profiles, copies, scorer
        self._deck = np.argsort(block, kind="stable")
        self.place = spans(run_lengths(block[self._deck]))[1]
        self.group, self.centroid = np.arange(len(block)), np.arange(len(block))
        self.weakest = np.full(len(block), np.inf)
        self._totals = totals_with_own_copies(profiles, self.group, copies, scorer)

    def deal(self, step: int) -> None:
        at = np.flatnonzero(self.place == step)
        cards, earlier = self._deck[at], self._deck[at[:, None] - np.arange(step, 0, -1)]
        scores = np.full(earlier.shape, -np.inf)
        card, column = np.nonzero(self.group[earlier] == earlier)
        scores[card, column] = self._score(cards[card], self.centroid[earlier[card, column]])
        choice, rows = scores.argmax(axis=1), np.arange(len(cards))
        best = scores[rows, choice]
        scores[rows, choice] = -np.inf
        joins = (best >= self._scorer.sure) & (scores.max(axis=1) <= best - self._scorer.margin)
        self._join(cards[joins], earlier[rows, choice][joins], best[joins], earlier[joins])

    def _join(self, cards: Ints, groups: Ints, centroid_scores: Floats, earlier: Ints) -> None:
        card, column = np.nonzero(self.group[earlier] == groups[:, None])
        members, scores = earlier[card, column], centroid_scores[card]
        unscored = np.flatnonzero(members != self.centroid[groups[card]])
        scores[unscored] = self._score(cards[card[unscored]], members[unscored])
        self.group[cards] = groups
        self._totals[members] += scores * self._copies[cards[card]]
        self._totals[cards] += np.bincount(card, scores * self._copies[members], len(cards))
        self.weakest[groups] = np.minimum(self.weakest[groups], scores[first_of_each(card, scores)])
        everyone = np.concatenate([members, cards])
        chosen = choose_centroids(
            everyone, self.group[everyone], self._copies[everyone], self._totals[everyone]
        )
        self.centroid[self.group[chosen]] = chosen

    def _score(self, left: Ints, right: Ints) -> Floats:
        return self._scorer.score_within(self._profiles, left, right)
