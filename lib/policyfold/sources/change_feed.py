"""Inputs that hold upserts and deletions, such as rows of a Delta change data feed."""

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from policyfold.sources.source import Fault

_TYPES = ("insert", "update", "upsert", "update_preimage", "update_postimage", "delete")


def change_type(header: list[str]) -> Column:
    """Return each row's `_change_type` in lower case. A blank means an upsert."""
    if "_change_type" not in header:
        return F.lit("")
    return F.expr(f"coalesce(lower(trim(string(c{header.index('_change_type')}))), '')")


def commit_version(header: list[str]) -> Column:
    """Return each row's `_commit_version` as a number, or null if there is none."""
    name = f"c{header.index('_commit_version')}" if "_commit_version" in header else "NULL"
    return F.expr(f"try_cast(string({name}) AS double)")


def change_fault(header: list[str], *, changes: bool) -> Fault:
    """Return the fault of an unknown change type or, in a snapshot, of a deletion."""
    if changes:
        return Fault(
            ~change_type(header).isin("", *_TYPES),
            f"The `_change_type` of {{record}} is none of: {', '.join(_TYPES)}.",
        )
    return Fault(
        change_type(header).isin("delete", "update_preimage"),
        "The `_change_type` of {record} marks it as gone, so the input holds changes and is not a snapshot. "
        "Run with --changes.",
    )


def latest_changes(rows: DataFrame, faults: list[Fault]) -> tuple[DataFrame, list[Fault]]:
    """Keep the last change to each id, and add `deleted`. The rows have `change` and `version`."""
    rows = rows.where("change != 'update_preimage'").withColumn("deleted", F.expr("change = 'delete'"))
    # An overwrite deletes a row and inserts it again in one commit, so the insert wins.
    newest_first = Window.partitionBy("record_id").orderBy(F.desc("version"), "deleted")
    every_row = newest_first.rowsBetween(Window.unboundedPreceding, Window.unboundedFollowing)
    ranked = rows.select(
        "*",
        F.row_number().over(newest_first).alias("rank"),
        F.lead(F.struct("version", "deleted")).over(newest_first).alias("next"),
        F.min("fault").over(every_row).alias("any_fault"),
    )
    tie = Fault(
        F.expr(
            "NOT deleted AND next IS NOT NULL "
            "AND (version IS NULL OR version = next.version AND NOT next.deleted)"
        ),
        "The changes hold {record} more than once, and no `_commit_version` says which is the latest.",
    )
    fault = F.coalesce("any_fault", F.when(tie.condition, len(faults)))
    latest = ranked.where("rank = 1").withColumn("fault", fault)
    return latest.drop("change", "version", "rank", "next", "any_fault"), [*faults, tie]
