"""The interface that clustering needs from a scorer."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from policyfold.arrays import Floats, Ints
from policyfold.fields.profiles import Profiles

UNSCORED = -1000.0  # the score of a pair that shares fewer fields than `min_shared_fields`
_BATCH = 25_000  # pairs at a time: enough to hide numpy's overhead, few enough to stay in the cache


@dataclass(frozen=True)
class Breakdown:
    """One pair's score, with the comparison level and the weight of each field, in the layout's order."""

    levels: list[str]
    weights: list[float]
    score: float
    # Under the learned scorer: the likeliest alternative hypothesis, or None if that is two strangers.
    alternative: str | None = None
    explained: tuple[str, ...] = ()  # the evidence groups whose agreement it accounts for
    is_decisive: bool = False  # whether the pair would reach the threshold against strangers alone


class Scorer(ABC):
    """Scores pairs of profiles.

    Scores and the four limits are on the scorer's scale: log2 odds if learned, and similarity if
    weighted.
    """

    edge_threshold: float  # from here, the global pass keeps a pair for refinement to look at
    threshold: float  # from here, refinement merges two groups
    leader_threshold: float  # from here, the block pass adds a record to a group without seeing all others
    margin: float  # the lead that the best group needs over a competing one

    def score(self, left: Profiles, left_rows: Ints, right: Profiles, right_rows: Ints) -> Floats:
        """Score each of `left_rows` against the row in the same position of `right_rows`."""
        scores = np.empty(len(left_rows))
        for start in range(0, len(scores), _BATCH):
            batch = slice(start, start + _BATCH)
            scores[batch] = self._score(left, left_rows[batch], right, right_rows[batch])
        return scores

    def score_within(self, profiles: Profiles, left_rows: Ints, right_rows: Ints) -> Floats:
        """Score pairs of rows of one batch."""
        return self.score(profiles, left_rows, profiles, right_rows)

    @abstractmethod
    def _score(self, left: Profiles, left_rows: Ints, right: Profiles, right_rows: Ints) -> Floats: ...

    @abstractmethod
    def breakdown(self, profiles: Profiles, left_row: int, right_row: int) -> Breakdown:
        """Score one pair, and say what each field contributed."""

    @abstractmethod
    def normalize(self, scores: Floats) -> Floats:
        """Convert scores to the scale that users see, from 0 to 1."""

    def normalize_one(self, score: float) -> float:
        """Convert one score or threshold, rounded as in the tables."""
        return round(float(self.normalize(np.array([score]))[0]), 6)

    def match_probability(self, scores: Floats) -> Floats:
        """Estimate how likely each pair is to be one client."""
        return self.normalize(scores)
