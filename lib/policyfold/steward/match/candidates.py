"""Finding new records' candidate groups through the centroid index, and judging them.

A few records are judged on the driver, which spares them every Python worker and nearly every shuffle.
"""

from functools import partial

import pandas as pd
import pyarrow as pa
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from policyfold.arrays import Strings, as_array
from policyfold.blocking.keys import key_lists
from policyfold.clustering.edges import score_packed
from policyfold.spark.arrow import DOUBLE, LONG, TEXT, map_tables, partition_by, schema
from policyfold.spark.session import parallelism
from policyfold.spark.workspace import Workspace
from policyfold.stages.key_index import index_hits, index_links
from policyfold.steward.match.verdicts import CANDIDATES, judge
from policyfold.steward.snapshot import MOST_MEMBERS, Snapshot, among, fetch, first_members

RESULT = schema(
    record_id=TEXT,
    verdict=TEXT,
    group_id=LONG,
    score=DOUBLE,
    **{
        f"{name}_{rank}": kind
        for rank in range(1, CANDIDATES + 1)
        for name, kind in (("candidate", LONG), ("score", DOUBLE))
    },
)
_EVIDENCE = pa.schema({"record_id": pa.string(), "group_id": pa.int64(), "cleaned": pa.string()})


def judge_many(snapshot: Snapshot, records: DataFrame, count: int) -> DataFrame:
    """From `record_id` and `typed`. With no scratch to write, the input is read more than once."""
    spark, model = snapshot.out.spark, snapshot.model
    state, membership = snapshot.read("state_records"), snapshot.read("membership")
    work = Workspace(spark, lambda rows, _: rows, parallelism(spark), count)

    def clean(table: pa.Table) -> pa.Table:
        return table.append_column("cleaned", model.layout.clean(as_array(table["typed"])))

    cleaned = map_tables(records.select("record_id", "typed"), clean, schema(record_id=TEXT, cleaned=TEXT))
    links = index_links(work, cleaned, state, model).select("record_id", "leader_id")
    groups = links.join(membership.select("leader_id", "group_id"), "leader_id", "inner")
    members = first_members(membership, MOST_MEMBERS).select("group_id", F.col("record_id").alias("member"))
    evidence = groups.select("record_id", "group_id").distinct().join(members, "group_id", "inner")
    evidence = evidence.join(state.select(F.col("record_id").alias("member"), "cleaned"), "member", "inner")
    rows = cleaned.toDF("record_id", "asked").join(evidence.drop("member"), "record_id", "left")
    step = partial(judge, model=model)
    return map_tables(partition_by(rows, "record_id", work.tasks), step, RESULT, key="record_id")


def judge_few(snapshot: Snapshot, records: pd.DataFrame) -> list[dict[str, object]]:
    """The rows that `judge_many` would give."""
    if records.empty:
        return []
    ids, asked = pa.array(records["record_id"]), snapshot.model.layout.clean(pa.array(records["typed"]))
    evidence = _members_of_linked(snapshot, _links(snapshot, ids, asked))
    table = pa.table({"record_id": ids, "asked": asked}).join(evidence, "record_id", join_type="left outer")
    return list(judge(table.sort_by("record_id"), snapshot.model).to_pylist())


def _links(snapshot: Snapshot, ids: Strings, asked: Strings) -> pd.DataFrame:
    model = snapshot.model
    profiles = model.records(asked)
    keys = key_lists(profiles, model.global_keys).to_pylist()
    left = pd.DataFrame({"record_id": ids.to_pylist(), "profile": profiles.pack().to_pylist(), "key": keys})
    left = left.explode("key").dropna().astype({"key": "int64"})
    hits = index_hits(snapshot.read("state_records"), sorted(set(left["key"].tolist())))
    pairs = left.merge(fetch(hits).astype({"key": "int64"}), on="key")
    pairs = pairs.drop_duplicates(["record_id", "leader_id"])
    if pairs.empty:
        return pairs
    return pairs[score_packed(pa.array(pairs["profile"]), pa.array(pairs["right_profile"]), model)[0]]


def _members_of_linked(snapshot: Snapshot, links: pd.DataFrame) -> pa.Table:
    if links.empty:
        return _EVIDENCE.empty_table()
    # A group never reaches beyond its neighbourhood, so one query finds the groups and their members.
    state = snapshot.read("state_records").where(among("neighbourhood", set(links["neighbourhood"])))
    placed = snapshot.read("membership").join(
        F.broadcast(state.select("record_id", "cleaned")), "record_id", "inner"
    )
    group = Window.partitionBy("group_id")
    is_linked = among("leader_id", set(links["leader_id"]))
    placed = placed.withColumn("linked", F.collect_set(F.when(is_linked, F.col("leader_id"))).over(group))
    members = fetch(
        first_members(placed.where("size(linked) > 0"), MOST_MEMBERS).select("group_id", "cleaned", "linked")
    )
    led = members.drop_duplicates("group_id").explode("linked").rename(columns={"linked": "leader_id"})
    groups = links.merge(led[["leader_id", "group_id"]], on="leader_id")
    candidates = groups[["record_id", "group_id"]].drop_duplicates()
    evidence = candidates.merge(members[["group_id", "cleaned"]], on="group_id")
    return pa.Table.from_pandas(evidence, _EVIDENCE, preserve_index=False)
