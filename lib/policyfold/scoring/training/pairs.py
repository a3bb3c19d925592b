"""The pairs of sampled records that weights are fitted to."""

from dataclasses import dataclass

import numpy as np

from policyfold.arrays import Floats, Ints, distinct_pairs, mix, pairs_within
from policyfold.blocking.keys import first_key
from policyfold.fields.layout import Layout
from policyfold.fields.profiles import Profiles
from policyfold.scoring.training.sample import Sample, draw, training_keys

_REACH = 10  # later records of its block that each record is paired with
_RANDOM_PAIRS = 60_000


@dataclass(frozen=True)
class TrainingPairs:
    left: Ints
    right: Ints
    stands_for: Floats  # how many such pairs of the whole store
    # The same for each piece of evidence, but 0 for a pair that was found only because that piece agrees.
    weight_by_group: dict[str, Floats]

    @classmethod
    def of(cls, records: Profiles, layout: Layout, sample: Sample) -> "TrainingPairs":
        keys, share = training_keys(layout), sample.shares.blocks
        hashes = np.array([first_key(records, key) for key in keys], np.int64).reshape(
            len(keys), len(records)
        )
        drawn = np.array([draw(row) < share for row in hashes], bool).reshape(hashes.shape)
        left, right = pairs_sharing_a_key(
            [np.where(chosen, row, 0) for row, chosen in zip(hashes, drawn, strict=True)]
        )
        agree = (hashes[:, left] == hashes[:, right]) & (hashes[:, left] != 0)
        found = agree & drawn[:, left]

        def stands_for(without: str | None) -> Floats:
            usable = [
                at
                for at, key in enumerate(keys)
                if all(layout.fields[p.slot].evidence_group != without for p in key)
            ]
            chance = 1 - (1 - share) ** np.maximum(agree[usable].sum(axis=0), 1)
            return np.asarray(found[usable].any(axis=0) / chance)

        return cls(
            left,
            right,
            stands_for(None),
            {slot.evidence_group: stands_for(slot.evidence_group) for slot in layout.fields},
        )

    def thinned(self, most: int) -> "TrainingPairs":
        kept = np.sort(np.argsort(mix(self.left << 32 | self.right))[:most])
        scale = len(self.left) / max(len(kept), 1)
        by_piece = {
            evidence_group: counts[kept] * scale for evidence_group, counts in self.weight_by_group.items()
        }
        return TrainingPairs(self.left[kept], self.right[kept], self.stands_for[kept] * scale, by_piece)


def pairs_sharing_a_key(keys: list[Ints]) -> tuple[Ints, Ints]:
    """Pairs of rows that share one of the keys."""
    lefts, rights = [np.zeros(0, np.int64)], [np.zeros(0, np.int64)]
    for key in keys:
        rows = np.flatnonzero(key)
        rows = rows[np.argsort(key[rows], kind="stable")]
        left, right = pairs_within(key[rows], _REACH)
        lefts.append(rows[left])
        rights.append(rows[right])
    return distinct_pairs(np.concatenate(lefts), np.concatenate(rights))


def random_pairs(sample: Sample) -> tuple[Ints, Ints]:
    """The singly drawn records are in random order already."""
    return pairs_within(np.zeros(sample.singles, np.int64), -(-_RANDOM_PAIRS // max(sample.singles, 1)))
