"""Everything that is settled once and reused night after night: fillers, keys, weights, the threshold."""

from collections import Counter
from functools import cached_property
from typing import Any

import numpy as np
from pydantic import BaseModel

from policyfold.arrays import Strings
from policyfold.blocking.blocks import BlockRule, block_rules
from policyfold.blocking.keys import Key, parse_key
from policyfold.config.columns import Columns
from policyfold.config.settings import Settings
from policyfold.fields.fillers import FIELD_BITS, without_fillers
from policyfold.fields.layout import Layout
from policyfold.fields.profiles import Profiles
from policyfold.scoring.fellegi_sunter import FellegiSunterScorer
from policyfold.scoring.parameters import SMALLEST_STORE, Parameters
from policyfold.scoring.scorer import Scorer
from policyfold.scoring.weighted import WeightedScorer

_MOST_GROWTH = 4
_MATCHING_SETTINGS = {"keys", "threshold", "min_shared_fields", "comparisons_per_record"}


class Model(BaseModel):
    columns: Columns
    settings: Settings
    learned_from: int = 0  # records
    keys: list[list[str]] = []  # the global pass's
    threshold: float | None = None  # from 0 to 1; None for the learned scorer's default
    weights: Parameters | None = None  # None under the weighted scorer
    fillers: list[int] = []  # marks, sorted
    crowded_blocks: list[int] = []  # too large for one task

    def __getstate__(self) -> dict[str, Any]:
        # What is cached below is rebuilt on each worker.
        return {
            **super().__getstate__(),
            "__dict__": {name: getattr(self, name) for name in Model.model_fields},
        }

    def replace(self, **changes: Any) -> "Model":
        return Model(**{name: getattr(self, name) for name in Model.model_fields} | changes)

    @cached_property
    def layout(self) -> Layout:
        return Layout.of(self.columns)

    @cached_property
    def scorer(self) -> Scorer:
        if self.weights:
            return FellegiSunterScorer(
                self.layout, self.weights, self.threshold, self.settings.min_shared_fields
            )
        assert self.threshold is not None
        return WeightedScorer(self.layout, self.threshold, self.settings.min_shared_fields)

    @cached_property
    def block_rules(self) -> list[BlockRule]:
        return block_rules(self.layout, self.settings.keys)

    @cached_property
    def global_keys(self) -> list[Key]:
        return [parse_key(key, self.layout) for key in self.keys]

    def records(self, cleaned: Strings) -> Profiles:
        """Cleaned records as profiles of one, without their fillers."""
        return without_fillers(Profiles.parse(cleaned), self.layout, np.array(self.fillers, np.int64))

    def matches(self, columns: Columns, settings: Settings) -> bool:
        """Whether records would be packed and matched as they were when this model was made."""
        ours, theirs = (side.model_dump(include=_MATCHING_SETTINGS) for side in (self.settings, settings))
        same_fields = list(self.columns.fields.items()) == list(columns.fields.items())
        return ours == theirs and same_fields and self.columns.recency == columns.recency

    def is_outgrown(self, records: int) -> bool:
        """In a much larger store, what was rare is common, and the stored odds would merge namesakes."""
        return records > _MOST_GROWTH * max(self.learned_from, SMALLEST_STORE)

    def filler_counts(self) -> dict[str, int]:
        """How many values are ignored in each field."""
        counts = Counter(mark & FIELD_BITS for mark in self.fillers)
        return {self.layout.fields[slot].name: counts[slot] for slot in sorted(counts)}
