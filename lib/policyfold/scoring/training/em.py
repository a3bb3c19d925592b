"""Expectation-maximisation: judge the training pairs, count grades by the verdicts, and repeat."""

from dataclasses import dataclass

import numpy as np

from policyfold.arrays import Floats
from policyfold.fields.comparison import Comparison
from policyfold.fields.layout import Field, Layout
from policyfold.scoring.fellegi_sunter import FellegiSunterScorer, Odds
from policyfold.scoring.levels import MISSING, FieldLevels
from policyfold.scoring.parameters import (
    CONTEXTS,
    FINER_AGREED,
    FINER_DIFFERED,
    RELATIVES,
    SMALLEST_STORE,
    FieldParameters,
    LevelParameters,
    Parameters,
    Relative,
)
from policyfold.scoring.training.pairs import TrainingPairs

# Priors, as counts of imagined pairs or records.
_PRIOR_SAME_PAIRS, _PRIOR_STRANGER_PAIRS, _PRIOR_RECORDS = 30, 300, 200
# Each record's expected number of such partners.
_PRIOR_PARTNERS = {"same": 1.5, "housemate": 1.0}
# Twins and namesakes, as shares of housemates. Unbounded, they would explain away one client's own errors.
_RARE_RIVAL_SHARES = (0.015, 0.05)

ValueFrequencies = tuple[dict[str, float], float]


@dataclass(frozen=True)
class Evidence:
    layout: Layout
    store_size: float
    pairs: TrainingPairs
    graded: list[FieldLevels]  # of `pairs`
    random: list[FieldLevels]


@dataclass(frozen=True)
class _Beliefs:
    """How likely each pair is to be of each sort."""

    same: Floats
    rivals: dict[str, Floats]
    strangers: Floats

    @classmethod
    def of(cls, verdicts: Odds) -> "_Beliefs":
        total = 1 + verdicts.same + sum(verdicts.rivals.values())
        return cls(
            verdicts.same / total, {name: odds / total for name, odds in verdicts.rivals.items()}, 1 / total
        )


def prior_weights(evidence: Evidence, shares: list[ValueFrequencies]) -> Parameters:
    slots = {}
    for slot, found in zip(evidence.layout.fields, shares, strict=True):
        unseen = np.zeros((len(CONTEXTS), len(slot.comparison.grades)))
        slots[slot.name] = _slot_weights(slot, unseen, unseen, found)
    rivals = _rivals(evidence, _PRIOR_PARTNERS | dict.fromkeys(RELATIVES[1:], 0.02), {})
    return Parameters(odds=_odds(evidence, _PRIOR_PARTNERS["same"]), rivals=rivals, slots=slots)


def improve(weights: Parameters, evidence: Evidence, shares: list[ValueFrequencies]) -> Parameters:
    scorer, pairs = FellegiSunterScorer(evidence.layout, weights, None, 1), evidence.pairs
    verdicts = scorer.judge(evidence.graded)
    beliefs, strangers = _Beliefs.of(verdicts), _Beliefs.of(scorer.judge(evidence.random)).strangers
    # Otherwise one huge client's pairs would add up to a crowd of strangers who all agree.
    strangers = np.where(strangers > 0.5, strangers, 0)
    slots = {}
    for at, slot in enumerate(evidence.layout.fields):
        same = _count(
            slot.comparison,
            evidence.graded[at],
            beliefs.same * _as_sampled(pairs.weight_by_group[slot.evidence_group]),
        )
        slots[slot.name] = _slot_weights(
            slot, same, _count(slot.comparison, evidence.random[at], strangers), shares[at]
        )
    partners = {
        name: (2 * float(belief @ pairs.stands_for) + _PRIOR_PARTNERS.get(name, 0) * _PRIOR_RECORDS)
        / (evidence.store_size + _PRIOR_RECORDS)
        for name, belief in {"same": beliefs.same, **beliefs.rivals}.items()
    }
    shared = _housemate_shares(weights, evidence, verdicts, beliefs.rivals["housemate"])
    return Parameters(
        odds=_odds(evidence, partners["same"]), rivals=_rivals(evidence, partners, shared), slots=slots
    )


def _as_sampled(stands_for: Floats) -> Floats:
    """Rescaled to add up to the pairs really seen, which is what a prior is weighed against."""
    return np.asarray(stands_for * np.count_nonzero(stands_for) / max(stands_for.sum(), 1))


