"""The learned scorer. Its score is log2 of the odds that two profiles are one client,
against all rivals together: a stranger, a housemate, a twin, a namesake parent or child."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from policyfold.arrays import Floats, Ints, integers
from policyfold.fields.layout import Field, Layout
from policyfold.fields.profiles import Profiles
from policyfold.fields.vocabulary import Vocabulary
from policyfold.scoring.levels import MISSING, FieldLevels, compare_pairs
from policyfold.scoring.parameters import CONTEXTS, FINER_AGREED, RELATIVES, FieldParameters, Parameters
from policyfold.scoring.scorer import NEVER, Breakdown, Scorer, field_score

DEFAULT_THRESHOLD = 0.8


def bits_of(probability: float) -> float:
    bounded = min(max(probability, 1e-12), 1 - 1e-12)
    return float(np.log2(bounded / (1 - bounded)))


class _SlotTable:
    """One slot's weights as arrays."""

    def __init__(self, slot: Field, weights: FieldParameters) -> None:
        self.comparison, grades = slot.comparison, slot.comparison.grades
        rows = [weights.contexts[context] for context in CONTEXTS if context in weights.contexts]
        self.bits = np.array([[row[grade.name].bits for grade in grades] for row in rows])
        self.term_frequency = np.array(
            [[g.term_frequency and at != FINER_AGREED for g in grades] for at in range(len(rows))]
        )
        self.attested = np.array([weights.attested.get(grade.name, 0.0) for grade in grades])
        # How much likelier than a stranger each rival is to show a grade. The last entry is for MISSING.
        self.lookalike = {
            rival: np.array([*(1 + g.rivals.get(rival, 0) / rows[0][g.name].strangers for g in grades), 1])
            for rival in RELATIVES
            if any(rival in grade.rivals for grade in grades)
        }
        self._agrees = np.array([grade.agrees for grade in grades])
        self._listed = pa.array(list(weights.shares), pa.string())
        self._rarities = np.log2(
            rows[0]["equal"].strangers / np.array([*weights.shares.values(), weights.rare_share])
        )

    def rarity(self, values: Vocabulary) -> Floats:
        """Bits by which agreeing on each value says more than agreeing on the usual one."""
        listed_at = integers(pc.index_in(values.strings, value_set=self._listed).fill_null(-1))
        return np.asarray(self._rarities[listed_at])

    def weigh(self, graded: FieldLevels) -> Floats:
        met = graded.met
        outcome = graded.grades
        if len(self.bits) > 1:
            outcome = graded.context[met.owner] * self.bits.shape[1] + outcome
        bits = self.bits.ravel()[outcome]
        if self.term_frequency.any():
            rarity = graded.values.feature(self.rarity)
            bits += np.minimum(rarity[met.left], rarity[met.right]) * self.term_frequency.ravel()[outcome]
        weighed = np.zeros(len(graded.best))
        weighed[met.pairs] = self._summed_up(graded, bits)
        return weighed

    def _summed_up(self, graded: FieldLevels, bits: Floats) -> Floats:
        """Where several records stand behind a value on each side, a stray value cannot speak over them."""
        met = graded.met
        attested = np.minimum(met.left_counts, met.right_counts) > 1
        if not attested.any():
            return met.best_and_mean(bits, changes=self.comparison.changes)
        bits = bits + self.attested[graded.grades] * attested
        best_attested = met.reduce(np.maximum, np.where(attested, bits, -np.inf))
        best, outvoted = met.reduce(np.maximum, bits), np.isfinite(best_attested)
        if self.comparison.changes:
            return np.where(outvoted & ~self._agrees[graded.best[met.pairs]], best_attested, best)
        return (np.where(outvoted, best_attested, best) + met.mean(bits)) / 2


@dataclass(frozen=True)
class Odds:
    """For a batch of pairs. All odds are against "strangers"."""

    bits: list[Floats]  # by slot
    likelihoods: dict[str, Floats]  # by piece of evidence
    same: Floats
    rivals: dict[str, Floats]

    def score(self) -> Floats:
        return np.asarray(np.log2(self.same / (1 + sum(self.rivals.values()))))


