"""Looks new records up in the key index: the `keys` and `profile` on each leader's row of `state_records`.

It is the global pass with the stored groups on one side. A night and `match` both use it.
"""

import pyarrow as pa
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from policyfold.arrays import as_array
from policyfold.blocking.candidate_pairs import MAX_KEY_BLOCK, OVERSIZED_REACH
from policyfold.blocking.keys import key_lists
from policyfold.clustering.edges import score_packed
from policyfold.scoring.model import Model
from policyfold.spark.arrow import map_tables
from policyfold.spark.workspace import Workspace, build_side

# An edge from a new record to a stored leader, with that leader's connected component.
INDEX_EDGES = pa.schema({"record_id": pa.string(), "leader_id": pa.string(), "component": pa.int64()})
_QUERIES = pa.schema({"record_id": pa.string(), "left_profile": pa.string(), "keys": pa.list_(pa.int64())})


def index_edges(work: Workspace, cleaned: DataFrame, stored: DataFrame, model: Model) -> DataFrame:
    """Return INDEX_EDGES between cleaned records and the `stored` ones."""

    def with_keys(table: pa.Table) -> pa.Table:
        records = model.parse_without_fillers(as_array(table["cleaned"]))
        keys = key_lists(records, model.global_keys)
        return pa.table([table["record_id"], records.pack(), keys], _QUERIES.names)

    def score(pairs: pa.Table) -> pa.Table:
        is_edge, _ = score_packed(as_array(pairs["left_profile"]), as_array(pairs["right_profile"]), model)
        return pairs.filter(pa.array(is_edge))

    queries = map_tables(cleaned.select("record_id", "cleaned"), with_keys, _QUERIES)
    queries = work.checkpoint(queries, "queries")
    queries = queries.select("record_id", "left_profile", F.explode("keys").alias("key"))
    wanted = build_side(queries.select("key"), work.rows, key="key")
    hits = _trim_oversized(_exploded(stored).join(wanted, "key", "left_semi"))
    pairs = hits.join(queries, "key", "inner").drop("key").repartition(work.tasks, "leader_id")
    return map_tables(pairs.dropDuplicates(["leader_id", "record_id"]), score, INDEX_EDGES)


def index_hits(stored: DataFrame, keys: list[int]) -> DataFrame:
    """Return the `key`, `leader_id`, `component` and `right_profile` of the leaders with these keys."""
    return _trim_oversized(_exploded(stored).where(F.col("key").isin(keys)))


def _exploded(stored: DataFrame) -> DataFrame:
    return stored.selectExpr("leader_id", "component", "profile AS right_profile", "explode(keys) AS key")


def _trim_oversized(hits: DataFrame) -> DataFrame:
    """Keep only a few leaders of an oversized block, as the global pass does."""
    block = Window.partitionBy("key")
    is_first = F.row_number().over(block.orderBy("right_profile", "leader_id")) <= OVERSIZED_REACH
    is_small = F.count("*").over(block) <= MAX_KEY_BLOCK
    return hits.withColumn("kept", is_small | is_first).where("kept").drop("kept")