def _odds(evidence: Evidence, partners: float) -> float:
    return _readable(partners / max(evidence.store_size, SMALLEST_STORE))


def _readable(number: float) -> float:
    return float(f"{number:.4g}")


def _count(comparison: Comparison, graded: FieldLevels, belief: Floats) -> Floats:
    """By context and grade."""
    width, seen = len(comparison.grades), graded.best != MISSING
    outcomes = graded.context[seen] * width + graded.best[seen]
    return np.bincount(outcomes, belief[seen], len(CONTEXTS) * width).reshape(-1, width).astype(float)


def _slot_weights(slot: Field, same: Floats, strangers: Floats, shares: ValueFrequencies) -> FieldParameters:
    grades, contexts = slot.comparison.grades, {}
    agrees = np.array([grade.agrees for grade in grades])
    of_strangers = _stranger_rates(slot.comparison, strangers.sum(axis=0))
    for context in range(len(CONTEXTS) if slot.comparison.evidence_group else 1):
        tilt = {FINER_DIFFERED: np.where(agrees, 0.3, 1), FINER_AGREED: np.where(agrees, 1, 0.1)}.get(
            context, 1
        )
        prior = np.array([grade.same for grade in grades]) * tilt
        counts = same[context] + prior / prior.sum() * _PRIOR_SAME_PAIRS
        of_same = counts / counts.sum()
        bits = np.log2(of_same / of_strangers)
        # The finer part has been counted already, and no grade may outweigh "equal".
        bits = np.minimum(bits, 0 if context == FINER_AGREED else max(bits[0], 0))
        contexts[CONTEXTS[context]] = {
            grade.name: LevelParameters(same=_readable(m), strangers=_readable(u), bits=round(weight, 3))
            for grade, m, u, weight in zip(grades, of_same, of_strangers, bits, strict=True)
        }
    listed, most = shares
    rare = _readable(min(most, of_strangers[0]))
    return FieldParameters.model_construct(contexts=contexts, attested={}, rare_share=rare, shares=listed)


def _stranger_rates(comparison: Comparison, counts: Floats) -> Floats:
    """A grade too rare to be seen keeps its prior; one that is seen more than once follows the data."""
    prior = np.array([grade.strangers for grade in comparison.grades])
    imagined = np.maximum(_PRIOR_STRANGER_PAIRS, 1 / prior)
    smoothed = (counts + imagined * prior) / (counts.sum() + imagined)
    return np.asarray(np.maximum(smoothed, (counts - 1) / (counts.sum() + _PRIOR_STRANGER_PAIRS)))


def _housemate_shares(
    weights: Parameters, evidence: Evidence, verdicts: Odds, belief: Floats
) -> dict[str, float]:
    """How often a housemate has the client's own surname, phone or SSN. The address is what makes one."""
    shares = {}
    for slot, graded in zip(evidence.layout.fields, evidence.graded, strict=True):
        if "housemate" in slot.comparison.shared_with and not slot.comparison.evidence_group:
            before, likelihood = (
                weights.rivals["housemate"].shares[slot.evidence_group],
                verdicts.likelihoods[slot.evidence_group],
            )
            seen = (
                belief
                * _as_sampled(evidence.pairs.weight_by_group[slot.evidence_group])
                * (graded.best != MISSING)
            )
            own = before * likelihood / (before * likelihood + 1 - before)
            prior = slot.comparison.shared_with["housemate"] * _PRIOR_STRANGER_PAIRS
            shares[slot.evidence_group] = round(
                float((own @ seen + prior) / (seen.sum() + _PRIOR_STRANGER_PAIRS)), 5
            )
    return shares


def _rivals(evidence: Evidence, partners: dict[str, float], learned: dict[str, float]) -> dict[str, Relative]:
    rivals, housemates = {}, partners["housemate"]
    for name in RELATIVES:
        slots = [slot for slot in evidence.layout.fields if name in slot.comparison.shared_with]
        shares = {slot.evidence_group: slot.comparison.shared_with[name] for slot in slots}
        if name == "housemate":
            rivals[name] = Relative(odds=_odds(evidence, housemates), shares=shares | learned)
        else:
            share = float(np.clip(partners[name] / housemates, *_RARE_RIVAL_SHARES))
            rivals[name] = Relative(odds=_odds(evidence, housemates * share), shares=shares)
    return rivals
