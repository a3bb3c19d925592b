"""Neighbourhoods: profiles that links connect. A link only brings groups together to be judged."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from policyfold.arrays import Floats, Ints, as_array, components, first_with_label, integers, list_array, mix

MAX_PROFILES = 1_000
MUST_LINK_SCORE = np.inf  # the strength of a steward's `same`


def _numbered(links: pa.Table) -> tuple[Ints, Ints, Ints]:
    """The nodes in order, and each link's two places among them."""
    left, right = integers(links["left"]), integers(links["right"])
    nodes, place = np.unique(np.concatenate([left, right]), return_inverse=True)
    return nodes, place[: len(left)], place[len(left) :]


def contract(links: pa.Table) -> pa.Table:
    """Links that connect the same nodes in fewer steps: every node (`left`) to its component's smallest."""
    nodes, left, right = _numbered(links)
    root = nodes[first_with_label(components(left, right, len(nodes)))]
    return pa.table({"left": nodes, "right": root}).filter(pa.array(nodes != root))


def neighbourhoods(links: pa.Table, limit: int = MAX_PROFILES) -> pa.Table:
    """From whole components' `left`, `right` and `strength`, a row for each node (`leader`): its
    `neighbourhood`, the nodes it `links` to there, and how many of its links were `cut`."""
    nodes, left, right = _numbered(links)
    label = components(left, right, len(nodes))
    oversized = np.bincount(label)[label[left]] > limit
    if oversized.any():
        strength = np.asarray(links["strength"])[oversized]
        kept = ~oversized
        kept[oversized] = _strongest_links(left[oversized], right[oversized], strength, nodes, limit)
        label = components(left[kept], right[kept], len(nodes))
    inside = label[left] == label[right]
    order = np.flatnonzero(inside)[np.argsort(left[inside], kind="stable")]
    return pa.table(
        {
            "leader": nodes,
            "neighbourhood": nodes[first_with_label(label)],
            "links": list_array(left[order], nodes[right[order]], len(nodes)),
            "cut": np.bincount(left[~inside], minlength=len(nodes)),
        }
    )


def with_components(dealt: pa.Table, placed: pa.Table | None) -> pa.Table:
    """Adds `neighbourhood`, and `links` on leaders' rows. A group with no links is its own neighbourhood."""
    if placed is None:
        placed = neighbourhoods(pa.table(dict.fromkeys(("left", "right"), np.zeros(0, np.int64))))
    at = pc.index_in(dealt["leader"], value_set=as_array(placed["leader"]))
    links = placed["links"].take(pc.if_else(pc.is_valid(dealt["profile"]), at, None))
    dealt = dealt.append_column(
        "neighbourhood", pc.coalesce(placed["neighbourhood"].take(at), dealt["leader"])
    )
    return dealt.append_column("links", links.cast(pa.list_(pa.int64())))


def _strongest_links(left: Ints, right: Ints, strength: Floats, nodes: Ints, limit: int) -> Ints:
    """Which links stay, when laid strongest first and none may grow a neighbourhood past the limit."""
    parent, size = list(range(len(nodes))), [1] * len(nodes)

    def root(node: int) -> int:
        while parent[node] != node:
            node = parent[node]
        return node

    kept = np.zeros(len(left), np.int64)
    order = np.lexsort((mix(nodes[left] - mix(nodes[right])), -strength))
    for score_edges, one, other in zip(order.data, left[order].data, right[order].data, strict=True):
        one, other = root(one), root(other)
        if one != other and (size[one] + size[other] <= limit or strength[score_edges] == MUST_LINK_SCORE):
            if size[one] < size[other]:
                one, other = other, one
            parent[other], size[one], kept[score_edges] = one, size[one] + size[other], 1
    return kept
