"""Giving each group its id: an inherited one where it can, or else the next after the high-water mark."""

from dataclasses import dataclass

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from policyfold.config.columns import FIELD_SEPARATOR
from policyfold.spark.joins import build_side
from policyfold.spark.ranks import with_rank
from policyfold.spark.workspace import Workspace
from policyfold.stages.connected_components import component_roots
from policyfold.stages.job import Job
from policyfold.updates.affected import AffectedRecords
from policyfold.updates.grouped import Grouped, require
from policyfold.updates.inheritance import inherit
from policyfold.updates.input import RunInput

GROUPS = "plan_groups"
HISTORY = ["run_id", "group_id", "event", "other_group_id", "earlier_ids"]
_FATES = "old_group_id bigint, first_id string, event string, heir_id bigint"


@dataclass(frozen=True)
class IdAssignment:
    """A run's groups with their ids.

    `rows` has `first_id`, `centroid_id`, `size`, `cohesion`, `golden` and the columns of `history`, with a
    null `event` for an inherited id. New ids are flagged `added`; an id that ends is flagged `removed`, and
    has only its history. `before` is the stored membership that the groups replace, and None on a first run.
    """

    rows: DataFrame
    events: dict[str, int]
    before: DataFrame | None = None


def assign_ids(job: Job, run_input: RunInput, affected: AffectedRecords, grouped: Grouped) -> IdAssignment:
    golden = F.substring_index("golden", FIELD_SEPARATOR, len(job.configuration.columns.fields))
    groups = grouped.records.where("is_centroid").select(
        "first_id", "centroid_id", "size", "cohesion", golden.alias("golden")
    )
    if job.base is None:
        return _staged(job, grouped, _with_new_ids(job, grouped, groups, F.lit(None)))
    before = _membership_before(job, run_input, affected)
    # After a fresh start, equal record ids are a coincidence.
    fates = _fates(job, run_input, before if run_input.model else before.limit(0), grouped)
    rows = _with_ids(job, grouped, groups, fates).unionByName(
        _ended(job, before, fates), allowMissingColumns=True
    )
    return _staged(job, grouped, rows, before)


def _staged(job: Job, grouped: Grouped, rows: DataFrame, before: DataFrame | None = None) -> IdAssignment:
    flags = "(event IN ('created', 'split')) IS TRUE AS added", "first_id IS NULL AS removed"
    rows = job.scratch.checkpoint(rows.selectExpr("*", *flags), GROUPS)
    return IdAssignment(rows, _count_events(job, grouped, rows), before)


def _membership_before(job: Job, run_input: RunInput, affected: AffectedRecords) -> DataFrame:
    membership = job.out.read("membership")
    if affected.dissolved is None:
        return membership
    ids = build_side(affected.dissolved.select("record_id"), affected.rows + run_input.changes.deleted)
    return job.scratch.checkpoint(membership.join(ids, "record_id", "left_semi"), "membership_before")


def _fates(job: Job, run_input: RunInput, before: DataFrame, grouped: Grouped) -> DataFrame:
    edited = build_side(
        run_input.changes.rows.selectExpr("record_id", "true AS edited"), run_input.changes.count
    )
    overlaps = (
        before.selectExpr("record_id", "group_id AS old_group_id")
        .join(grouped.records.select("record_id", "first_id"), "record_id", "inner")
        .join(edited, "record_id", "left")
        .groupBy("old_group_id", "first_id")
        .agg(F.expr("count_if(edited IS NULL) AS unchanged"), F.expr("count(1) AS shared"))
    )
    rivals = [F.count("*").over(Window.partitionBy(side)) for side in ("old_group_id", "first_id")]
    overlaps = job.scratch.checkpoint(
        overlaps.withColumn("is_contested", F.greatest(*rivals) > 1), "overlaps"
    )
    # Nearly every id has one claimant; only those of groups that merged or split need the rule.
    plain = overlaps.where("NOT is_contested").selectExpr(
        "old_group_id", "first_id", "'kept' AS event", "old_group_id AS heir_id"
    )
    contested = contested_id_events(job.work(grouped.groups), overlaps.where("is_contested"))
    return job.scratch.checkpoint(plain.unionByName(contested), "fates")


