"""Builds a run's row in `runs` from what its stages counted."""

from policyfold.stages.job import Job
from policyfold.stages.saved_groups import Groups
from policyfold.tables.runs import Run, Write
from policyfold.updates.affected import AffectedRecords
from policyfold.updates.ids import IdAssignment
from policyfold.updates.run_input import RunInput


def describe_input(job: Job, tonight: RunInput) -> Run:
    """Return the row as far as the input decides it. That is all of it, if nothing has changed."""
    last_run, changes = job.last_run, tonight.changes
    counts = {"records": changes.records, "groups": last_run.counts["groups"] if last_run else 0}
    counts |= {"added": changes.added, "edited": changes.edited, "deleted": changes.deleted}
    counts["overrides"] = len(tonight.overrides)
    return Run(
        run_id=job.run_id,
        mode="unchanged",
        started_at=job.clock.started_at,
        counts=counts | dict.fromkeys(("regrouped", "created", "merged", "split", "retired"), 0),
        filled=changes.filled,
        fillers=last_run.fillers if last_run else {},
        timings=job.clock.timings,
        notes=job.notes,
        configuration=job.configuration.model_dump_json(),
        high_water_mark=job.high_water_mark,
    )


def describe_run(
    job: Job, affected: AffectedRecords, groups: Groups, ids: IdAssignment, plan: list[Write]
) -> Run:
    """Return the row of a run that has grouped records, and staged the writes in `plan`."""
    run, cuts = describe_input(job, affected.tonight), dict(groups.pass_counts)
    run.mode = "first" if job.last_run is None else "full" if affected.replaced is None else "incremental"
    run.counts |= ids.events | {
        "regrouped": affected.cleaned.totals.rows,
        "comparisons": cuts.pop("comparisons"),
    }
    run.counts["groups"] += ids.new_ids - ids.events["merged"] - ids.events["retired"]
    run.high_water_mark += ids.new_ids
    run.cuts, run.fillers, run.plan = cuts, affected.model.filler_counts(), plan
    return run
