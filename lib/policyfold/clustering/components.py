"""The connected components of the edges. Refinement takes one whole component at a time."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.cluster.hierarchy import DisjointSet

from policyfold.arrays import (
    Flags,
    Floats,
    Ints,
    as_array,
    component_labels,
    first_with_label,
    integers,
    list_array,
    mix,
    with_columns,
)
from policyfold.clustering.edges import MUST_LINK_SCORE

# `with_components` adds these to each record.
COMPONENT_COLUMNS = pa.schema(
    {
        "component": pa.int64(),  # the smallest leader hash in its connected component
        "neighbours": pa.list_(pa.int64()),  # on a leader's row, the leaders that its edges go to
    }
)
# A row for each leader that has an edge. `cut_links` counts its edges that the size limit dropped.
COMPONENTS = pa.schema([("leader_hash", pa.int64()), *COMPONENT_COLUMNS, ("cut_links", pa.int64())])
MAX_LEADERS = 1_000


def find_components(edges: pa.Table, limit: int = MAX_LEADERS) -> pa.Table:
    """Return COMPONENTS from the EDGES of whole components.

    A component of more than `limit` leaders is split at its weakest edges.
    """
    leaders, left, right = _numbered(edges)
    label = component_labels(left, right, len(leaders))
    oversized = np.bincount(label)[label[left]] > limit
    if oversized.any():
        scores, kept = np.asarray(edges["score"])[oversized], ~oversized
        kept[oversized] = _strongest_edges(leaders[left[oversized]], leaders[right[oversized]], scores, limit)
        label = component_labels(left[kept], right[kept], len(leaders))
    inside = label[left] == label[right]
    order = np.flatnonzero(inside)[np.argsort(left[inside], kind="stable")]
    neighbours = list_array(left[order], leaders[right[order]], len(leaders))
    dropped = np.bincount(left[~inside], minlength=len(leaders))
    return pa.table([leaders, leaders[first_with_label(label)], neighbours, dropped], schema=COMPONENTS)


def with_components(records: pa.Table, components: pa.Table | None) -> pa.Table:
    """Add COMPONENT_COLUMNS to the block pass's records. A leader with no edge is a component by itself."""
    components = COMPONENTS.empty_table() if components is None else components
    at = pc.index_in(records["leader_hash"], value_set=as_array(components["leader_hash"]))
    component = pc.coalesce(components["component"].take(at), records["leader_hash"])
    neighbours = components["neighbours"].take(pc.if_else(pc.is_valid(records["profile"]), at, None))
    return with_columns(records, COMPONENT_COLUMNS, component=component, neighbours=neighbours)


def contract(edges: pa.Table) -> pa.Table:
    """Replace edges with stars: one edge from each node (`left`) to the smallest in its component."""
    nodes, left, right = _numbered(edges)
    root = nodes[first_with_label(component_labels(left, right, len(nodes)))]
    return pa.table({"left": nodes, "right": root}).filter(pa.array(nodes != root))


def _numbered(edges: pa.Table) -> tuple[Ints, Ints, Ints]:
    """Return the sorted nodes, and the index among them of each edge's two ends."""
    left, right = integers(edges["left"]), integers(edges["right"])
    nodes, index = np.unique(np.concatenate([left, right]), return_inverse=True)
    return nodes, index[: len(left)], index[len(left) :]


def _strongest_edges(left: Ints, right: Ints, scores: Floats, limit: int) -> Flags:
    """Flag a spanning forest, built strongest edge first, in which only a must-link edge may pass `limit`."""
    trees, kept = DisjointSet(np.union1d(left, right).tolist()), np.zeros(len(left), bool)
    order = np.lexsort((mix(left - mix(right)), -scores))
    for edge, one, other in zip(order.data, left[order].data, right[order].data, strict=True):
        if trees.subset_size(one) + trees.subset_size(other) <= limit or scores[edge] == MUST_LINK_SCORE:
            kept[edge] = trees.merge(one, other)
    return kept
