"""The pairs of sampled records that the model is trained on."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from policyfold.arrays import Floats, Ints, distinct_pairs, integers, mix, pairs_within
from policyfold.blocking.keys import combine, first_key
from policyfold.fields.layout import Layout
from policyfold.fields.profiles import Profiles
from policyfold.scoring.training.sample import Sample, draw, training_keys

_REACH = 10  # later records of its block that each record is paired with
_RANDOM_PAIRS = 60_000


@dataclass(frozen=True)
class TrainingPairs:
    """Pairs of sampled records that share a training key."""

    left: Ints
    right: Ints
    sample_weight: Floats  # how many of the whole store's pairs each one stands for
    # The same for training each evidence group. A pair found only because that group agrees would bias
    # its m probabilities, and so has the weight 0.
    weight_by_group: dict[str, Floats]

    @classmethod
    def of(cls, records: Profiles, layout: Layout, sample: Sample) -> Self:
        """Pair the sample's `records` within each sampled block."""
        keys, rate = training_keys(layout), sample.rates.blocks
        hashes = integers([first_key(records, key) for key in keys]).reshape(len(keys), len(records))
        is_sampled = draw(hashes) < rate
        left, right = pairs_sharing_a_key(list(np.where(is_sampled, hashes, 0)))
        agree = (hashes[:, left] == hashes[:, right]) & (hashes[:, left] != 0)
        found = agree & is_sampled[:, left]
        groups_of_key = [{layout.fields[part.field_index].evidence_group for part in key} for key in keys]

        def weight(without: str | None) -> Floats:
            usable = [at for at, groups in enumerate(groups_of_key) if without not in groups]
            chance = 1 - (1 - rate) ** np.maximum(agree[usable].sum(axis=0), 1)
            return np.asarray(found[usable].any(axis=0) / chance)

        by_group = {field.evidence_group: weight(field.evidence_group) for field in layout.fields}
        return cls(left, right, weight(None), by_group)

    def thinned(self, most: int) -> Self:
        """Keep at most that many pairs, and scale their weights up to match."""
        kept = np.sort(choose_pairs(self.left, self.right, most))
        scale = len(self.left) / max(len(kept), 1)
        by_group = {group: weights[kept] * scale for group, weights in self.weight_by_group.items()}
        return type(self)(self.left[kept], self.right[kept], self.sample_weight[kept] * scale, by_group)


def pairs_sharing_a_key(keys: list[Ints]) -> tuple[Ints, Ints]:
    """Return the distinct pairs of rows that agree in any of the key columns, where 0 is no key."""
    lefts, rights = [np.zeros(0, np.int64)], [np.zeros(0, np.int64)]
    for key in keys:
        rows = np.flatnonzero(key)
        rows = rows[np.argsort(key[rows], kind="stable")]
        left, right = pairs_within(key[rows], _REACH)
        lefts.append(rows[left])
        rights.append(rows[right])
    return distinct_pairs(np.concatenate(lefts), np.concatenate(rights))


def pairs_of_one_name(records: Profiles, layout: Layout) -> tuple[Ints, Ints]:
    """Pair the records that have one given name and surname, to find how many clients hold each name."""
    fields = [
        records.fields[at] for name in ("given_name", "surname") if (at := layout.index_of(name)) is not None
    ]
    return pairs_sharing_a_key(
        [combine([field.first(field.values.hashes) for field in fields])] if len(fields) == 2 else []
    )


def choose_pairs(left: Ints, right: Ints, most: int) -> Ints:
    """Return the indices of at most that many pairs, chosen by hash."""
    return np.argsort(mix(left << 32 | right))[:most]


def random_pairs(sample: Sample) -> tuple[Ints, Ints]:
    """Pair each singly sampled record with the next few. They are in random order already."""
    return pairs_within(np.zeros(sample.singles, np.int64), -(-_RANDOM_PAIRS // max(sample.singles, 1)))
