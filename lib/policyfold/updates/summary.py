"""Builds a run's row in `runs` from what its stages counted."""

from policyfold.stages.job import Job
from policyfold.stages.saved_groups import Groups
from policyfold.tables.runs import Run, Write
from policyfold.updates.affected import AffectedRecords
from policyfold.updates.ids import IdAssignment
from policyfold.updates.run_input import RunInput


def unchanged_run(job: Job, tonight: RunInput) -> Run:
    """Describe a run that found nothing to group again."""
    job.clock.start("publish")
    last_run, changes = job.last_run, tonight.changes
    counts = {
        "records": changes.records,
        "groups": last_run.counts["groups"] if last_run else 0,
        "added": changes.added,
        "edited": changes.edited,
        "deleted": changes.deleted,
        "overrides": len(tonight.overrides),
    }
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


def planned_run(
    job: Job,
    tonight: RunInput,
    affected: AffectedRecords,
    groups: Groups,
    ids: IdAssignment,
    plan: list[Write],
) -> Run:
    """Describe a run that has staged the writes in `plan`."""
    run, cuts = unchanged_run(job, affected.tonight), dict(groups.pass_counts)
    total = run.counts["groups"] + ids.new_ids - ids.events["merged"] - ids.events["retired"]
    counts = {"regrouped": affected.cleaned.totals.rows, "groups": total}
    counts["comparisons"] = cuts.pop("comparisons")
    return run.model_copy(
        update={
            "mode": "first"
            if job.last_run is None
            else "full"
            if affected.replaced is None
            else "incremental",
            "counts": run.counts | ids.events | counts,
            "cuts": cuts,
            "fillers": affected.model.filler_counts(),
            "high_water_mark": job.high_water_mark + ids.new_ids,
            "plan": plan,
        }
    )
