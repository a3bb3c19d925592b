"""What the clustering needs of a scorer."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from policyfold.arrays import Floats, Ints
from policyfold.fields.profiles import Profiles

NEVER = -1000.0  # the score of a pair with too little in common to be judged
_BATCH = 25_000  # pairs at a time: enough to hide numpy's overhead, few enough to stay in the cache


@dataclass(frozen=True)
class FieldScore:
    """One field's part in the score of one pair. Values are cleaned, and may be SSNs."""

    slot: int
    left: list[str]
    right: list[str]
    grade: str
    weight: float


@dataclass(frozen=True)
class Breakdown:
    """How one pair came by its score."""

    shares: list[FieldScore]
    score: float
    # The kind of relative, if any, that keeps apart two who would pass as one against a stranger.
    rival: str | None = None


class Scorer(ABC):
    """Scores are on the scorer's own scale, and so are these four marks."""

    plausible: float  # worth judging together
    threshold: float  # one client
    sure: float  # one client, even before the other candidates are known
    margin: float  # the lead that the best candidate needs over a rival

    def score(self, left: Profiles, left_rows: Ints, right: Profiles, right_rows: Ints) -> Floats:
        scores = np.empty(len(left_rows))
        for start in range(0, len(scores), _BATCH):
            batch = slice(start, start + _BATCH)
            scores[batch] = self._score(left, left_rows[batch], right, right_rows[batch])
        return scores

    def score_within(self, profiles: Profiles, left_rows: Ints, right_rows: Ints) -> Floats:
        return self.score(profiles, left_rows, profiles, right_rows)

    @abstractmethod
    def _score(self, left: Profiles, left_rows: Ints, right: Profiles, right_rows: Ints) -> Floats: ...

    @abstractmethod
    def breakdown(self, profiles: Profiles, left_row: int, right_row: int) -> Breakdown: ...

    @abstractmethod
    def stored(self, scores: Floats) -> Floats:
        """Scores as users see them, from 0 to 1."""

    def chance(self, scores: Floats) -> Floats:
        """About how likely each pair is to be one client."""
        return self.stored(scores)


def field_score(
    profiles: Profiles, slot: int, rows: tuple[int, int], grade: str, weight: float
) -> FieldScore:
    cells = profiles.fields[slot]
    left, right = (cells.values.texts[cells.codes[cells.rows == row]].tolist() for row in rows)
    return FieldScore(slot, left, right, grade, weight)
