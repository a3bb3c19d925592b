"""The sample. It is drawn by content, so neither row order nor ids change it.

A few records taken at random from millions hold no two of one client. So the sample has two parts:
records drawn one by one, which show strangers and how common values are, and whole blocks of the
*training keys*, which show one client's records side by side.
"""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pyarrow as pa

from policyfold.arrays import Floats, Ints, Strings, hash_strings, mix, rank_within
from policyfold.blocking.keys import Key, Part, first_key
from policyfold.fields.layout import Layout
from policyfold.fields.profiles import Profiles

SINGLE_RECORDS = 60_000
BLOCKED_RECORDS = 50_000
_MAX_BLOCK = 40  # records kept of one drawn block
_MAX_TRAINING_KEYS = 10


def training_keys(layout: Layout) -> list[Key]:
    """Each distinctive field alone, then pairs of the others."""
    usable = [slot for slot in layout.fields if slot.comparison.key_parts]
    parts = {slot.name: Part.parse(slot.comparison.key_parts[0].format(slot.name), layout) for slot in usable}
    alone = [(parts[slot.name],) for slot in usable if slot.comparison.distinctive]
    others = [slot for slot in usable if not slot.comparison.distinctive]
    pairs = [pair for pair in combinations(others, 2) if pair[0].evidence_group != pair[1].evidence_group]
    pairs.sort(
        key=lambda pair: pair[0].comparison.grades[0].strangers * pair[1].comparison.grades[0].strangers
    )
    selective = [
        pair for pair in pairs if pair[0].comparison.identifying and pair[1].comparison.identifying
    ] or pairs
    return [*alone[: _MAX_TRAINING_KEYS // 2], *((parts[a.name], parts[b.name]) for a, b in selective)][
        :_MAX_TRAINING_KEYS
    ]


def draw(hashes: Ints) -> Floats:
    """A number from 0 up to 1 for each hash, and 1 for none. Whatever draws under a share is sampled."""
    return np.where(hashes != 0, (mix(hashes + 1) >> 11 & (1 << 53) - 1) / (1 << 53), 1.0)


def single_draws(cleaned: Strings) -> Floats:
    return draw(hash_strings(cleaned) | 1)


def block_draws(records: Profiles, layout: Layout) -> Floats:
    """The lowest draw among each record's training keys."""
    draws = [draw(first_key(records, key)) for key in training_keys(layout)]
    return np.asarray(np.min([np.ones(len(records)), *draws], axis=0))


@dataclass(frozen=True)
class SamplingRates:
    single: float
    blocks: float

    @classmethod
    def of(cls, rows: int, layout: Layout) -> "SamplingRates":
        if rows <= SINGLE_RECORDS:
            return cls(1.0, 1.0)
        return cls(SINGLE_RECORDS / rows, BLOCKED_RECORDS / rows / max(len(training_keys(layout)), 1))


def drawn(records: pa.Table, shares: SamplingRates) -> pa.Table:
    """The sampled among cleaned records, each once. Drawing again from what parts gave gives the whole's."""
    single, block = np.asarray(records["single_draw"]), np.asarray(records["block_draw"])
    rows = np.flatnonzero((single < shares.single) | (block < shares.blocks))
    rows = rows[np.unique(single[rows], return_index=True)[1]]
    kept = (single[rows] < shares.single) | (rank_within(block[rows].view(np.int64)) < _MAX_BLOCK)
    return records.select(["cleaned", "single_draw", "block_draw"]).take(rows[kept])


@dataclass(frozen=True)
class Sample:
    cleaned: Strings  # distinct records in order of their single draw, so those drawn singly come first
    singles: int
    shares: SamplingRates

    @classmethod
    def of(cls, cleaned: Strings, shares: SamplingRates) -> "Sample":
        distinct = cleaned.unique()
        draws = single_draws(distinct)
        return cls(distinct.take(np.argsort(draws)), int((draws < shares.single).sum()), shares)

    @property
    def store_size(self) -> float:
        """Distinct records in the whole store."""
        return max(self.singles / self.shares.single, 1)
