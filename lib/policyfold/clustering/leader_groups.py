"""The block pass, on a table that holds whole blocks."""

import numpy as np
import pyarrow as pa

from policyfold.arrays import Ints, Strings, as_array, hash_strings, mix, rank_within
from policyfold.blocking.blocks import shuffle_keys, sub_blocks
from policyfold.blocking.keys import key_lists
from policyfold.clustering.constraints import Overrides
from policyfold.clustering.distinct import DistinctRecords, content_hashes, id_ranks
from policyfold.clustering.leader import leader_pass
from policyfold.scoring.model import Model

_MAX_BLOCK = 48  # a block whose key cannot be lengthened is dealt in parts; the global pass joins them up


def block_of(cleaned: Strings, model: Model) -> Ints:
    """Records that `block_pass` must see together. One with no usable key meets only its copies."""
    return shuffle_keys(
        model.records(cleaned), model.block_rules, model.crowded_blocks, hash_strings(cleaned)
    )


def block_pass(table: pa.Table, model: Model, overrides: Overrides) -> pa.Table:
    """To `record_id` and `cleaned` it adds `node`, `leader` (its centroid's node), `leader_id` and `loose`,
    and on each centroid's row the group's `profile` and `keys`."""
    ids, cleaned = as_array(table["record_id"]), as_array(table["cleaned"])
    records, apart = model.records(cleaned), overrides.names(ids)
    node = content_hashes(ids, cleaned, records, model.scorer, apart)
    units = DistinctRecords.of(node, id_ranks(ids), records)
    block = sub_blocks(units.profiles, model.block_rules, model.crowded_blocks, units.node)
    block = np.where(apart[units.record], units.node, mix(block + rank_within(block) // _MAX_BLOCK))
    dealt = leader_pass(units.profiles, block, units.copies, model.scorer)
    leaders, group = np.unique(dealt.centroid, return_inverse=True)
    profiles = units.profiles.merge(np.arange(len(units)), group, len(leaders))
    leader, own = dealt.centroid[units.of_record], group[units.of_record]
    if_leading = pa.array(own, mask=units.record[leader] != np.arange(len(ids)))
    added = {
        "node": node,
        "leader": units.node[leader],
        "leader_id": ids.take(units.record[leader]),
        "loose": dealt.loose[units.of_record],
        "profile": profiles.pack().take(if_leading),
        "keys": key_lists(profiles, model.global_keys).take(if_leading),
    }
    return pa.table({name: table[name] for name in table.column_names} | added)