def contested_id_events(work: Workspace, overlaps: DataFrame) -> DataFrame:
    """Apply the rule for ids in one task or, to very many overlaps, component by component."""
    if overlaps.count() <= work.one_task_edges:
        return overlaps.withColumn("bucket", F.lit(0)).groupBy("bucket").applyInPandas(inherit, _FATES)
    # Should a hash collide, two components share a task, which changes nothing.
    links = overlaps.select(F.col("old_group_id").alias("left"), F.xxhash64("first_id").alias("right"))
    rooted = overlaps.join(component_roots(work, links).toDF("old_group_id", "root"), "old_group_id", "left")
    bucket = F.pmod(F.xxhash64(F.coalesce("root", "old_group_id")), F.lit(work.tasks))
    return rooted.withColumn("bucket", bucket).groupBy("bucket").applyInPandas(inherit, _FATES)


def _with_ids(job: Job, grouped: Grouped, groups: DataFrame, fates: DataFrame) -> DataFrame:
    fated = groups.join(fates.where("event != 'merged'"), "first_id", "left")
    kept = fated.where("event = 'kept'").select(
        *groups.columns, *_event(job, F.col("old_group_id"), F.lit(None), F.lit(None))
    )
    fresh = fated.where("event IS DISTINCT FROM 'kept'")
    return kept.unionByName(_with_new_ids(job, grouped, fresh, F.col("old_group_id")))


def _with_new_ids(job: Job, grouped: Grouped, groups: DataFrame, split_from: Column) -> DataFrame:
    event = F.when(split_from.isNull(), "created").otherwise("split")
    return with_rank(job.work(grouped.groups), groups, "first_id").select(
        "first_id",
        "centroid_id",
        "size",
        "cohesion",
        "golden",
        *_event(job, F.col("rank") + job.high_water_mark, event, split_from),
    )


def _ended(job: Job, before: DataFrame, fates: DataFrame) -> DataFrame:
    """Each event lists the ids that had been merged into its group, so that no query needs recursion."""
    outcomes = fates.where("event != 'split'").selectExpr("old_group_id AS group_id", "event", "heir_id")
    ended = before.select("group_id").distinct().join(outcomes, "group_id", "left")
    absorbed = (
        job.out.read("history")
        .where("event = 'merged'")
        .groupBy(F.col("other_group_id").alias("group_id"))
        .agg(F.expr("sort_array(flatten(collect_list(concat(array(group_id), earlier_ids)))) AS absorbed"))
    )
    ended = ended.where("event IS DISTINCT FROM 'kept'").join(absorbed, "group_id", "left")
    event = _event(job, F.col("group_id"), F.coalesce("event", F.lit("retired")), F.col("heir_id"))
    return ended.select(*event, "absorbed").select(
        *HISTORY[:-1], F.coalesce("absorbed", "earlier_ids").alias("earlier_ids")
    )


def _event(job: Job, group_id: Column, event: Column, other: Column) -> list[Column]:
    values = [F.lit(job.run_id), group_id, event, other, F.array()]
    types = ["bigint", "bigint", "string", "bigint", "array<bigint>"]
    return [value.cast(kind).alias(name) for value, kind, name in zip(values, types, HISTORY, strict=True)]


def _count_events(job: Job, grouped: Grouped, rows: DataFrame) -> dict[str, int]:
    tallies = rows.groupBy("event").agg(F.count("*"), F.min("group_id"), F.max("group_id")).collect()
    counts = dict.fromkeys((None, "created", "split", "merged", "retired"), 0)
    counts |= {event: count for event, count, _, _ in tallies}
    fresh, mark = counts["created"] + counts["split"], job.high_water_mark
    require(
        {
            "every group has an id": counts[None] + fresh == grouped.groups,
            "no id is reused": all(
                mark < low <= high <= mark + fresh if event in ("created", "split") else high <= mark
                for event, _, low, high in tallies
            ),
        }
    )
    return {event: count for event, count in counts.items() if event}
