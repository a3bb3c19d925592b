"""The job: its stages, in order."""

from policyfold.config.settings import Config, load_settings
from policyfold.sources.reader import Input, read_source
from policyfold.stages.job import Clock, Job, OnStage
from policyfold.tables.output import Address, open_output
from policyfold.tables.publish import attempt
from policyfold.tables.run import Configuration, Run
from policyfold.updates.affected import choose_scope
from policyfold.updates.changes import in_stored_order
from policyfold.updates.grouped import group_records
from policyfold.updates.ids import assign_ids
from policyfold.updates.input import take_in
from policyfold.updates.plan import Planner
from policyfold.updates.summary import planned_run, quiet_run


def run(
    source: Input,
    output: Address,
    config: Config = None,
    *,
    full: bool = False,
    relearn: bool = False,
    changes: bool = False,
    allow_shrink: bool = False,
    on_stage: OnStage | None = None,
) -> Run:
    """Group the records of `source` by client, publish the tables under `output`, and describe the run.

    On an `output` that holds an earlier run, groups keep their ids and only what has changed is grouped
    again: `full` groups everything again, and `relearn` learns a new model first. With `changes`, the
    source holds upserts and deletions instead of a snapshot. `allow_shrink` accepts an input that has
    lost many records or values. Raises RefusedError, having changed nothing, for what it cannot accept.
    """
    settings, clock = load_settings(config), Clock(on_stage)
    clock.start("start")
    with open_output(output, source) as out, attempt(out) as this:
        clock.start("read")
        records = read_source(out.spark, source, settings, changes=changes)
        if this.base:
            records = in_stored_order(records, this.base.configured.columns)
        job = Job(this.scratch, Configuration(settings=settings, columns=records.columns), clock, this.base)
        run_input = take_in(job, records, allow_shrink=allow_shrink)

        affected = choose_scope(job, run_input, full=full, relearn=relearn)
        if affected is None:
            clock.start("publish")
            return this.publish(quiet_run(job, run_input))
        grouped = group_records(job, affected)

        clock.start("assign ids")
        named = assign_ids(job, run_input, affected, grouped)

        clock.start("stage tables")
        plan = Planner(job, run_input, affected, grouped, named).plan()

        clock.start("publish")
        return this.publish(planned_run(job, run_input, affected, grouped, named, plan))
