"""The learned scorer: a Fellegi-Sunter model with more than one alternative hypothesis.

Classic Fellegi-Sunter weighs "one client" against "two strangers". Here it also has to beat the others of
`hypotheses.py`, such as housemates and twins. A score is log2 of the odds against all of them together.
"""

from dataclasses import dataclass

import numpy as np

from policyfold.arrays import Flags, Floats, Ints
from policyfold.fields.layout import Layout
from policyfold.fields.profiles import Profiles
from policyfold.scoring.dependence import Dependence, group_weights
from policyfold.scoring.field_weights import FieldWeights
from policyfold.scoring.hypotheses import HYPOTHESES, MISSING_LEVEL, NO_FIELD
from policyfold.scoring.levels import compare_pairs
from policyfold.scoring.parameters import FINER_AGREED, FINER_DIFFERED, Parameters
from policyfold.scoring.scorer import UNSCORED, Breakdown, Scorer
from policyfold.scoring.value_pairs import MISSING, FieldLevels

DEFAULT_THRESHOLD = 0.8


@dataclass(frozen=True)
class Odds:
    """The evidence for a batch of pairs. All odds and Bayes factors are against their being strangers."""

    match_weights: list[Floats]  # by field
    bayes_factors: dict[str, Floats]  # by evidence group
    match: Floats  # the odds of being one client
    relatives: dict[str, Floats]  # the odds of being each kind of relative

    def score(self) -> Floats:
        """Return log2 of the odds of one client against strangers and relatives together."""
        return np.asarray(np.log2(self.match / (1 + sum(self.relatives.values()))))


