"""Reading the input once, and finding how it differs from the stored records."""

from dataclasses import dataclass, replace

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from policyfold.config.columns import FIELD_SEPARATOR, Columns
from policyfold.config.errors import PolicyfoldError, RefusedError
from policyfold.fields.layout import Layout
from policyfold.sources.checks import refuse_repeated_ids, watch
from policyfold.sources.reader import Source
from policyfold.spark.batches import RecordBatches
from policyfold.spark.joins import build_side
from policyfold.spark.session import parallelism
from policyfold.stages.clean import clean_into_batches
from policyfold.stages.job import Job
from policyfold.tables.run import Run
from policyfold.tables.state import fingerprint


@dataclass(frozen=True)
class Changes:
    """Tonight's store, as a difference from the stored one.

    `rows` has a row for each record added, edited or deleted: `record_id`, `typed` (null if deleted)
    and its stored `neighbourhood` (null if added). For a fresh start it is every record, and `cleaned` has
    them in bundles.
    """

    rows: DataFrame
    records: int
    filled: dict[str, int]
    added: int
    edited: int = 0
    deleted: int = 0
    cleaned: RecordBatches | None = None

    @property
    def count(self) -> int:
        return self.added + self.edited + self.deleted

    @property
    def ids(self) -> DataFrame:
        return build_side(self.rows.select("record_id"), self.count)

    @property
    def arrivals(self) -> DataFrame:
        return self.rows.where("typed IS NOT NULL").select("record_id", "typed")

    def applied_to(self, stored: DataFrame, arrivals: DataFrame) -> DataFrame:
        """Stored records without the changed ones, and with `arrivals`, in the latter's columns."""
        return arrivals.unionByName(stored.join(self.ids, "record_id", "left_anti").select(*arrivals.columns))


def take_all(job: Job, source: Source) -> Changes:
    records, verdict = watch(source, job.scratch)
    cleaned = clean_into_batches(records, Layout.of(source.columns)).checkpoint(
        job.scratch.checkpoint, "input"
    )
    seen = verdict()
    return Changes(cleaned.records, seen.records, seen.filled, added=seen.records, cleaned=cleaned)


def compare_snapshot(job: Job, base: Run, source: Source) -> Changes:
    records, verdict = watch(source, job.scratch)
    # A hash join cannot spill, so the number of tasks bounds its memory.
    tasks = max(parallelism(job.out.spark), job.work(base.counts["records"]).tasks)
    stored = job.out.read("state_records").select("record_id", "fingerprint", "neighbourhood")
    joined = records.repartition(tasks, "record_id").join(
        stored.repartition(tasks, "record_id").hint("shuffle_hash"), "record_id", "full"
    )
    rows = _differing(job, joined)
    seen = verdict()
    added, edited, deleted, distinct = _tally(rows)
    # A repeated id shows in one of these two sums, which spares a second pass over a sound input.
    if distinct != added + edited + deleted or seen.records != base.counts["records"] + added - deleted:
        refuse_repeated_ids(source.records)
        raise PolicyfoldError(f"`state_records` in {job.out.address} is not as run {base.run_id} left it.")
    return Changes(rows, seen.records, seen.filled, added, edited, deleted)


def compare_upserts(job: Job, base: Run, source: Source) -> Changes:
    if not _has_stored_shape(source.columns, base):
        names = ", ".join(base.configured.columns.fields)
        raise RefusedError(
            f"Changes must have the columns of run {base.run_id} ({names}) "
            "and the same `recency`. To change them, run on a whole snapshot, without --changes."
        )
    records, verdict = watch(source, job.scratch)
    given = job.scratch.checkpoint(
        records.select("record_id", F.expr("if(deleted, NULL, typed) AS typed")), "given"
    )
    ids = build_side(given.select("record_id"), verdict().records)
    stored = job.out.read("state_records").select("record_id", "typed", "fingerprint", "neighbourhood")
    replaced = job.scratch.checkpoint(stored.join(ids, "record_id", "left_semi"), "replaced")
    rows = _differing(job, given.join(replaced.drop("typed"), "record_id", "left"))
    added, edited, deleted, _ = _tally(rows)
    gained = _filled_gain(list(source.columns.fields), given, replaced)
    filled = {name: base.filled[name] + gain for name, gain in gained.items()}
    return Changes(rows, base.counts["records"] + added - deleted, filled, added, edited, deleted)


def in_stored_order(source: Source, stored: Columns) -> Source:
    """An export that only moves its columns about has changed no record."""
    given = list(source.columns.fields)
    if given == list(stored.fields) or set(given) != set(stored.fields):
        return source
    moved = {f"v{given.index(name)}": f"v{index}" for index, name in enumerate(stored.fields)}
    columns = source.columns.model_copy(
        update={"fields": {name: source.columns.fields[name] for name in stored.fields}}
    )
    rows = source.rows.toDF(*(moved.get(name, name) for name in source.rows.columns))
    return replace(source, columns=columns, rows=rows)


def _has_stored_shape(columns: Columns, base: Run) -> bool:
    """Whether a `typed` string means tonight what the stored ones mean."""
    stored = base.configured.columns
    return (list(columns.fields), columns.recency) == (list(stored.fields), stored.recency)


def _differing(job: Job, joined: DataFrame) -> DataFrame:
    tonight = F.when(F.col("typed").isNotNull(), fingerprint())
    differing = joined.where(~tonight.eqNullSafe(F.col("fingerprint")))
    return job.scratch.checkpoint(differing.select("record_id", "typed", "neighbourhood"), "changes")


def _tally(rows: DataFrame) -> tuple[int, int, int, int]:
    added, edited, deleted, distinct = rows.selectExpr(
        "count_if(neighbourhood IS NULL)",
        "count_if(neighbourhood IS NOT NULL AND typed IS NOT NULL)",
        "count_if(typed IS NULL)",
        "count(DISTINCT record_id)",
    ).collect()[0]
    return added, edited, deleted, distinct


def _filled_gain(fields: list[str], given: DataFrame, replaced: DataFrame) -> dict[str, int]:
    signed = given.selectExpr("typed", "1 AS sign").union(replaced.selectExpr("typed", "-1 AS sign"))
    values = signed.select("sign", F.split("typed", FIELD_SEPARATOR).alias("v"))
    sums = (f"coalesce(sum(if(trim(v[{index}]) != '', sign, 0)), 0)" for index in range(len(fields)))
    return dict(zip(fields, values.selectExpr(*sums).collect()[0], strict=True))
