"""Expectation-maximisation for the Fellegi-Sunter parameters, smoothed towards the levels' priors."""

from dataclasses import dataclass

import numpy as np

from policyfold.arrays import Floats
from policyfold.fields.comparison import HOUSEMATE, NAMESAKE, TWIN, Comparison
from policyfold.fields.layout import Layout
from policyfold.scoring.fellegi_sunter import FellegiSunterScorer, Odds
from policyfold.scoring.hypotheses import HYPOTHESES, SAME_NAME
from policyfold.scoring.parameters import CONTEXTS, SMALLEST_STORE, FieldParameters, Parameters, Relative
from policyfold.scoring.training.frequencies import TermFrequencies
from policyfold.scoring.training.level_estimates import PRIOR_STRANGERS, field_parameters, rounded
from policyfold.scoring.training.pairs import TrainingPairs
from policyfold.scoring.value_pairs import MISSING, FieldLevels

_ITERATIONS = 5
_PRIOR_RECORDS = 100  # the strength of the next prior
# For a typical record, the prior number of other records of the same client, and under each other hypothesis.
_PRIOR_PARTNERS = {"match": 1.5, HOUSEMATE: 1.0, TWIN: 0.03, NAMESAKE: 0.05, SAME_NAME: 0.5}
# Twins and namesakes are held to this share of housemates, or they would explain away a client's own typos.
_RARE_RELATIVE_SHARES = {TWIN: (0.005, 0.03), NAMESAKE: (0.005, 0.05)}
# Same-name strangers are held to this share of matches, or they would explain away every client who moved.
_MOST_SAME_NAMES = 0.3


@dataclass(frozen=True)
class ValueCounts:
    """What is counted in the sample's values, and not learned from its pairs."""

    frequencies: list[TermFrequencies]  # by field
    implied: dict[str, dict[str, float]]
    full_names: dict[int, float]


@dataclass(frozen=True)
class TrainingData:
    layout: Layout
    store_size: float
    pairs: TrainingPairs
    levels: list[FieldLevels]  # of `pairs`, which give m
    random_levels: list[FieldLevels]  # of random pairs, which give u


def prior_parameters(data: TrainingData, counts: ValueCounts) -> Parameters:
    """Return the parameters that EM starts from."""
    fields = {}
    for field, found in zip(data.layout.fields, counts.frequencies, strict=True):
        unseen = np.zeros((len(CONTEXTS), len(field.comparison.levels)))
        fields[field.name] = field_parameters(field.comparison, unseen, unseen, found)
    return _parameters(data, counts, fields, _PRIOR_PARTNERS, {})


def fit(parameters: Parameters, data: TrainingData, counts: ValueCounts) -> Parameters:
    """Run a fixed number of EM iterations from `parameters`, and return the result."""
    for _ in range(_ITERATIONS):
        parameters = _iterate(parameters, data, counts)
    return parameters


def with_fixed_hypotheses(parameters: Parameters) -> Parameters:
    """Add the hypotheses whose odds are not learned. They come after EM, which they would bias."""
    relatives = dict(parameters.relatives)
    for kind, hypothesis in HYPOTHESES.items():
        if hypothesis.raised_by:
            resembled = relatives[hypothesis.resembles].shared if hypothesis.resembles else {}
            odds = rounded(hypothesis.fixed_odds * parameters.odds)
            relatives[kind] = Relative(odds=odds, shared=resembled | dict(hypothesis.shared))
    return parameters.model_copy(update={"relatives": relatives})


def _iterate(parameters: Parameters, data: TrainingData, counts: ValueCounts) -> Parameters:
    scorer, pairs = FellegiSunterScorer(data.layout, parameters), data.pairs
    odds = scorer.odds(data.levels)
    posteriors = _posteriors(odds)
    strangers = _posteriors(scorer.odds(data.random_levels))["strangers"]
    # Without this cut, the many pairs of one huge client would add up to strangers who all agree.
    strangers = np.where(strangers > 0.5, strangers, 0)
    fields = {}
    for at, field in enumerate(data.layout.fields):
        # Pairs found without the field's help are unbiased if errors are independent. Where each copy has
        # just one error, they are the very pairs that have it in this field, so all pairs count for half.
        weights = _rescaled(pairs.weight_by_group[field.evidence_group]) + _rescaled(pairs.sample_weight)
        matches = posteriors["match"] * weights / 2
        m_counts = _count_levels(field.comparison, data.levels[at], matches)
        u_counts = _count_levels(field.comparison, data.random_levels[at], strangers)
        fields[field.name] = field_parameters(field.comparison, m_counts, u_counts, counts.frequencies[at])
    partners = {}
    for name, prior in _PRIOR_PARTNERS.items():
        seen = 2 * float(posteriors[name] @ pairs.sample_weight)
        partners[name] = (seen + prior * _PRIOR_RECORDS) / (data.store_size + _PRIOR_RECORDS)
    shared = _housemate_shares(parameters, data, odds, posteriors[HOUSEMATE])
    return _parameters(data, counts, fields, partners, shared)


