"""Runs the steps of clustering back to back on one table, where the Spark stages put a shuffle between."""

import pyarrow as pa

from policyfold.arrays import integers
from policyfold.blocking.candidate_pairs import candidate_pairs
from policyfold.clustering.components import COMPONENTS, find_components, with_components
from policyfold.clustering.constraints import Overrides
from policyfold.clustering.edges import EDGE_COUNTS, must_link_edges, score_pairs, without_repeats
from policyfold.clustering.groups import final_groups
from policyfold.clustering.leader import cluster_blocks, profiles_and_keys
from policyfold.scoring.model import Model

PASS_COUNTS = pa.schema([*EDGE_COUNTS, COMPONENTS.field("cut_links")])


def cluster_table(
    cleaned: pa.Table, model: Model, overrides: Overrides = ()
) -> tuple[pa.Table, dict[str, int]]:
    """Return the records of `final_groups`, and each of PASS_COUNTS by name."""
    records = cluster_blocks(cleaned, model, overrides)
    profiles, keys = profiles_and_keys(records)
    edges, counts = score_pairs(without_repeats(candidate_pairs(keys)), profiles, model)
    components = find_components(pa.concat_tables([edges, must_link_edges(overrides)]))
    grouped = final_groups(with_components(records, components), model, overrides)
    return grouped, counts.to_pylist()[0] | {"cut_links": int(integers(components["cut_links"]).sum())}
