"""Estimates one field's m and u probabilities from counts of its levels: EM's maximisation step."""

import numpy as np

from policyfold.arrays import Floats
from policyfold.fields.comparison import Comparison
from policyfold.scoring.parameters import (
    CONTEXTS,
    FINER_AGREED,
    FINER_DIFFERED,
    FieldParameters,
    LevelParameters,
)
from policyfold.scoring.training.frequencies import TermFrequencies

# The strength of the priors, as pseudo-counts.
PRIOR_MATCHES, PRIOR_STRANGERS = 200, 300


# A kind of error that the sample lacks may turn up later, so a rare level keeps this share of its prior m.
_LEAST_OF_PRIOR, _RARE = 0.2, 0.02


def rounded(number: float) -> float:
    return float(f"{number:.4g}")


def field_parameters(
    comparison: Comparison, m_counts: Floats, u_counts: Floats, frequencies: TermFrequencies
) -> FieldParameters:
    """Smooth the counts, which are by context and level, towards the levels' priors."""
    levels, contexts = comparison.levels, {}
    agrees = np.array([level.agrees for level in levels])
    same_form = np.array([[one.form == other.form for other in levels] for one in levels])
    u = _u_probabilities(comparison, u_counts.sum(axis=0), same_form)
    # After a move the coarser parts agree less often, and at the same street they seldom differ.
    prior_factors = {FINER_DIFFERED: np.where(agrees, 0.3, 1), FINER_AGREED: np.where(agrees, 1, 0.1)}
    for context in range(len(CONTEXTS) if comparison.evidence_group else 1):
        prior = np.array([level.m for level in levels]) * prior_factors.get(context, 1)
        counts = m_counts[context] + prior / (same_form @ prior) * PRIOR_MATCHES
        m = np.clip(
            counts / (same_form @ counts),
            np.minimum(prior, _RARE) * _LEAST_OF_PRIOR,
            [level.most_m for level in levels],
        )
        weights = _falling_weights(comparison, m, u)
        if comparison.is_rule:
            m, u = prior, np.array([level.u for level in levels])
            weights = np.log2(m / u)
        contexts[CONTEXTS[context]] = {
            level.name: LevelParameters(m=rounded(m[at]), u=rounded(u[at]), match_weight=weight)
            for at, (level, weight) in enumerate(zip(levels, np.round(weights, 3), strict=True))
        }
    # Validation is skipped, since it would copy thousands of frequencies on every iteration.
    common, rare = frequencies.common, rounded(min(frequencies.rare, u[0]))
    return FieldParameters.model_construct(contexts=contexts, rare_frequency=rare, frequencies=common)


def _u_probabilities(comparison: Comparison, counts: Floats, same_form: Floats) -> Floats:
    """Estimate u. A level too rare to be seen keeps its prior; one seen more than once follows the data."""
    prior, totals = np.array([level.u for level in comparison.levels]), same_form @ counts
    pseudo_counts = np.maximum(PRIOR_STRANGERS, 1 / prior)
    smoothed = (counts + pseudo_counts * prior) / (totals + pseudo_counts)
    return np.asarray(np.maximum(smoothed, (counts - 1) / (totals + PRIOR_STRANGERS)))


def _falling_weights(comparison: Comparison, m: Floats, u: Floats) -> Floats:
    """Return log2(m / u), with ranked levels pooled wherever the closer one would weigh less."""
    weights = np.log2(m / u)
    for form in comparison.forms:
        pools: list[list[int]] = []
        for at in (at for at in form if comparison.levels[at].is_ranked):
            pools.append([at])
            while len(pools) > 1 and _ratio(m, u, pools[-2]) < _ratio(m, u, pools[-1]):
                pools[-2:] = [pools[-2] + pools[-1]]
        for pool in pools:
            weights[pool] = np.log2(_ratio(m, u, pool))
        weights[form] = np.clip(weights[form], weights[form[-1]], weights[form[0]])
    return np.asarray(weights)


def _ratio(m: Floats, u: Floats, levels: list[int]) -> float:
    return float(m[levels].sum() / u[levels].sum())
