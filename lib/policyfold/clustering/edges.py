"""The global pass: profiles that share a key meet, and plausible pairs are linked."""

import numpy as np
import pyarrow as pa

from policyfold.arrays import (
    Flags,
    Floats,
    Ints,
    Strings,
    integers,
    pairs_within,
    run_lengths,
    run_starts,
)
from policyfold.blocking.keys import MAX_KEY_BLOCK
from policyfold.fields.layout import Layout
from policyfold.fields.profiles import Profiles
from policyfold.scoring.model import Model
from policyfold.scoring.value_pairs import ValuePairs

_OVERSIZED_REACH = 2  # enough to keep one huge client's profiles linked


def candidate_pairs(key: Ints, node: Ints) -> pa.Table:
    """From whole keys, the pairs of nodes that meet, `left` < `right`.

    In an oversized block each node meets only the next few. Such a block is reported in a row of its
    own, which has its size in `oversized` and its key on both sides.
    """
    order = np.argsort(key)
    sizes = run_lengths(key[order])
    order = order[np.repeat(sizes > 1, sizes)]
    order = order[np.lexsort((node[order], key[order]))]
    order = order[run_starts(key[order], node[order])]
    key, node = key[order], node[order]
    sizes = run_lengths(key)
    oversized = sizes > MAX_KEY_BLOCK
    left, right = pairs_within(key, np.repeat(np.where(oversized, _OVERSIZED_REACH, MAX_KEY_BLOCK), sizes))
    reported = key[run_starts(key)[oversized]]
    return pa.table(
        {
            "left": np.concatenate([node[left], reported]),
            "right": np.concatenate([node[right], reported]),
            "oversized": np.concatenate([np.zeros_like(left), sizes[oversized]]),
        }
    )


def score_packed(left: Strings, right: Strings, model: Model) -> tuple[Flags, Floats]:
    """`link` for aligned arrays of packed profiles."""
    encoded = pa.concat_arrays([left, right]).dictionary_encode()
    rows = integers(encoded.indices)
    return score_edges(Profiles.parse(encoded.dictionary), rows[: len(left)], rows[len(left) :], model)


def score_edges(profiles: Profiles, left: Ints, right: Ints, model: Model) -> tuple[Flags, Floats]:
    """Which pairs are to be judged together, and their scores. A shared SSN is always worth a look."""
    scores = model.scorer.score_within(profiles, left, right)
    return (scores >= model.scorer.plausible) | share_an_ssn(profiles, left, right, model.layout), scores


def share_an_ssn(profiles: Profiles, left: Ints, right: Ints, layout: Layout) -> Flags:
    slot = layout.find("ssn")
    if slot is None:
        return np.zeros(len(left), bool)
    cells, partial = profiles.fields[slot], layout.fields[slot].comparison.partial
    assert partial
    met = ValuePairs.of(cells, left, cells, right)
    equal = (met.left == met.right) & ~cells.values.feature(partial)[met.left]
    return np.bincount(met.owner[equal], minlength=len(left)) > 0
