"""The global pass: only keys and nodes are shuffled, and profiles are fetched for the pairs that meet."""

from functools import partial

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as sf

from policyfold.clustering.global_pass import link_packed, meet_shards, scatter_keys
from policyfold.clustering.neighbourhoods import NEVER_CUT
from policyfold.clustering.overrides import Overrides
from policyfold.matching.arrays import whole
from policyfold.matching.model import Model
from policyfold.stages.batches import BYTES, DOUBLE, LONG, map_tables, schema, together
from policyfold.stages.workspace import Workspace

_KEYS_PER_SHARD = 1_000_000


def meeting_pairs(work: Workspace, dealt: DataFrame, model: Model) -> tuple[DataFrame, dict[str, int]]:
    shards = max(work.slots, work.rows * len(model.keys) // _KEYS_PER_SHARD)
    leaders = dealt.where(sf.col("keys").isNotNull()).select("node", "keys")
    scatter = partial(scatter_keys, shards=shards)
    scattered = map_tables(leaders, scatter, schema(shard=LONG, keys=BYTES, nodes=BYTES), rows=100_000)
    # A task for each shard: Spark would put thousands of these long rows in one Arrow batch.
    met = together(scattered, "shard", shards)
    met = map_tables(met, meet_shards, schema(left=LONG, right=LONG, oversized=LONG), key="shard", rows=1)
    oversized = sf.col("oversized") > 0
    pairs, counts = work.cut_counting(
        met.repartition(work.tasks, "left").distinct(),
        "pairs",
        comparisons=sf.count(sf.when(~oversized, 1)),
        oversized_blocks=sf.count(sf.when(oversized, 1)),
        largest_oversized_block=sf.max("oversized"),
    )
    return pairs.where(~oversized).select("left", "right"), counts


def plausible_links(
    work: Workspace, dealt: DataFrame, pairs: DataFrame, model: Model, overrides: Overrides
) -> DataFrame:
    """`left`, `right` and `strength`."""
    for side in ("left", "right"):
        profiles = dealt.where(sf.col("profile").isNotNull()).select(
            sf.col("node").alias(side), sf.col("profile").alias(f"{side}_profile")
        )
        profiles = profiles.repartition(work.tasks, side).hint("shuffle_hash")
        pairs = pairs.repartition(work.tasks, side).join(profiles, side, "inner")
    links = linked(pairs, model).select("left", "right", "strength")
    if not overrides.same:
        return links
    bound = [
        (*pair, NEVER_CUT) for pair in zip(*(side.tolist() for side in overrides.same_nodes()), strict=True)
    ]
    return links.union(work.spark.createDataFrame(bound, links.schema))


def linked(pairs: DataFrame, model: Model) -> DataFrame:
    """The rows whose `left_profile` and `right_profile` are to be judged together, with their `strength`."""

    def judge(table: pa.Table) -> pa.Table:
        kept, scores = link_packed(whole(table["left_profile"]), whole(table["right_profile"]), model)
        return table.append_column("strength", pa.array(scores)).filter(pa.array(kept))

    return map_tables(pairs, judge, schema(pairs, "left_profile", "right_profile", strength=DOUBLE))
