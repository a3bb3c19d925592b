"""The weighted scorer: Σ weight × similarity over the fields that both sides have."""

import numpy as np

from policyfold.arrays import Flags, Floats, Ints
from policyfold.fields.kinds.free_text import text_similarity
from policyfold.fields.layout import Layout
from policyfold.fields.profiles import Profiles
from policyfold.fields.similarity import SIMILARITIES
from policyfold.fields.vocabulary import Vocabulary
from policyfold.scoring.scorer import NEVER, Breakdown, Scorer, field_score
from policyfold.scoring.value_pairs import ValuePairs

_PLAUSIBLE_SHORTFALL = 0.1


def adjusted_weights(weights: Floats, shared: Flags) -> Floats:
    """Weights rescaled to add up to 1 over the shared fields, which run along the last axis."""
    kept = weights * shared
    return np.asarray(kept / np.maximum(kept.sum(axis=-1, keepdims=True), np.finfo(float).tiny))


def weighted_similarity(weights: Floats, similarities: Floats) -> Floats:
    """A similarity is NaN where either side lacks the field."""
    shares = adjusted_weights(weights, ~np.isnan(similarities)) * np.nan_to_num(similarities)
    # Rounded, so that a pair exactly on the threshold is not lost to floating point.
    return np.asarray(np.round(shares.sum(axis=-1), 12))


class WeightedScorer(Scorer):
    def __init__(self, layout: Layout, threshold: float, min_shared_fields: int) -> None:
        self._slots = layout.fields
        self._fields = list(layout.columns.fields.values())
        self._weights = np.array([field.weight or 1.0 for field in self._fields])
        self._identifying = np.array([slot.comparison.identifying for slot in self._slots])
        self._min_shared = layout.fields_needed(min_shared_fields)
        self.threshold = self.sure = threshold
        self.plausible = threshold - _PLAUSIBLE_SHORTFALL
        self.margin = 1e-9

    def _similarity(self, slot: int, values: Vocabulary, left: Ints, right: Ints) -> Floats:
        field = self._fields[slot]
        if field.similarity is None and field.weight is None and self._slots[slot].comparison.is_text:
            return text_similarity(values, left, right)
        return SIMILARITIES[field.similarity or "ratio"](values.texts[left], values.texts[right])

    def _similarities(self, left: Profiles, left_rows: Ints, right: Profiles, right_rows: Ints) -> Floats:
        found = np.full((len(left_rows), len(self._slots)), np.nan)
        for at, slot in enumerate(self._slots):
            met = ValuePairs.of(left.fields[at], left_rows, right.fields[at], right_rows)
            similarity, unequal = np.ones(len(met.left)), np.flatnonzero(met.left != met.right)
            similarity[unequal] = self._similarity(
                at, left.fields[at].values, met.left[unequal], met.right[unequal]
            )
            found[met.pairs, at] = met.best_and_mean(similarity, changes=slot.comparison.changes)
        return found

    def _score(self, left: Profiles, left_rows: Ints, right: Profiles, right_rows: Ints) -> Floats:
        similarities = self._similarities(left, left_rows, right, right_rows)
        shared = (~np.isnan(similarities) & self._identifying).sum(axis=1)
        return np.where(shared >= self._min_shared, weighted_similarity(self._weights, similarities), NEVER)

    def breakdown(self, profiles: Profiles, left_row: int, right_row: int) -> Breakdown:
        pair = profiles, np.array([left_row]), profiles, np.array([right_row])
        similarities = self._similarities(*pair)[0]
        weights = adjusted_weights(self._weights, ~np.isnan(similarities))
        grades = ["missing" if np.isnan(found) else f"{found:.0%} alike" for found in similarities]
        parts = (weights * np.nan_to_num(similarities)).tolist()
        shares = [
            field_score(profiles, at, (left_row, right_row), grades[at], parts[at])
            for at in range(len(parts))
        ]
        return Breakdown(shares, float(self._score(*pair)[0]))

    def stored(self, scores: Floats) -> Floats:
        return np.clip(scores, 0, 1)

    def chance(self, scores: Floats) -> Floats:
        return np.clip(0.5 + (scores - self.threshold) / (2 * _PLAUSIBLE_SHORTFALL), 0, 1)
