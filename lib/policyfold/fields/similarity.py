"""String similarities from 0 to 1, on aligned arrays of pairs."""

from collections.abc import Callable
from typing import Any

import numpy as np
from rapidfuzz import fuzz, process
from rapidfuzz.distance import OSA, Indel, JaroWinkler, Levenshtein

from policyfold.arrays import Floats, Ints, Objects
from policyfold.fields.vocabulary import Vocabulary

Measure = Callable[[Objects, Objects], Floats]


def pairwise(left: Objects, right: Objects, scorer: Any, **options: Any) -> Floats:
    """Apply a rapidfuzz scorer to each pair of aligned strings."""
    if not len(left):
        return np.zeros(0)
    scores = process.cpdist(left.tolist(), right.tolist(), scorer=scorer, dtype=np.float64, **options)
    return np.asarray(scores, dtype=np.float64)


def pairwise_edits(left: Objects, right: Objects, most: int = 2) -> Floats:
    """Count the edits between each two strings, up to `most` + 1. Swapping two neighbours is one edit."""
    return pairwise(left, right, OSA.distance, score_cutoff=most)


def edits(values: Vocabulary, left: Ints, right: Ints, most: int = 2) -> Floats:
    """Apply `pairwise_edits` to pairs of codes."""
    return pairwise_edits(values.texts[left], values.texts[right], most)


def shared_words(left: Objects, right: Objects) -> Floats:
    """Score each pair by its common words. The score is 1 when one side has all the other's words."""
    return pairwise(left, right, fuzz.token_set_ratio) / 100


def _needleman_wunsch(left: Objects, right: Objects) -> Floats:
    """Score the best global alignment (match 1, mismatch -1, gap -1), rescaled to run from 0 to 1.

    Twice its score is the two lengths less an edit distance in which a gap costs 3 and a mismatch 4.
    """
    cost = pairwise(left, right, Levenshtein.distance, scorer_kwargs={"weights": (3, 3, 4)})
    lengths = np.array([[len(text) for text in side] for side in (left, right)]).reshape(2, -1)
    score = (lengths.sum(axis=0) - cost) / 2
    return np.asarray((1 + score / np.maximum(lengths.max(axis=0), 1)) / 2)


def _normalized(metric: Any) -> Measure:
    return lambda left, right: pairwise(left, right, metric.normalized_similarity)


SIMILARITIES: dict[str, Measure] = {
    "ratio": _normalized(Indel),
    "levenshtein": _normalized(Levenshtein),
    "osa": _normalized(OSA),
    "jaro_winkler": _normalized(JaroWinkler),
    "needleman_wunsch": _needleman_wunsch,
}
ratio = SIMILARITIES["ratio"]
