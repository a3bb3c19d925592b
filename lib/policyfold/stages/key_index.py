"""Looks records up in the centroid index: the `keys` and `profile` stored with each block-pass centroid."""

import pyarrow as pa
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from policyfold.arrays import as_array
from policyfold.blocking.keys import MAX_KEY_BLOCK, key_lists
from policyfold.clustering.edges import score_packed
from policyfold.scoring.model import Model
from policyfold.spark.arrow import LONGS, TEXT, map_tables, schema
from policyfold.spark.workspace import Workspace


def touched_components(work: Workspace, changed: DataFrame, state: DataFrame, model: Model) -> DataFrame:
    """The stored neighbourhoods that any of the `changed` records plausibly belongs to."""
    return index_links(work, changed, state, model).select("neighbourhood").distinct()


def index_links(work: Workspace, cleaned: DataFrame, state: DataFrame, model: Model) -> DataFrame:
    """Each new `record_id`, with the `leader_id` and `neighbourhood` of each profile that it links to."""

    def with_keys(table: pa.Table) -> pa.Table:
        records = model.records(as_array(table["cleaned"]))
        found = {"left_profile": records.pack(), "keys": key_lists(records, model.global_keys)}
        return pa.table({"record_id": table["record_id"], **found})

    result = schema(record_id=TEXT, left_profile=TEXT, keys=LONGS)
    asked = work.checkpoint(map_tables(cleaned.select("record_id", "cleaned"), with_keys, result), "asked")
    asked = asked.select("record_id", "left_profile", F.explode("keys").alias("key"))
    hits = _within_limit(work.join(_index(state), asked.select("key"), "key", "left_semi"))
    pairs = hits.join(asked, "key", "inner").drop("key").repartition(work.tasks, "leader_id")
    return _linked(pairs.dropDuplicates(["leader_id", "record_id"]), model)


def _linked(pairs: DataFrame, model: Model) -> DataFrame:
    def judge(table: pa.Table) -> pa.Table:
        kept, _ = score_packed(as_array(table["left_profile"]), as_array(table["right_profile"]), model)
        return table.filter(pa.array(kept))

    return map_tables(pairs, judge, schema(pairs.schema, "left_profile", "right_profile"))


def index_hits(state: DataFrame, keys: list[int]) -> DataFrame:
    """`key`, `leader_id`, `neighbourhood` and `right_profile` of the profiles that hold any of the `keys`."""
    return _within_limit(_index(state).where(F.col("key").isin(keys)))


def _index(state: DataFrame) -> DataFrame:
    return state.selectExpr("leader_id", "neighbourhood", "profile AS right_profile", "explode(keys) AS key")


def _within_limit(hits: DataFrame) -> DataFrame:
    # As in the global pass, an oversized block is not compared in full.
    block = Window.partitionBy("key")
    kept = (F.count("*").over(block) <= MAX_KEY_BLOCK) | (
        F.row_number().over(block.orderBy("right_profile", "leader_id")) <= 2
    )
    return hits.withColumn("kept", kept).where("kept").drop("kept")
