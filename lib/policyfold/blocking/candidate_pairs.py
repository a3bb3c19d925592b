"""The candidate pairs of the global pass: profiles that share a blocking key."""

import numpy as np
import pyarrow as pa

from policyfold.arrays import integers, pairs_within, run_lengths, run_starts

# `left` and `right` are leader hashes, the smaller first, and `oversized` is 0. A row that reports an
# oversized block is no pair: it has the block's size in `oversized` and its key on both sides.
CANDIDATE_PAIRS = pa.schema({"left": pa.int64(), "right": pa.int64(), "oversized": pa.int64()})
MAX_KEY_BLOCK = 60  # profiles that can share a key and still all be compared with each other
OVERSIZED_REACH = 2  # in a larger block each is paired with this many, which keeps a huge client connected


def candidate_pairs(keys: pa.Table) -> pa.Table:
    """Return CANDIDATE_PAIRS from rows of `key` and `leader_hash`. All the rows of a key must be there."""
    key, leader = integers(keys["key"]), integers(keys["leader_hash"])
    # Most keys have one holder. Dropping those first makes the two-column sort cheap.
    order = np.argsort(key)
    sizes = run_lengths(key[order])
    order = order[np.repeat(sizes > 1, sizes)]
    order = order[np.lexsort((leader[order], key[order]))]
    order = order[run_starts(key[order], leader[order])]
    key, leader = key[order], leader[order]
    sizes = run_lengths(key)
    oversized = sizes > MAX_KEY_BLOCK
    left, right = pairs_within(key, np.repeat(np.where(oversized, OVERSIZED_REACH, MAX_KEY_BLOCK), sizes))
    reported = key[run_starts(key)[oversized]]
    pairs = [leader[left], leader[right], np.zeros_like(left)]
    reports = [reported, reported, sizes[oversized]]
    return pa.table(list(map(np.append, pairs, reports)), schema=CANDIDATE_PAIRS)
