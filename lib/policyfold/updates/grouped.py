"""Grouping a run's records, and checking the result before anything is built on it."""

from dataclasses import dataclass

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from policyfold.clustering.constraints import Overrides
from policyfold.clustering.decisions import pairs
from policyfold.config.errors import PolicyfoldError
from policyfold.stages.job import Job
from policyfold.stages.refine import resolve
from policyfold.tables.state import fingerprint
from policyfold.updates.affected import AffectedRecords

STAGED = "plan_records"


@dataclass(frozen=True)
class Grouped:
    """`records` are those of `resolve`, with `fingerprint` and `run_id`. They wait in scratch as STAGED."""

    records: DataFrame
    groups: int
    doubts: int
    counts: dict[str, int]


def group_records(job: Job, affected: AffectedRecords) -> Grouped:
    overrides = Overrides(pairs(affected.decisions, "same"), pairs(affected.decisions, "different"))
    given = affected.cleaned.totals
    resolution = resolve(
        job.work(given["load"]), affected.cleaned, affected.model, overrides, job.clock.start
    )
    stamps = {"fingerprint": fingerprint(), "run_id": F.lit(job.run_id).cast("bigint")}
    records = job.scratch.checkpoint(resolution.records.withColumns(stamps), STAGED)
    return Grouped(
        records, *check_grouping(records, given["size"], given["digest"]), resolution.counts(records)
    )


def check_grouping(grouped: DataFrame, records: int, digest: int) -> tuple[int, int]:
    """The numbers of groups and of doubtful cases, if the invariants hold.

    Sets are compared by checksum, to avoid a shuffle: `digest` is that of the ids that went in.
    """
    measures = grouped.selectExpr(
        "count(1) AS records",
        "coalesce(bit_xor(xxhash64(record_id)), 0) AS ids",
        "count_if(is_centroid) AS centroids",
        "count_if(record_id = first_id) AS groups",
        "bit_xor(if(is_centroid, xxhash64(first_id), 0)) AS centroid_labels",
        "bit_xor(if(record_id = first_id, xxhash64(first_id), 0)) AS labels",
        "coalesce(sum(if(is_centroid, size, 0)), 0) AS sizes",
        "count_if(is_centroid != (record_id = centroid_id)) AS misnamed",
        "count_if(score BETWEEN 0 AND 1) AS scored",
        "count(doubt) AS doubts",
    )
    seen = measures.collect()[0]
    require(
        {
            "every record is in exactly one group": (seen.records, seen.ids) == (records, digest),
            "every group has exactly one centroid": (seen.centroids, seen.centroid_labels, seen.misnamed)
            == (seen.groups, seen.labels, 0),
            "the sizes add up to the records": seen.sizes == seen.records,
            "every score is from 0 to 1": seen.scored == seen.records,
        }
    )
    return int(seen.groups), int(seen.doubts)


def require(invariants: dict[str, bool]) -> None:
    if broken := [claim for claim, holds in invariants.items() if not holds]:
        raise PolicyfoldError(
            f"Nothing was published, because it is not true that {', or that '.join(broken)}. "
            "This is a fault in policyfold; please report it."
        )