class FellegiSunterScorer(Scorer):
    def __init__(
        self, layout: Layout, weights: Parameters, threshold: float | None, min_shared_fields: int
    ) -> None:
        self._layout, self._weights = layout, weights
        self._tables = [_SlotTable(slot, weights.slots[slot.name]) for slot in layout.fields]
        self._min_shared = layout.fields_needed(min_shared_fields)
        self.threshold = bits_of(DEFAULT_THRESHOLD if threshold is None else threshold)
        self.plausible = min(bits_of(0.01), self.threshold)
        self.sure = max(bits_of(0.99), self.threshold)
        self.margin = 2.0

    def judge(self, graded: list[FieldLevels]) -> Odds:
        bits = [table.weigh(one) for table, one in zip(self._tables, graded, strict=True)]
        totals: dict[str, Floats] = {}
        for slot, weighed in zip(self._layout.fields, bits, strict=True):
            totals[slot.evidence_group] = totals.get(slot.evidence_group, 0) + weighed
        likelihoods = {evidence_group: np.exp2(total) for evidence_group, total in totals.items()}
        same = self._weights.odds * np.exp2(np.clip(sum(totals.values()), -900, 900))
        return Odds(
            bits, likelihoods, same, {name: self._rival(name, graded, likelihoods) for name in RELATIVES}
        )

    def _rival(self, name: str, graded: list[FieldLevels], likelihoods: dict[str, Floats]) -> Floats:
        """A relative has, piece by piece, either the client's own value or one like a stranger's."""
        rival = self._weights.rivals[name]
        lookalikes = {
            slot.evidence_group: table.lookalike[name][one.best]
            for slot, table, one in zip(self._layout.fields, self._tables, graded, strict=True)
            if name in table.lookalike
        }
        odds = np.full(len(graded[0].best), rival.odds)
        for evidence_group, likelihood in likelihoods.items():
            share = rival.shares.get(evidence_group, 0.0)
            if share or evidence_group in lookalikes:
                odds *= share * likelihood + (1 - share) * lookalikes.get(evidence_group, 1.0)
        return odds

    def _enough_shared(self, graded: list[FieldLevels]) -> Floats:
        shared: dict[str, Ints] = {}
        for slot, one in zip(self._layout.fields, graded, strict=True):
            if slot.comparison.identifying:
                shared[slot.evidence_group] = shared.get(slot.evidence_group, 0) | (one.best != MISSING)
        return np.asarray(sum(shared.values()) >= self._min_shared)

    def _score(self, left: Profiles, left_rows: Ints, right: Profiles, right_rows: Ints) -> Floats:
        graded = compare_pairs(self._layout, left, left_rows, right, right_rows)
        # Rounded, since the last digits of a logarithm may depend on the processor.
        return np.where(self._enough_shared(graded), np.round(self.judge(graded).score(), 6), NEVER)

    def breakdown(self, profiles: Profiles, left_row: int, right_row: int) -> Breakdown:
        pair = profiles, np.array([left_row]), profiles, np.array([right_row])
        graded = compare_pairs(self._layout, *pair)
        verdicts, score = self.judge(graded), float(self._score(*pair)[0])
        shares = []
        for at, (slot, one) in enumerate(zip(self._layout.fields, graded, strict=True)):
            grade = "missing" if one.best[0] == MISSING else slot.comparison.grades[one.best[0]].name
            shares.append(
                field_score(profiles, at, (left_row, right_row), grade, float(verdicts.bits[at][0]))
            )
        kept_apart = NEVER < score < self.threshold <= np.log2(verdicts.same[0])
        return Breakdown(
            shares, score, max(RELATIVES, key=lambda name: verdicts.rivals[name][0]) if kept_apart else None
        )

    def stored(self, scores: Floats) -> Floats:
        return np.asarray(1 / (1 + np.exp2(-scores)))
