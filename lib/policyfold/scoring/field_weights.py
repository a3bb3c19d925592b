"""Turns one field's comparison levels into match weights."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from policyfold.arrays import Floats, Ints, integers
from policyfold.fields.comparison import Comparison
from policyfold.fields.vocabulary import Vocabulary
from policyfold.scoring.parameters import CONTEXTS, FieldParameters
from policyfold.scoring.value_pairs import FieldLevels


class FieldWeights:
    """One field's parameters as arrays, indexed by context and level."""

    def __init__(self, comparison: Comparison, parameters: FieldParameters) -> None:
        self._comparison, levels = comparison, comparison.levels
        contexts = [parameters.contexts[context] for context in CONTEXTS if context in parameters.contexts]
        weights = np.array([[row[level.name].match_weight for level in levels] for row in contexts])
        is_adjusted = np.array([level.term_frequency for level in levels])
        # A level weighs the lesser of a fixed weight, and one that is adjusted by term frequency.
        self._fixed = np.where(is_adjusted, np.inf, weights)
        self._adjusted = (
            _with_closer_limits(comparison, np.where(is_adjusted, weights, np.inf))
            if is_adjusted.any()
            else None
        )
        self._repeat_weights = np.array([parameters.repeat_weights.get(level.name, 0.0) for level in levels])
        self._agrees = np.array([level.agrees for level in levels])
        self._common_values = pa.array(list(parameters.frequencies), pa.string())
        frequencies = np.array([*parameters.frequencies.values(), parameters.rare_frequency])
        self._adjustments = np.log2(contexts[0]["equal"].u / frequencies)
        part_u = contexts[0][(comparison.adjusted_part or levels[0]).name].u
        self._part_adjustments = np.append(np.log2(part_u / frequencies[:-1]), 0)
        m = np.array([max(contexts[0][level.name].m, level.m) for level in levels])
        kinds = {kind for level in levels for kind in level.lookalikes}
        self.lookalike_ratios = {kind: _lookalike_ratios(comparison, kind, m, weights[0]) for kind in kinds}

    def match_weights(self, field: FieldLevels, context: Ints) -> Floats:
        """Return the match weight of each profile pair in its `context`, and 0 where a side has no value."""
        if self._comparison.is_rule:
            return np.append(self._fixed[0], 0)[field.best]
        pairs, outcome = field.value_pairs, field.levels
        if len(self._fixed) > 1:
            outcome = context[pairs.owner] * self._fixed.shape[1] + outcome
        weights = self._fixed.ravel()[outcome]
        if self._adjusted is not None:
            weights = np.minimum(weights, self._adjusted.ravel()[outcome] + self._adjustment(field))
        by_profile_pair = np.zeros(len(field.best))
        by_profile_pair[pairs.pairs] = self._combine(field, weights)
        return by_profile_pair

    def _adjustment(self, field: FieldLevels) -> Floats:
        """Return each value pair's term-frequency adjustment: that of an initial, or else of the commoner."""
        pairs, adjustment = field.value_pairs, field.values.feature(self._term_frequency_adjustments)
        left, right = adjustment[pairs.left], adjustment[pairs.right]
        if (is_part := self._comparison.is_adjusted_part(field.values)).any():
            left, right = (
                np.where(is_part[pairs.right], right, left),
                np.where(is_part[pairs.left], left, right),
            )
        return np.asarray(np.minimum(left, right))

    def _term_frequency_adjustments(self, values: Vocabulary) -> Floats:
        listed_at = integers(pc.index_in(values.strings, value_set=self._common_values).fill_null(-1))
        is_part = self._comparison.is_adjusted_part(values)
        return np.where(is_part, self._part_adjustments[listed_at], self._adjustments[listed_at])

    def _combine(self, field: FieldLevels, weights: Floats) -> Floats:
        """Reduce the weights of value pairs to one for each profile pair.

        A value that several records hold on both sides outweighs a value held once, which may be a typo.
        """
        pairs = field.value_pairs
        is_repeated = np.minimum(pairs.left_counts, pairs.right_counts) > 1
        weights = weights + self._repeat_weights[field.levels] * is_repeated
        if pairs.starts is None:
            return np.asarray(weights)
        best_repeated = pairs.reduce(np.maximum, np.where(is_repeated, weights, -np.inf))
        best, has_repeated = pairs.reduce(np.maximum, weights), np.isfinite(best_repeated)
        if self._comparison.can_change:
            disagrees = has_repeated & ~self._agrees[field.best[pairs.pairs]]
            return np.where(disagrees, best_repeated, pairs.expected_weight(weights))
        return (np.where(has_repeated, best_repeated, best) + pairs.mean(weights)) / 2


def _lookalike_ratios(comparison: Comparison, kind: str, m: Floats, weights: Floats) -> Floats:
    """Return how many times as often as the client a relative shows each level. The last is for MISSING.

    Within a form the ratios rise towards that of its farthest level, or a closer value could score lower.
    """
    ratios = np.array([level.lookalikes.get(kind, 0) for level in comparison.levels]) / m
    for form in comparison.forms:
        farthest = max(ratios[form[-1]], np.exp2(-weights[form[-1]]))
        ranked = [at for at in form if comparison.levels[at].is_ranked]
        ratios[ranked] = np.maximum.accumulate(ratios[ranked])
        ratios[form] = np.minimum(ratios[form], farthest)
    return np.append(ratios, 0)


def _with_closer_limits(comparison: Comparison, adjusted: Floats) -> Floats:
    """Limit each level by closer ones' adjusted weights, so that "alike" never beats "equal" for Smith."""
    for form in comparison.forms:
        ranked = [at for at in form if comparison.levels[at].is_ranked]
        adjusted[:, ranked] = np.minimum.accumulate(adjusted[:, ranked], axis=1)
        adjusted[:, form] = np.minimum(adjusted[:, form], adjusted[:, form[:1]])
    return adjusted