class FellegiSunterScorer(Scorer):
    """Scores with trained `parameters`. `threshold` is a probability, or None for the default."""

    def __init__(
        self,
        layout: Layout,
        parameters: Parameters,
        threshold: float | None = None,
        min_shared_fields: int = 1,
    ) -> None:
        self._layout, self._parameters = layout, parameters
        self._weights = [FieldWeights(one.comparison, parameters.fields[one.name]) for one in layout.fields]
        self._dependence = Dependence(layout, parameters)
        self._min_shared = layout.fields_needed(min_shared_fields)
        self.threshold = _log_odds(DEFAULT_THRESHOLD if threshold is None else threshold)
        self.edge_threshold = min(_log_odds(0.01), self.threshold)
        self.leader_threshold = max(_log_odds(0.99), self.threshold)
        self.margin = 2.0

    def odds(self, compared: list[FieldLevels], size: Floats | float = 1.0) -> Odds:
        """Weigh the comparison levels of a batch of pairs under every hypothesis.

        `size` multiplies the prior odds of all but strangers.
        """
        weights = self._dependence.discounted(self._match_weights(compared), compared)
        totals: dict[str, Floats] = {}
        for field, weight in zip(self._layout.fields, weights, strict=True):
            totals[field.evidence_group] = totals.get(field.evidence_group, 0) + weight
        factors = {group: np.exp2(total) for group, total in totals.items()}
        match = self._parameters.odds * np.exp2(np.clip(sum(totals.values()), -900, 900))
        relatives = {kind: self._relative(kind, compared, factors) for kind in self._parameters.relatives}
        return Odds(weights, factors, match * size, {kind: odds * size for kind, odds in relatives.items()})

    def _match_weights(self, compared: list[FieldLevels]) -> list[Floats]:
        both = zip(self._weights, compared, strict=True)
        weights = [
            table.match_weights(field, np.minimum(field.context, FINER_DIFFERED)) for table, field in both
        ]
        for parts in self._layout.evidence_groups:
            agreed = np.full(len(weights[0]), FINER_AGREED)
            following = [self._weights[at].match_weights(compared[at], agreed) for at in parts[1:]]
            leading = np.array([weights[at] for at in parts])
            for at, found in zip(
                parts, group_weights(leading, np.array([leading[0], *following])), strict=True
            ):
                weights[at] = found
        return weights

    def _relative(self, kind: str, compared: list[FieldLevels], factors: dict[str, Floats]) -> Floats:
        """Model a relative as having, in each evidence group, either the client's value or a stranger's."""
        relative, like = self._parameters.relatives[kind], HYPOTHESES[kind].resembles or kind
        lookalikes = {
            field.evidence_group: table.lookalike_ratios[like][levels.best]
            for field, table, levels in zip(self._layout.fields, self._weights, compared, strict=True)
            if like in table.lookalike_ratios
        }
        shares, odds = relative.shared, relative.odds * self._is_raised(kind, compared)
        for group, factor in factors.items():
            if group in shares or group in lookalikes:
                shared = shares.get(group, 0.0)
                own = np.maximum(factor * lookalikes[group], 1) if group in lookalikes else 1
                odds *= shared * factor + (1 - shared) * own
        return np.asarray(odds)

    def _is_raised(self, kind: str, compared: list[FieldLevels]) -> Flags:
        """Flag the pairs for which a hypothesis is weighed."""
        rules = HYPOTHESES[kind].raised_by
        is_raised = np.full(len(compared[0].best), not rules)
        for rule in rules:
            is_raised |= np.all([self._has_level(compared, *condition) for condition in rule.items()], axis=0)
        return is_raised

    def _has_level(self, compared: list[FieldLevels], name: str, levels: tuple[str, ...]) -> Flags:
        if (at := self._layout.index_of(name)) is None:
            return np.full(len(compared[0].best), NO_FIELD in levels)
        names = [*(level.name for level in self._layout.fields[at].comparison.levels), MISSING_LEVEL]
        return np.array([name in levels for name in names])[compared[at].best]

    def _share_enough_fields(self, compared: list[FieldLevels]) -> Flags:
        shared: dict[str, Ints] = {}
        for field, levels in zip(self._layout.fields, compared, strict=True):
            if field.comparison.identifying:
                shared[field.evidence_group] = shared.get(field.evidence_group, 0) | (levels.best != MISSING)
        return np.asarray(sum(shared.values()) >= self._min_shared)

    def _size(self, left: Profiles, left_rows: Ints, right: Profiles, right_rows: Ints) -> Floats:
        """A record is likelier to belong to a client with many records, but not beyond the usual number."""
        larger = np.maximum(left.sizes[left_rows], right.sizes[right_rows])
        return np.asarray(np.minimum(larger, self._parameters.usual_size))

    def _score(self, left: Profiles, left_rows: Ints, right: Profiles, right_rows: Ints) -> Floats:
        compared = compare_pairs(self._layout, left, left_rows, right, right_rows)
        # Rounded, since the last digits of a logarithm may depend on the processor.
        scores = np.round(self.odds(compared, self._size(left, left_rows, right, right_rows)).score(), 6)
        return np.where(self._share_enough_fields(compared), scores, UNSCORED)

    def breakdown(self, profiles: Profiles, left_row: int, right_row: int) -> Breakdown:
        pair = profiles, np.array([left_row]), profiles, np.array([right_row])
        compared = compare_pairs(self._layout, *pair)
        odds, score = self.odds(compared, self._size(*pair)), float(self._score(*pair)[0])
        levels = [
            MISSING_LEVEL if found.best[0] == MISSING else field.comparison.levels[found.best[0]].name
            for field, found in zip(self._layout.fields, compared, strict=True)
        ]
        weights = [float(weight[0]) for weight in odds.match_weights]
        kind = max(odds.relatives, key=lambda kind: odds.relatives[kind][0])
        if odds.relatives[kind][0] <= 1:
            return Breakdown(levels, weights, score)
        shared = self._parameters.relatives[kind].shared
        explained = tuple(
            group for group, factor in odds.bayes_factors.items() if factor[0] > 2 and shared.get(group)
        )
        return Breakdown(
            levels,
            weights,
            score,
            kind,
            explained,
            bool(UNSCORED < score < self.threshold <= np.log2(odds.match[0])),
        )

    def normalize(self, scores: Floats) -> Floats:
        return np.asarray(1 / (1 + np.exp2(-scores)))


def _log_odds(probability: float) -> float:
    bounded = min(max(probability, 1e-12), 1 - 1e-12)
    return float(np.log2(bounded / (1 - bounded)))
