"""Gathers what a run starts from: the changed records, the steward's overrides and the stored model."""

from dataclasses import dataclass

from pyspark.sql import DataFrame

from policyfold.clustering.constraints import Override, refuse_contradictions
from policyfold.config.errors import RefusedError
from policyfold.scoring.model import Model
from policyfold.sources.checks import InputCounts
from policyfold.sources.source import Source
from policyfold.spark.batches import RecordBatches
from policyfold.spark.threads import thread_pool
from policyfold.stages.job import Job
from policyfold.tables.overrides import in_force, read_overrides
from policyfold.tables.state import read_model, read_records
from policyfold.updates.changes import Changes, compare_change_feed, compare_snapshot

_EXAMPLES = 5


@dataclass(frozen=True)
class RunInput:
    changes: Changes
    stored_model: Model | None = None  # None on a fresh start
    overrides: frozenset[Override] = frozenset()  # those whose records both exist tonight
    last_overrides: frozenset[Override] = frozenset()  # those that the last run applied

    @property
    def has_changed(self) -> bool:
        return bool(self.changes.count or self.overrides != self.last_overrides)


def find_changes(job: Job, source: Source) -> RunInput:
    """Compare the input with the last run's records.

    Raises RefusedError if there are none, if a row fails a check, or if the overrides contradict each other.
    """
    if job.last_run is None or not job.follows_last_run:
        raise RefusedError(
            f"{job.out.address} holds no run with record ids to apply changes to. "
            "Run on a whole snapshot first, without --changes."
        )
    with thread_pool() as pool:
        model, decided = pool.submit(read_model, job.out), pool.submit(read_overrides, job.out)
        applied = pool.submit(read_overrides, job.out, "state_overrides")
        compare = compare_change_feed if source.is_change_feed else compare_snapshot
        changes = compare(job, job.last_run, source)
    present = changes.apply(read_records(job.out), changes.upserts.select("record_id"))
    return RunInput(changes, model.result(), _usable(job, decided.result(), present), applied.result())


def start_afresh(job: Job, cleaned: RecordBatches, counts: InputCounts) -> RunInput:
    """Take every record as new: on a first run, or when this run or the last had no id column."""
    changes = Changes(cleaned.unpacked(), counts.records, counts.filled, added=counts.records)
    has_ids = job.configuration.columns.id is not None
    if not has_ids:
        job.note(
            "The input has no id column, so its records cannot be followed from night to night: "
            "each run starts afresh, with new group ids and no overrides."
        )
    elif job.last_run:
        job.note("The last run had no id column, so this one starts afresh, with new group ids.")
    if job.last_run is None:
        return RunInput(changes)
    overrides = _usable(job, read_overrides(job.out), changes.rows) if has_ids else frozenset()
    return RunInput(changes, None, overrides, read_overrides(job.out, "state_overrides"))


def is_model_stale(job: Job, tonight: RunInput) -> bool:
    """Say whether the stored model must be learned again. The summary says why."""
    model = tonight.stored_model
    assert model
    if not model.has_configuration(job.configuration.columns, job.configuration.settings):
        job.note("The matching configuration has changed, so every record was grouped again.")
    elif model.is_outgrown(tonight.changes.records):
        job.note("The store has outgrown its model, so a new one was learned and every record grouped again.")
    else:
        return False
    return True


def _usable(job: Job, decided: frozenset[Override], records: DataFrame) -> frozenset[Override]:
    overrides = in_force(decided, records)
    refuse_contradictions(overrides)
    if idle := sorted(decided - overrides):
        listed = "; ".join(" and ".join(override.pair) for override in idle[:_EXAMPLES])
        gone = f"{len(idle):,} ({listed})"
        job.note(f"Overrides with no effect, because they name a record that is gone: {gone}.")
    return overrides
