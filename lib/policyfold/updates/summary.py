"""A run's row in `runs`, from what its stages found."""

from policyfold.stages.job import Job
from policyfold.tables.run import Run, Write
from policyfold.updates.affected import AffectedRecords
from policyfold.updates.grouped import Grouped
from policyfold.updates.ids import IdAssignment
from policyfold.updates.input import RunInput


def quiet_run(job: Job, run_input: RunInput) -> Run:
    """A run that groups nothing again."""
    base, changes = job.base, run_input.changes
    counts = {
        "records": changes.records,
        "groups": base.counts["groups"] if base else 0,
        "added": changes.added,
        "edited": changes.edited,
        "deleted": changes.deleted,
        "overrides": len(run_input.decisions),
    }
    return Run(
        run_id=job.run_id,
        mode="unchanged",
        started_at=job.clock.started_at,
        counts=counts | dict.fromkeys(("regrouped", "created", "merged", "split", "retired"), 0),
        filled=changes.filled,
        fillers=base.fillers if base else {},
        timings=job.clock.timings,
        notes=job.notes,
        configuration=job.configuration.model_dump_json(),
        high_water_mark=job.high_water_mark,
    )


def planned_run(
    job: Job,
    run_input: RunInput,
    affected: AffectedRecords,
    grouped: Grouped,
    named: IdAssignment,
    plan: list[Write],
) -> Run:
    run, events = quiet_run(job, run_input), named.events
    fresh, ended = events["created"] + events["split"], events["merged"] + events["retired"]
    counts = (
        run.counts | events | {"regrouped": affected.rows, "groups": run.counts["groups"] + fresh - ended}
    )
    cuts = dict(grouped.counts)
    counts["comparisons"] = cuts.pop("comparisons", 0)
    return run.model_copy(
        update={
            "mode": "first" if job.base is None else "full" if affected.dissolved is None else "incremental",
            "counts": counts,
            "cuts": cuts,
            "fillers": affected.model.filler_counts(),
            "high_water_mark": job.high_water_mark + fresh,
            "plan": plan,
        }
    )
