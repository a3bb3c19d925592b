"""Trains a model from the survey of a store: its fillers, its scorer and its blocking keys."""

import numpy as np
import pyarrow as pa

from policyfold.arrays import as_array
from policyfold.blocking.blocks import skewed_blocks
from policyfold.blocking.keys import parse_key
from policyfold.config.settings import Settings
from policyfold.fields.fillers import fillers_in_sample, heaped_days
from policyfold.fields.layout import Layout
from policyfold.fields.profiles import FIELD_SEPARATOR, Profiles
from policyfold.scoring.model import Model
from policyfold.scoring.parameters import TextNoise
from policyfold.scoring.training.fitting import GROUPED_PAIRS, fit_scorer
from policyfold.scoring.training.key_choice import choose_keys, choose_text_keys
from policyfold.scoring.training.parties import organization_words, repeating_sources
from policyfold.scoring.training.sample import Sample, SamplingRates
from policyfold.scoring.training.threshold import learn_lone_column

_WEIGHTED_THRESHOLD = 0.75


def train_model(survey: pa.Table, layout: Layout, settings: Settings, store_size: int) -> Model:
    """Train a model on the SURVEY rows of a store of that many records.

    Raises RefusedError if the setting `keys` is not valid.
    """
    for key in settings.keys or []:
        parse_key(key, layout)
    cleaned = as_array(survey["cleaned"]).drop_null()
    if not len(cleaned):
        # An empty store gets the priors, as one blank record does.
        cleaned = pa.array([FIELD_SEPARATOR * (len(layout.fields) - 1)])
    sample = Sample.of(cleaned, SamplingRates.of(store_size, layout))
    singles = np.arange(sample.singles)

    sampled = Profiles.parse(sample.cleaned)
    sampled_singly = sampled.take(singles)
    common_fillers = fillers_in_sample(sampled_singly, layout)
    fillers = sorted({*filter(None, survey["value_hash"].to_pylist()), *common_fillers.tolist()})
    model = Model(raw_schema=layout.schema, settings=settings, learned_from=store_size, fillers=fillers)
    model = model.replace(
        heaped_days=heaped_days(model.parse_without_fillers(sample.cleaned[: sample.singles]), layout),
        word_weights=organization_words(sampled_singly, layout),
        repeating_sources=repeating_sources(sampled, layout),
    )
    layout = model.layout
    records, budget = model.parse_without_fillers(sample.cleaned), settings.comparisons_per_record
    skewed = skewed_blocks(records.take(singles), model.block_rules, sample.rates.single)

    threshold = None if settings.threshold is None else settings.threshold / 100
    is_weighted = any(column.weight for column in layout.columns.values())
    if is_weighted and threshold is None:
        threshold = _WEIGHTED_THRESHOLD
    if layout.is_lone_column:
        keys = settings.keys or choose_text_keys(records, layout, sample, budget)
        learned, noise = learn_lone_column(records, layout, keys, GROUPED_PAIRS)
        noise = TextNoise() if is_weighted else noise
        return model.replace(
            skewed_blocks=skewed,
            keys=keys,
            threshold=learned if threshold is None else threshold,
            text_noise=noise,
        )
    # The weighted scorer does not use the parameters, but they show which keys find the matches.
    parameters, matches, stock_names = fit_scorer(records, layout, sample)
    keys = settings.keys or choose_keys(records, layout, sample, matches, budget)
    return model.replace(
        fillers=sorted({*fillers, *stock_names.tolist()}),
        skewed_blocks=skewed,
        keys=keys,
        threshold=threshold,
        parameters=None if is_weighted else parameters,
    )
