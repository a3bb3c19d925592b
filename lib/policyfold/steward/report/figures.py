"""The report's queries. Each returns a few rows, however large the store."""

from dataclasses import dataclass
from typing import Any

import pandas as pd
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from policyfold.blocking.keys import key_lists
from policyfold.fields.profiles import Profiles
from policyfold.scoring.model import Model
from policyfold.spark.sql import fetch, is_in
from policyfold.spark.threads import thread_pool
from policyfold.steward.snapshot import Snapshot
from policyfold.tables.runs import Run, read_runs

SCORE_BINS = 50
_BLOCKS, _LARGEST_GROUPS, _CASES, _MEMBERS = 10, 4, 8, 10


@dataclass(frozen=True)
class Block:
    key: str
    profiles: int
    example_id: str


@dataclass(frozen=True)
class Figures:
    run: Run
    runs: list[Run]
    model: Model
    groups_by_size: dict[int, int]
    members_by_bin: dict[int, int]  # records that share a group, by their score
    apart_by_bin: dict[int, int]  # doubtful pairs of groups, by theirs
    cases_by_reason: dict[str, int]
    blocks: list[Block]
    largest: list[int]
    cases: pd.DataFrame
    members: pd.DataFrame  # of the largest groups, and of those in the cases


def gather(snapshot: Snapshot) -> Figures:
    """Run the report's queries."""
    groups, review, model = snapshot.read("groups"), snapshot.read("review"), snapshot.model
    with thread_pool() as pool:
        blocks, runs = pool.submit(_largest_blocks, snapshot), pool.submit(read_runs, snapshot.out)
        sizes = pool.submit(_count_by, groups, "size")
        members_scores = pool.submit(_by_score, snapshot.read("membership"))
        apart = pool.submit(_by_score, review.where("group_id != other_group_id"))
        reasons = pool.submit(_count_by, review, "reason")
        by_size = groups.where("size > 1").orderBy(F.desc("size"), "group_id")
        largest = [row[0] for row in by_size.select("group_id").limit(_LARGEST_GROUPS).collect()]
        cases = fetch(review.orderBy(F.desc("doubt"), "record_id").limit(_CASES))
        shown = {*largest, *cases["group_id"], *cases["other_group_id"]}
        named = {*cases["record_id"], *cases["other_record_id"]}
        members = snapshot.members(shown, first=named, most=_MEMBERS)
    # A record that is alone has the score 1, which nothing was compared to earn.
    top = SCORE_BINS - 1
    members_by_bin = members_scores.result()
    members_by_bin[top] = members_by_bin.get(top, 0) - sizes.result().get(1, 0)
    return Figures(
        run=snapshot.run,
        runs=[run for run in runs.result() if run.run_id <= snapshot.run.run_id],
        model=model,
        groups_by_size=sizes.result(),
        members_by_bin=members_by_bin,
        apart_by_bin=apart.result(),
        cases_by_reason=reasons.result(),
        blocks=blocks.result(),
        largest=largest,
        cases=cases,
        members=members,
    )


def _count_by(rows: DataFrame, expression: str) -> dict[Any, int]:
    return {row[0]: row[1] for row in rows.groupBy(F.expr(expression)).count().collect()}


def _by_score(rows: DataFrame) -> dict[int, int]:
    return _count_by(rows, f"least(floor(score * {SCORE_BINS}), {SCORE_BINS - 1})")


def _largest_blocks(snapshot: Snapshot) -> list[Block]:
    """Find the keys that most profiles share, then fetch one profile of each to tell which rule made it."""
    index = snapshot.read("state_records").withColumn("key", F.explode(F.array_distinct("keys")))
    counted = index.groupBy("key").agg(F.count("*").alias("size"), F.min("component").alias("component"))
    top = fetch(counted.where("size > 1").orderBy(F.desc("size"), "key").limit(_BLOCKS))
    holders = index.where(is_in("component", set(top["component"])) & is_in("key", set(top["key"])))
    firsts = holders.groupBy("key").agg(F.min(F.struct("leader_id", "profile")))
    examples = {row[0]: row[1] for row in firsts.collect()}
    return [
        Block(_spelling(snapshot.model, key, examples[key].profile), size, examples[key].leader_id)
        for key, size in zip(top["key"], top["size"], strict=True)
    ]


def _spelling(model: Model, key: int, profile: str) -> str:
    holder = Profiles.parse(pa.array([profile]))
    for spelled, parsed in zip(model.keys, model.global_keys, strict=True):
        if key in key_lists(holder, [parsed]).flatten().to_pylist():
            return " + ".join(spelled)
    # A packed profile has lost its counts, and may give other keys than it did with them.
    return "unknown"