def _posteriors(odds: Odds) -> dict[str, Floats]:
    """Return each pair's probability under each hypothesis. This is the expectation step."""
    total = 1 + odds.match + sum(odds.relatives.values())
    return {"strangers": 1 / total, "match": odds.match / total} | {
        kind: found / total for kind, found in odds.relatives.items()
    }


def _rescaled(weights: Floats) -> Floats:
    """Scale sample weights to add up to the pairs really seen, so that they compare with pseudo-counts."""
    return np.asarray(weights * np.count_nonzero(weights) / max(weights.sum(), 1))


def _count_levels(comparison: Comparison, field: FieldLevels, weights: Floats) -> Floats:
    """Sum the pairs' weights by context and level."""
    width, seen = len(comparison.levels), field.best != MISSING
    outcomes = field.context[seen] * width + field.best[seen]
    return np.bincount(outcomes, weights[seen], len(CONTEXTS) * width).reshape(-1, width).astype(float)


def _housemate_shares(
    parameters: Parameters, data: TrainingData, odds: Odds, posterior: Floats
) -> dict[str, float]:
    """Estimate how often a housemate has the client's own surname, phone, SSN or category.

    The address is left at its prior, because sharing it is what defines a housemate.
    """
    shared = {}
    for field, levels in zip(data.layout.fields, data.levels, strict=True):
        if HOUSEMATE in field.comparison.shared_with and not field.comparison.evidence_group:
            before = parameters.relatives[HOUSEMATE].shared[field.name]
            factor = odds.bayes_factors[field.name]
            seen = posterior * _rescaled(data.pairs.weight_by_group[field.name]) * (levels.best != MISSING)
            is_shared = before * factor / (before * factor + 1 - before)
            prior = field.comparison.shared_with[HOUSEMATE]
            learned = float((is_shared @ seen + prior * PRIOR_STRANGERS) / (seen.sum() + PRIOR_STRANGERS))
            shared[field.name] = round(learned, 5)
    return shared


def _shares(layout: Layout, kind: str) -> dict[str, float]:
    sharing = [field for field in layout.fields if kind in field.comparison.shared_with]
    return {field.evidence_group: field.comparison.shared_with[kind] for field in sharing}


def _parameters(
    data: TrainingData,
    counts: ValueCounts,
    fields: dict[str, FieldParameters],
    partners: dict[str, float],
    housemate: dict[str, float],
) -> Parameters:
    """Add the prior odds of each hypothesis, given how many such `partners` a typical record has."""
    size = max(data.store_size, SMALLEST_STORE)
    relatives = {
        HOUSEMATE: Relative(
            odds=rounded(partners[HOUSEMATE] / size), shared=_shares(data.layout, HOUSEMATE) | housemate
        )
    }
    for kind, bounds in _RARE_RELATIVE_SHARES.items():
        count = float(np.clip(partners[kind], *np.multiply(bounds, partners[HOUSEMATE])))
        shared = _shares(data.layout, kind)
        # What a household shares, its twins and namesakes share too.
        shared |= {name: max(share, shared.get(name, 0)) for name, share in housemate.items()}
        relatives[kind] = Relative(odds=rounded(count / size), shared=shared)
    count = min(partners[SAME_NAME], _MOST_SAME_NAMES * partners["match"])
    relatives[SAME_NAME] = Relative(odds=rounded(count / size), shared=dict(HYPOTHESES[SAME_NAME].shared))
    for name, implied_by in counts.implied.items():
        fields[name].implied_by = implied_by
    odds = rounded(partners["match"] / size)
    return Parameters.model_construct(
        odds=odds,
        usual_size=rounded(1 + partners["match"]),
        relatives=relatives,
        fields=fields,
        common_full_names=counts.full_names,
    )
