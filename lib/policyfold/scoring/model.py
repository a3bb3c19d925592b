"""The model: everything that is learned once and reused night after night."""

from collections import Counter
from functools import cached_property
from typing import Any

import numpy as np
from pydantic import Field

from policyfold.arrays import Strings
from policyfold.blocking.blocks import BlockRule, block_rules
from policyfold.blocking.keys import Key, parse_key
from policyfold.config.schema import Schema
from policyfold.config.settings import Settings
from policyfold.fields.fillers import FIELD_BITS, without_fillers, without_heaped_days, without_policy_roles
from policyfold.fields.layout import Layout
from policyfold.fields.profiles import Profiles
from policyfold.scoring.fellegi_sunter import FellegiSunterScorer
from policyfold.scoring.parameters import Parameters, Stored, TextNoise
from policyfold.scoring.scorer import Scorer
from policyfold.scoring.weighted import WeightedScorer

_MAX_GROWTH, _FEWEST_RECORDS = 2, 50
_MATCHING_SETTINGS = {"keys", "threshold", "min_shared_fields", "comparisons_per_record"}


class Model(Stored):
    """The fillers, blocking keys and scorer for one store. It is sent to every task."""

    raw_schema: Schema
    settings: Settings
    learned_from: int = 0  # the records in the store at the time
    keys: list[list[str]] = Field(default_factory=list)  # the blocking keys of the global pass
    threshold: float | None = None  # from 0 to 1; None for the learned scorer's default
    parameters: Parameters | None = None  # None under the weighted scorer
    text_noise: TextNoise = TextNoise()
    fillers: list[int] = Field(default_factory=list)  # value hashes, sorted
    heaped_days: list[str] = Field(default_factory=list)  # of which a birth date tells only the year
    word_weights: dict[str, float] = Field(default_factory=dict)  # of the words in organisations' names
    # The sources in which a policy's rows repeat one person, as its terms or its vehicles do.
    repeating_sources: list[str] = Field(default_factory=list)
    skewed_blocks: list[int] = Field(default_factory=list)  # those that are too large for one task

    def __getstate__(self) -> dict[str, Any]:
        # The cached properties are left out, and each worker builds them again.
        return {**super().__getstate__(), "__dict__": self._attributes()}

    def _attributes(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in Model.model_fields}

    def replace(self, **changes: Any) -> "Model":
        """Return a copy with some attributes changed, and nothing cached."""
        return Model(**self._attributes() | changes)

    def to_json(self) -> str:
        """Write the model as `state_model` stores it."""
        return self.model_dump_json(indent=1, by_alias=True)

    @cached_property
    def layout(self) -> Layout:
        return Layout(self.raw_schema, self.word_weights)

    @cached_property
    def scorer(self) -> Scorer:
        min_shared = self.settings.min_shared_fields
        if self.parameters:
            return FellegiSunterScorer(self.layout, self.parameters, self.threshold, min_shared)
        assert self.threshold is not None
        return WeightedScorer(self.layout, self.threshold, min_shared, self.text_noise)

    @cached_property
    def block_rules(self) -> list[BlockRule]:
        return block_rules(self.layout, self.settings.keys)

    @cached_property
    def global_keys(self) -> list[Key]:
        return [parse_key(key, self.layout) for key in self.keys]

    def parse_without_fillers(self, cleaned: Strings) -> Profiles:
        """Parse cleaned records into a profile each. `cleaned` keeps learned fillers, so they go here."""
        records = without_fillers(Profiles.parse(cleaned), self.layout, np.array(self.fillers, np.int64))
        records = without_heaped_days(records, self.layout, self.heaped_days)
        return without_policy_roles(records, self.layout, self.repeating_sources)

    def has_configuration(self, schema: Schema, settings: Settings) -> bool:
        """Say whether this schema and these settings would match records as the model's own do."""
        ours, theirs = (side.model_dump(include=_MATCHING_SETTINGS) for side in (self.settings, settings))
        return ours == theirs and schema == self.raw_schema and schema.raw_names == self.raw_schema.raw_names

    def is_outgrown(self, records: int) -> bool:
        """Say whether the store has grown so much that its prior and its term frequencies are stale."""
        return records > _MAX_GROWTH * max(self.learned_from, _FEWEST_RECORDS)

    def filler_counts(self) -> dict[str, int]:
        """Count the fillers in each field."""
        counts = Counter(value_hash & FIELD_BITS for value_hash in self.fillers)
        return {self.layout.fields[at].name: counts[at] for at in sorted(counts)}
