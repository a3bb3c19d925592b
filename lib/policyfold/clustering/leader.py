"""The algorithm of the block pass: leader clustering within each block, with centroid reassessment.

The groups that it makes are provisional. Each is known by its *leader*, which is its centroid at the end
of this pass, and the global pass compares them across blocks.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from policyfold.arrays import (
    Flags,
    Floats,
    Ints,
    as_array,
    first_of_each,
    hash_strings,
    mix,
    rank_within,
    run_lengths,
    spans,
    with_columns,
)
from policyfold.blocking.blocks import sub_blocks, whole_blocks
from policyfold.blocking.keys import key_lists
from policyfold.clustering.centroid import centroids_by_total, totals_with_own_copies
from policyfold.clustering.constraints import Overrides, is_named
from policyfold.clustering.distinct import DistinctRecords, content_hashes, id_ranks
from policyfold.fields.profiles import Profiles
from policyfold.scoring.model import Model
from policyfold.scoring.scorer import Scorer

# These two sets of columns are added to each cleaned record. The first is kept, as the key index.
KEY_INDEX_COLUMNS = pa.schema(
    {
        "leader_id": pa.string(),  # the record id of its leader
        "profile": pa.string(),  # on a leader's row, the packed profile of its group; otherwise null
        "keys": pa.list_(pa.int64()),  # on a leader's row, the blocking keys of that profile
    }
)
LEADER_COLUMNS = pa.schema(
    {
        "content_hash": pa.int64(),
        "leader_hash": pa.int64(),  # the content hash of its leader
        "incoherent": pa.bool_(),  # whether two members of its group would not match each other
    }
)
_MAX_BLOCK = 48  # a block that more key parts cannot split is cut up; the global pass joins it again


def block_of(cleaned: pa.Table, model: Model) -> Ints:
    """Return each record's block. A record with no usable key shares a block only with its copies."""
    values = as_array(cleaned["cleaned"])
    return whole_blocks(
        model.parse_without_fillers(values), model.block_rules, model.skewed_blocks, hash_strings(values)
    )


def cluster_blocks(cleaned: pa.Table, model: Model, overrides: Overrides) -> pa.Table:
    """Cluster cleaned records that make up whole blocks, and add KEY_INDEX_COLUMNS and LEADER_COLUMNS.

    A record that an override names stays alone, and refinement places it.
    """
    ids, values = as_array(cleaned["record_id"]), as_array(cleaned["cleaned"])
    records, stays_alone = model.parse_without_fillers(values), is_named(ids, overrides)
    content_hash = content_hashes(ids, values, records, model.scorer, stays_alone)
    distinct = DistinctRecords.of(content_hash, id_ranks(ids), records)
    block = sub_blocks(distinct.profiles, model.block_rules, model.skewed_blocks, distinct.content_hash)
    block = mix(block + rank_within(block) // _MAX_BLOCK)
    block = np.where(stays_alone[distinct.row], distinct.content_hash, block)
    centroid, incoherent = leader_clustering(distinct.profiles, block, distinct.copies, model.scorer)

    leaders, group = np.unique(centroid, return_inverse=True)
    profiles = distinct.profiles.merge(np.arange(len(distinct)), group, len(leaders))
    leader_row = distinct.row[centroid[distinct.of_row]]
    group_if_leader = pa.array(group[distinct.of_row], mask=leader_row != np.arange(len(ids)))
    return with_columns(
        cleaned,
        [*KEY_INDEX_COLUMNS, *LEADER_COLUMNS],
        leader_id=ids.take(leader_row),
        profile=profiles.pack().take(group_if_leader),
        keys=key_lists(profiles, model.global_keys).take(group_if_leader),
        content_hash=content_hash,
        leader_hash=content_hash[leader_row],
        incoherent=incoherent[distinct.of_row],
    )


def profiles_and_keys(records: pa.Table) -> tuple[pa.Table, pa.Table]:
    """Return what the global pass needs: each `leader_hash` with its `profile`, and with each `key`."""
    leaders = records.select(["leader_hash", "profile", "keys"]).filter(pc.is_valid(records["profile"]))
    keys = as_array(leaders["keys"])
    holders = leaders["leader_hash"].take(pc.list_parent_indices(keys))
    return leaders.drop(["keys"]), pa.table({"key": keys.flatten(), "leader_hash": holders})


def leader_clustering(profiles: Profiles, block: Ints, copies: Ints, scorer: Scorer) -> tuple[Ints, Flags]:
    """Return the row of each record's centroid, and whether its group is incoherent.

    Records are taken in row order. Each joins the best centroid of its block, if that one reaches
    `leader_threshold` and no other is nearly as good. Otherwise it starts a group. All blocks advance
    together, so that step r scores the r-th record of every block in one batch. Time grows with the
    square of a block's size.
    """
    state = _LeaderState(profiles, block, copies, scorer)
    for step in range(1, int(state.position.max(initial=0)) + 1):
        state.assign(step)
    return state.centroid[state.group], state.weakest[state.group] < scorer.threshold


class _LeaderState:
    """The groups so far. A group is known by its first record, which indexes `centroid` and `weakest`."""

    def __init__(self, profiles: Profiles, block: Ints, copies: Ints, scorer: Scorer) -> None:
        self._profiles, self._copies, self._scorer = profiles, copies, scorer
        self._order = np.argsort(block, kind="stable")
        self.position = spans(run_lengths(block[self._order]))[1]  # in its block, for each of `_order`
        self.group, self.centroid = np.arange(len(block)), np.arange(len(block))
        self.weakest = np.full(len(block), np.inf)  # the lowest score between two members
        self._totals = totals_with_own_copies(profiles, self.group, copies, scorer)

    def assign(self, step: int) -> None:
        """Score the record at that position of each block against the centroids before it."""
        at = np.flatnonzero(self.position == step)
        records, earlier = self._order[at], self._order[at[:, None] - np.arange(step, 0, -1)]
        scores = np.full(earlier.shape, -np.inf)
        row, column = np.nonzero(self.group[earlier] == earlier)
        scores[row, column] = self._score(records[row], self.centroid[earlier[row, column]])
        choice, rows = scores.argmax(axis=1), np.arange(len(records))
        best = scores[rows, choice]
        scores[rows, choice] = -np.inf
        joins = (best >= self._scorer.leader_threshold) & (scores.max(axis=1) <= best - self._scorer.margin)
        self._join(records[joins], earlier[rows, choice][joins], best[joins], earlier[joins])

    def _join(self, records: Ints, groups: Ints, centroid_scores: Floats, earlier: Ints) -> None:
        """Add each record to its group, score it against every member, and choose the centroid again."""
        row, column = np.nonzero(self.group[earlier] == groups[:, None])
        members, scores = earlier[row, column], centroid_scores[row]
        unscored = np.flatnonzero(members != self.centroid[groups[row]])
        scores[unscored] = self._score(records[row[unscored]], members[unscored])
        self.group[records] = groups
        self._totals[members] += scores * self._copies[records[row]]
        self._totals[records] += np.bincount(row, scores * self._copies[members], len(records))
        self.weakest[groups] = np.minimum(self.weakest[groups], scores[first_of_each(row, scores)])
        members = np.concatenate([members, records])
        groups = self.group[members]
        chosen = centroids_by_total(members, groups, self._copies[members], self._totals[members])
        self.centroid[self.group[chosen]] = chosen

    def _score(self, left: Ints, right: Ints) -> Floats:
        return self._scorer.score_within(self._profiles, left, right)
