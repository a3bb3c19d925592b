"""From a sample to a model."""

import numpy as np
import pyarrow as pa

from policyfold.arrays import Ints, components, mix
from policyfold.blocking.blocks import crowded_blocks
from policyfold.blocking.keys import first_key, parse_key
from policyfold.config.columns import FIELD_SEPARATOR
from policyfold.fields.fillers import fillers_in_sample
from policyfold.fields.kinds.free_text import text_similarity
from policyfold.fields.layout import Layout
from policyfold.fields.profiles import Profiles
from policyfold.scoring.fellegi_sunter import FellegiSunterScorer
from policyfold.scoring.levels import compare_pairs
from policyfold.scoring.model import Model
from policyfold.scoring.parameters import Parameters
from policyfold.scoring.training.em import Evidence, ValueFrequencies, improve, prior_weights
from policyfold.scoring.training.frequencies import attested_bits, value_shares
from policyfold.scoring.training.key_choice import TruePairs, choose_keys, choose_text_keys
from policyfold.scoring.training.pairs import TrainingPairs, pairs_sharing_a_key, random_pairs
from policyfold.scoring.training.sample import Sample
from policyfold.scoring.training.threshold import best_agreement, plateau
from policyfold.scoring.weighted import WeightedScorer

_ROUNDS, _FITTED_PAIRS, _GROUPED_PAIRS = 5, 100_000, 400_000
_WEIGHTED_THRESHOLD = 75


def train_model(blank: Model, sample: Sample) -> Model:
    """`blank` holds the columns, the settings, and the fillers that were found in the whole store."""
    layout, settings = blank.layout, blank.settings
    for key in settings.keys or []:
        parse_key(key, layout)
    if not len(sample.cleaned):
        # An empty store gets the priors, as one blank record does.
        sample = Sample.of(pa.array([FIELD_SEPARATOR * (len(layout.fields) - 1)]), sample.shares)
    singles = Profiles.parse(sample.cleaned).take(np.arange(sample.singles))
    model = blank.replace(fillers=sorted({*blank.fillers, *fillers_in_sample(singles, layout).tolist()}))
    records = model.records(sample.cleaned)
    crowded = crowded_blocks(records.take(np.arange(sample.singles)), model.block_rules, sample.shares.single)
    model = model.replace(crowded_blocks=crowded)
    threshold = None if settings.threshold is None else settings.threshold / 100
    if len(layout.fields) == 1 and layout.by_column:
        keys = settings.keys or choose_text_keys(records, layout, sample, settings.comparisons_per_record)
        return model.replace(keys=keys, threshold=_lone_threshold(model, records, keys))
    # The weighted scorer has no use for learned weights, but they tell which keys find the true pairs.
    weights, true = _fit(records, layout, sample)
    keys = settings.keys or choose_keys(records, layout, sample, true, settings.comparisons_per_record)
    if layout.by_column:
        return model.replace(
            keys=keys, threshold=_WEIGHTED_THRESHOLD / 100 if threshold is None else threshold
        )
    return model.replace(keys=keys, threshold=threshold, weights=weights)


def _lone_threshold(model: Model, records: Profiles, keys: list[list[str]]) -> float:
    (field,) = model.columns.fields.values()
    if model.settings.threshold is not None:
        return model.settings.threshold / 100
    if field.weight:
        return _WEIGHTED_THRESHOLD / 100
    if not model.layout.fields[0].comparison.is_text:
        return 1.0
    left, right = pairs_sharing_a_key([first_key(records, parse_key(key, model.layout)) for key in keys])
    kept = np.argsort(mix(left << 32 | right))[:_GROUPED_PAIRS]
    left, right, texts = left[kept], right[kept], records.fields[0]
    codes = texts.first(np.arange(len(texts.values)))
    likeness = text_similarity(texts.values, codes[left], codes[right])
    threshold = plateau(left, right, likeness, len(records))
    if not field.similarity:
        return threshold
    # The named similarities score copies and lookalikes too much alike to show a plateau of their own.
    named = WeightedScorer(model.layout, 0, 1).score_within(records, left, right)
    return best_agreement(named, likeness >= threshold)


def _fit(records: Profiles, layout: Layout, sample: Sample) -> tuple[Parameters, TruePairs]:
    """Fits twice: the first fit groups the sample, so that the second can count values by client."""
    all_pairs = TrainingPairs.of(records, layout, sample).thinned(_GROUPED_PAIRS)
    pairs, (left, right) = all_pairs.thinned(_FITTED_PAIRS), random_pairs(sample)
    graded = compare_pairs(layout, records, pairs.left, records, pairs.right)
    evidence = Evidence(
        layout, sample.store_size, pairs, graded, compare_pairs(layout, records, left, records, right)
    )
    singles = records.take(np.arange(sample.singles))
    shares = _value_shares(singles, layout, np.arange(sample.singles))
    weights = _improved(prior_weights(evidence, shares), evidence, shares)
    scorer = FellegiSunterScorer(layout, weights, None, 1)
    same = scorer.score_within(records, all_pairs.left, all_pairs.right) >= scorer.threshold
    client = components(all_pairs.left[same], all_pairs.right[same], len(records))
    weights = _improved(weights, evidence, _value_shares(singles, layout, client))
    true = _true_pairs(weights, evidence)
    clients = records.merge(np.arange(len(records)), client, len(records))
    for slot, cells in zip(layout.fields, clients.fields, strict=True):
        weights.slots[slot.name].attested = attested_bits(slot.comparison, cells)
    return weights, true


def _improved(weights: Parameters, evidence: Evidence, shares: list[ValueFrequencies]) -> Parameters:
    for _ in range(_ROUNDS):
        weights = improve(weights, evidence, shares)
    return weights


def _value_shares(singles: Profiles, layout: Layout, client: Ints) -> list[ValueFrequencies]:
    return [
        value_shares(cells, client)
        if any(grade.term_frequency for grade in slot.comparison.grades)
        else ({}, 1.0)
        for slot, cells in zip(layout.fields, singles.fields, strict=True)
    ]


def _true_pairs(weights: Parameters, evidence: Evidence) -> TruePairs:
    scorer, pairs = FellegiSunterScorer(evidence.layout, weights, None, 1), evidence.pairs
    verdicts = scorer.judge(evidence.graded)
    same = verdicts.score() >= 0
    return TruePairs(
        pairs.left,
        pairs.right,
        {evidence_group: same & (counts > 0) for evidence_group, counts in pairs.weight_by_group.items()},
        {evidence_group: np.log2(likelihood) for evidence_group, likelihood in verdicts.likelihoods.items()},
        scorer.plausible - np.log2(weights.odds),
        max(float(pairs.stands_for[same].sum()), 1.0),
    )
