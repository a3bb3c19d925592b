"""Both passes and settling in one go, for a store small enough for one task."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from policyfold.arrays import as_array, distinct_pairs, integers
from policyfold.clustering.components import MUST_LINK_SCORE, neighbourhoods, with_components
from policyfold.clustering.constraints import Overrides
from policyfold.clustering.edges import candidate_pairs, score_edges
from policyfold.clustering.groups import refine_table
from policyfold.clustering.leader_groups import block_pass
from policyfold.fields.profiles import Profiles
from policyfold.scoring.model import Model


def cluster_table(table: pa.Table, model: Model, overrides: Overrides) -> pa.Table:
    """Gives what the distributed stages give. The first row carries the counts of what was cut."""
    dealt = block_pass(table, model, overrides)
    links, counts = _links(dealt.filter(pc.is_valid(dealt["profile"])).sort_by("node"), model, overrides)
    placed = neighbourhoods(links)
    settled = refine_table(with_components(dealt, placed), model, overrides)
    for name, count in (counts | {"cut_links": int(np.sum(integers(placed["cut"])))}).items():
        settled = settled.append_column(name, pa.array(np.where(np.arange(len(settled)) == 0, count, 0)))
    return settled


def _links(leaders: pa.Table, model: Model, overrides: Overrides) -> tuple[pa.Table, dict[str, int]]:
    """`leaders` are in order of node."""
    keys, node = as_array(leaders["keys"]), integers(leaders["node"])
    met = candidate_pairs(integers(keys.flatten()), integers(pc.list_parent_indices(keys)))
    oversized = integers(met["oversized"])
    left, right = distinct_pairs(
        integers(met["left"])[oversized == 0], integers(met["right"])[oversized == 0]
    )
    linked, scores = score_edges(Profiles.parse(as_array(leaders["profile"])), left, right, model)
    same = overrides.must_link_hashes()
    links = {
        "left": np.append(node[left[linked]], same[0]),
        "right": np.append(node[right[linked]], same[1]),
        "strength": np.append(scores[linked], np.full(len(same[0]), MUST_LINK_SCORE)),
    }
    counts = {
        "comparisons": len(left),
        "oversized_blocks": int(np.count_nonzero(oversized)),
        "largest_oversized_block": int(oversized.max(initial=0)),
    }
    return pa.table(links), counts
