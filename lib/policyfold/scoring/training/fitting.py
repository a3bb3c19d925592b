"""Fits the learned scorer to the sample. A first fit groups it, so that the second can count by client."""

from typing import NamedTuple

import numpy as np

from policyfold.arrays import Flags, Ints, Pairs, component_labels, distinct_pairs, first_of_each
from policyfold.fields.fillers import filler_hashes, without_fillers
from policyfold.fields.layout import Layout
from policyfold.fields.profiles import Profiles
from policyfold.scoring.fellegi_sunter import FellegiSunterScorer
from policyfold.scoring.levels import compare_pairs
from policyfold.scoring.parameters import Parameters
from policyfold.scoring.training import em
from policyfold.scoring.training.correlations import common_full_names, implied_fields
from policyfold.scoring.training.frequencies import (
    TermFrequencies,
    repeat_weights,
    stock_values,
    term_frequencies,
)
from policyfold.scoring.training.key_choice import Matches
from policyfold.scoring.training.pairs import TrainingPairs, pairs_of_one_name, random_pairs
from policyfold.scoring.training.sample import Sample

_FITTED_PAIRS, GROUPED_PAIRS = 100_000, 400_000


class Fitted(NamedTuple):
    parameters: Parameters
    matches: Matches
    stock_names: Ints  # their value hashes, which the parameters take for fillers


def fit_scorer(records: Profiles, layout: Layout, sample: Sample) -> Fitted:
    """Run EM twice on the sample's `records`."""
    all_pairs, singles = (
        TrainingPairs.of(records, layout, sample).thinned(GROUPED_PAIRS),
        np.arange(sample.singles),
    )
    data = _compared(records, layout, sample, all_pairs.thinned(_FITTED_PAIRS))
    by_record = em.ValueCounts(_frequencies(records.take(singles), layout, singles), {}, {})
    parameters = em.fit(em.prior_parameters(data, by_record), data, by_record)

    of_one_name = pairs_of_one_name(records.take(singles), layout)
    left, right = distinct_pairs(*map(np.append, (all_pairs.left, all_pairs.right), of_one_name))
    scorer = FellegiSunterScorer(layout, parameters)
    scores = scorer.score_within(records, left, right)

    def labels(joined: Flags) -> Ints:
        return component_labels(left[joined], right[joined], len(records))

    is_match = scores >= scorer.threshold
    if len(stock_names := _stock_names(records, layout, (left[is_match], right[is_match]))):
        records = without_fillers(records, layout, stock_names)
        data = _compared(records, layout, sample, data.pairs)
    client = labels(is_match)
    # A client left in parts would make its own name look common, so here even odds are enough to join two.
    one_each = records.take(first_of_each(labels(scores >= 0)[singles], -records.completeness()[singles]))
    frequencies = _frequencies(records.take(singles), layout, client)
    by_client = em.ValueCounts(
        frequencies, implied_fields(one_each, layout), common_full_names(one_each, layout)
    )
    parameters = em.fit(parameters, data, by_client)

    matches = _matches(parameters, data)
    clients = records.merge(np.arange(len(records)), client, len(records))
    for field, values in zip(layout.fields, clients.fields, strict=True):
        parameters.fields[field.name].repeat_weights = repeat_weights(field.comparison, values)
    return Fitted(em.with_fixed_hypotheses(parameters), matches, stock_names)


def _compared(records: Profiles, layout: Layout, sample: Sample, pairs: TrainingPairs) -> em.TrainingData:
    left, right = random_pairs(sample)
    levels = compare_pairs(layout, records, pairs.left, records, pairs.right)
    return em.TrainingData(
        layout, sample.store_size, pairs, levels, compare_pairs(layout, records, left, records, right)
    )


def _frequencies(singles: Profiles, layout: Layout, client: Ints) -> list[TermFrequencies]:
    both = zip(layout.fields, singles.fields, strict=True)
    return [term_frequencies(field.comparison, values, client) for field, values in both]


def _stock_names(records: Profiles, layout: Layout, matches: Pairs) -> Ints:
    """Return the sorted value hashes of the stock names, given pairs of records that are one client."""
    compared, found = compare_pairs(layout, records, matches[0], records, matches[1]), [np.zeros(0, np.int64)]
    for at, field in enumerate(layout.fields):
        if field.comparison.name in ("given_name", "surname"):
            is_stock = stock_values(field.comparison, compared[at])
            found.append(filler_hashes(records, layout, at, is_stock))
    return np.sort(np.concatenate(found))


def _matches(parameters: Parameters, data: em.TrainingData) -> Matches:
    scorer, pairs = FellegiSunterScorer(data.layout, parameters), data.pairs
    odds = scorer.odds(data.levels)
    is_match = odds.score() >= 0
    return Matches(
        pairs.left,
        pairs.right,
        unbiased={group: is_match & (weights > 0) for group, weights in pairs.weight_by_group.items()},
        match_weights={group: np.log2(factor) for group, factor in odds.bayes_factors.items()},
        needed_weight=scorer.edge_threshold - np.log2(parameters.odds),
        in_store=max(float(pairs.sample_weight[is_match].sum()), 1.0),
    )
