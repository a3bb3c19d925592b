"""The weighted scorer: Σ weight × similarity over the fields that both sides have."""

import numpy as np

from policyfold.arrays import Flags, Floats, Ints
from policyfold.fields.kinds.free_text import has_number_typo, text_similarity
from policyfold.fields.layout import Layout
from policyfold.fields.profiles import Profiles
from policyfold.fields.similarity import SIMILARITIES
from policyfold.fields.vocabulary import Vocabulary
from policyfold.scoring.levels import differ_in_type
from policyfold.scoring.parameters import TextNoise
from policyfold.scoring.scorer import UNSCORED, Breakdown, Scorer
from policyfold.scoring.value_pairs import ValuePairs

_UNCERTAIN_BAND = 0.1  # a pair this far from the threshold, on either side, is taken to be certain
_JUST_ENOUGH = 1e-4


def adjusted_weights(weights: Floats, shared: Flags) -> Floats:
    """Rescale the weights to add up to 1 over the shared fields, which run along the last axis."""
    kept = weights * shared
    return np.asarray(kept / np.maximum(kept.sum(axis=-1, keepdims=True), np.finfo(float).tiny))


def weighted_similarity(weights: Floats, similarities: Floats) -> Floats:
    """Return the weighted mean of the similarities, leaving out the NaNs that stand for missing values."""
    shares = adjusted_weights(weights, ~np.isnan(similarities)) * np.nan_to_num(similarities)
    # Rounded, so that a pair exactly on the threshold is not lost to floating point.
    return np.asarray(np.round(shares.sum(axis=-1), 12))


class WeightedScorer(Scorer):
    """Scores from 0 to 1 with the weights in the configuration. It also serves a lone column."""

    def __init__(self, layout: Layout, threshold: float, min_shared_fields: int, noise: TextNoise) -> None:
        self._layout, self._settings = layout, list(layout.columns.values())
        self._comparisons = [field.comparison for field in layout.fields if field.columns]
        self._weights = np.array([column.weight or 1.0 for column in self._settings])
        self._identifying = np.array([comparison.identifying for comparison in self._comparisons])
        self._min_shared = layout.fields_needed(min_shared_fields)
        self._noise, self.threshold = noise, threshold
        self.leader_threshold = threshold + 2 * _JUST_ENOUGH * noise.number_typos
        self.edge_threshold = threshold - _UNCERTAIN_BAND
        self.margin = 1e-9

    def _similarity(self, at: int, values: Vocabulary, left: Ints, right: Ints) -> Floats:
        settings = self._settings[at]
        if settings.similarity is None and settings.weight is None and self._comparisons[at].is_text:
            return text_similarity(values, left, right, shuffles=self._noise.shuffles)
        return SIMILARITIES[settings.similarity or "ratio"](values.texts[left], values.texts[right])

    def _similarities(self, left: Profiles, left_rows: Ints, right: Profiles, right_rows: Ints) -> Floats:
        found = np.full((len(left_rows), len(self._comparisons)), np.nan)
        for at, comparison in enumerate(self._comparisons):
            pairs = ValuePairs.of(left.fields[at], left_rows, right.fields[at], right_rows)
            values = left.fields[at].values
            similarity, unequal = np.ones(len(pairs.left)), np.flatnonzero(pairs.left != pairs.right)
            similarity[unequal] = self._similarity(at, values, pairs.left[unequal], pairs.right[unequal])
            if self._noise.number_typos:
                sizes = left.sizes[left_rows[pairs.owner]], right.sizes[right_rows[pairs.owner]]
                self._allow_number_typos(similarity, values, pairs, (sizes[0] == 1) != (sizes[1] == 1))
            found[pairs.pairs, at] = pairs.best_and_mean(similarity, can_change=comparison.can_change)
        return found

    def _allow_number_typos(
        self, similarity: Floats, values: Vocabulary, pairs: ValuePairs, is_stray: Flags
    ) -> None:
        """Let one record with a mistyped number join a group, unless any text with its own number will do."""
        is_near = has_number_typo(values, pairs.left, pairs.right, self.threshold)
        near_miss, joined = self.threshold - _UNCERTAIN_BAND / 2, self.threshold + _JUST_ENOUGH * similarity
        similarity[is_near] = np.where(is_stray, joined, near_miss)[is_near]

    def _score(self, left: Profiles, left_rows: Ints, right: Profiles, right_rows: Ints) -> Floats:
        similarities = self._similarities(left, left_rows, right, right_rows)
        shared = (~np.isnan(similarities) & self._identifying).sum(axis=1)
        scores = weighted_similarity(self._weights, similarities)
        scores[differ_in_type(self._layout, left, left_rows, right, right_rows)] = 0
        return np.where(shared >= self._min_shared, scores, UNSCORED)

    def breakdown(self, profiles: Profiles, left_row: int, right_row: int) -> Breakdown:
        pair = profiles, np.array([left_row]), profiles, np.array([right_row])
        similarities = self._similarities(*pair)[0]
        weights = adjusted_weights(self._weights, ~np.isnan(similarities)) * np.nan_to_num(similarities)
        levels = ["missing" if np.isnan(found) else f"{found:.0%} alike" for found in similarities]
        if self._layout.index_of("party_type") is not None:
            # It is the layout's last field, and has no weight of its own.
            levels.append("different" if differ_in_type(self._layout, *pair)[0] else "equal")
            weights = np.append(weights, 0.0)
        return Breakdown(levels, weights.tolist(), float(self._score(*pair)[0]))

    def normalize(self, scores: Floats) -> Floats:
        return np.clip(scores, 0, 1)

    def match_probability(self, scores: Floats) -> Floats:
        return np.clip(0.5 + (scores - self.threshold) / (2 * _UNCERTAIN_BAND), 0, 1)
