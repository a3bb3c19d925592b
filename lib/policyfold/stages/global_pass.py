"""The global pass: compares the block pass's groups across blocks, and finds the edges between them.

A group has many keys, so they are shuffled with only its leader's hash. The far larger profiles are then
joined to the candidate pairs, one side at a time.
"""

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from policyfold.arrays import stack
from policyfold.blocking.candidate_pairs import candidate_pairs
from policyfold.clustering import edges
from policyfold.clustering.constraints import Overrides
from policyfold.scoring.model import Model
from policyfold.spark.arrow import spark_schema
from policyfold.spark.shuffle import Shard, only, shuffle_schema
from policyfold.spark.sql import totals
from policyfold.spark.workspace import Counted, Workspace

# Each shard gives its edges, and one more row with its counts.
_SCORED = pa.schema([*edges.EDGES, *edges.EDGE_COUNTS])


def global_pass(work: Workspace, block_pass_output: DataFrame, model: Model, overrides: Overrides) -> Counted:
    """Return the EDGES between the leaders of the block pass, with EDGE_COUNTS and the number of `edges`."""
    shuffle, profiles = work.shuffle, only(block_pass_output, "profiles")

    def pair_up(shard: Shard) -> pa.Table:
        pairs = candidate_pairs(shard["keys"])
        return shuffle.write(pairs=(pairs, pairs["left"]))

    def join_left(shard: Shard) -> pa.Table | None:
        if "pairs" not in shard:
            return None
        pairs = edges.without_repeats(shard["pairs"])
        pairs = pairs.append_column("left_profile", edges.profiles_of(pairs["left"], shard.get("profiles")))
        return shuffle.write(pairs=(pairs, pairs["right"]))

    def join_right_and_score(shard: Shard) -> pa.Table | None:
        if "pairs" not in shard:
            return None
        return stack(list(edges.score_pairs(shard["pairs"], shard.get("profiles"), model)), _SCORED)

    by_left = shuffle.read(pair_up, shuffle_schema("pairs"), only(block_pass_output, "keys"))
    by_right = shuffle.read(join_left, shuffle_schema("pairs"), by_left, profiles)
    scored = shuffle.read(join_right_and_score, _SCORED, by_right, profiles)
    if must_link := stack([edges.must_link_edges(overrides)], _SCORED).to_pylist():
        scored = scored.union(
            work.spark.createDataFrame([tuple(row.values()) for row in must_link], spark_schema(_SCORED))
        )
    scored = work.checkpoint(scored, "edges")
    counts = totals(
        scored,
        edges=F.count("score"),
        comparisons=F.sum("comparisons"),
        oversized_blocks=F.sum("oversized_blocks"),
        largest_oversized_block=F.max("largest_oversized_block"),
    )
    return Counted(scored.where("score IS NOT NULL").select(*edges.EDGES.names), counts)
