"""Finds how the input differs from the stored records, by id and by a fingerprint of the raw values."""

from dataclasses import dataclass, replace

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from policyfold.config.columns import FIELD_SEPARATOR
from policyfold.config.errors import PolicyfoldError, RefusedError
from policyfold.sources.checks import refuse_repeated_ids, with_checks
from policyfold.sources.source import RAW_RECORDS, Source
from policyfold.spark.session import parallelism
from policyfold.spark.workspace import build_side
from policyfold.stages.job import Job
from policyfold.tables.runs import Run
from policyfold.tables.state import fingerprint, read_records


@dataclass(frozen=True)
class Changes:
    """Tonight's store, as a difference from the stored one.

    `rows` has a row for each record that was added, edited or deleted: its `record_id`, its `raw` values
    (null if deleted) and its stored `component` (null if added). On a fresh start it is every record, and
    has no `component`.
    """

    rows: DataFrame
    records: int  # in the whole store, after the changes
    filled: dict[str, int]  # by column, how many of those have a value
    added: int
    edited: int = 0
    deleted: int = 0

    @property
    def count(self) -> int:
        return self.added + self.edited + self.deleted

    @property
    def upserts(self) -> DataFrame:
        """The added and edited records, as RAW_RECORDS."""
        return self.rows.where("raw IS NOT NULL").select(*RAW_RECORDS.names)

    def apply(self, stored: DataFrame, upserts: DataFrame) -> DataFrame:
        """Replace the changed records in `stored` with `upserts`, and keep the columns of the latter."""
        changed = build_side(self.rows.select("record_id"), self.count)
        unchanged = stored.join(changed, "record_id", "left_anti")
        return upserts.unionByName(unchanged.select(*upserts.columns))


def compare_snapshot(job: Job, last_run: Run, source: Source) -> Changes:
    """Compare an input that holds the whole store. Raises RefusedError for a bad row or a repeated id."""
    records, finish_checks = with_checks(source, job.scratch.checkpoint_for_checks)
    had = last_run.counts["records"]
    # A hash join cannot spill, so the number of tasks bounds its memory.
    tasks = max(parallelism(job.out.spark), job.workspace(had).tasks)
    stored = read_records(job.out).select("record_id", "fingerprint", "component")
    stored = stored.repartition(tasks, "record_id")
    rows = _differing(
        job, records.repartition(tasks, "record_id").join(stored.hint("shuffle_hash"), "record_id", "full")
    )
    seen = finish_checks()
    added, edited, deleted, distinct = _count(rows)
    # A repeated id shows in one of these two sums, which spares a second pass over a sound input.
    if distinct != added + edited + deleted or seen.records != had + added - deleted:
        refuse_repeated_ids(source.records)
        raise PolicyfoldError(
            f"`state_records` in {job.out.address} is not as run {last_run.run_id} left it."
        )
    return Changes(rows, seen.records, seen.filled, added, edited, deleted)


def compare_change_feed(job: Job, last_run: Run, source: Source) -> Changes:
    """Compare an input of upserts and deletions. Raises RefusedError for a bad row or different columns."""
    before = last_run.configured.columns
    if (list(source.columns.fields), source.columns.recency) != (list(before.fields), before.recency):
        raise RefusedError(
            f"Changes must have the columns of run {last_run.run_id} ({', '.join(before.fields)}) "
            "and the same `recency`. To change them, run on a whole snapshot, without --changes."
        )
    records, finish_checks = with_checks(source, job.scratch.checkpoint_for_checks)
    given = job.scratch.checkpoint(records.selectExpr("record_id", "if(deleted, NULL, raw) AS raw"), "given")
    ids = build_side(given.select("record_id"), finish_checks().records)
    stored = read_records(job.out).select("record_id", "raw", "fingerprint", "component")
    replaced = job.scratch.checkpoint(stored.join(ids, "record_id", "left_semi"), "replaced")
    rows = _differing(job, given.join(replaced.drop("raw"), "record_id", "left"))
    added, edited, deleted, _ = _count(rows)
    gained = _filled_gain(list(before.fields), given, replaced)
    filled = {name: last_run.filled[name] + gain for name, gain in gained.items()}
    return Changes(rows, last_run.counts["records"] + added - deleted, filled, added, edited, deleted)


def in_stored_order(source: Source, last_run: Run | None) -> Source:
    """Put the columns in the last run's order, so that an export that only moves them changes no record."""
    given = list(source.columns.fields)
    stored = list(last_run.configured.columns.fields) if last_run else given
    if given == stored or set(given) != set(stored):
        return source
    moved = {f"v{given.index(name)}": f"v{index}" for index, name in enumerate(stored)}
    fields = {name: source.columns.fields[name] for name in stored}
    columns = source.columns.model_copy(update={"fields": fields})
    rows = source.rows.toDF(*(moved.get(name, name) for name in source.rows.columns))
    return replace(source, columns=columns, rows=rows)


def _differing(job: Job, joined: DataFrame) -> DataFrame:
    tonight = F.when(F.col("raw").isNotNull(), fingerprint())
    differing = joined.where(~tonight.eqNullSafe(F.col("fingerprint")))
    return job.scratch.checkpoint(differing.select("record_id", "raw", "component"), "changes")


def _count(rows: DataFrame) -> tuple[int, int, int, int]:
    added, edited, deleted, distinct = rows.selectExpr(
        "count_if(component IS NULL)",
        "count_if(component IS NOT NULL AND raw IS NOT NULL)",
        "count_if(raw IS NULL)",
        "count(DISTINCT record_id)",
    ).collect()[0]
    return added, edited, deleted, distinct


def _filled_gain(columns: list[str], given: DataFrame, replaced: DataFrame) -> dict[str, int]:
    """Count, by column, how many more of the given records have a value than of those they replace."""
    signed = given.selectExpr("raw", "1 AS sign").union(replaced.selectExpr("raw", "-1 AS sign"))
    values = signed.select("sign", F.split("raw", FIELD_SEPARATOR).alias("v"))
    sums = (f"coalesce(sum(if(trim(v[{index}]) != '', sign, 0)), 0)" for index in range(len(columns)))
    return dict(zip(columns, values.selectExpr(*sums).collect()[0], strict=True))
