"""The entity resolution job, step by step. docs/method.md describes each step.

read → clean → learn → block pass → global pass → refine → assign ids → publish
"""

from policyfold.clustering.constraints import Overrides
from policyfold.config.settings import Config, load_settings
from policyfold.scoring.model import Model
from policyfold.sources.reader import Input, read_source
from policyfold.spark.batches import RecordBatches
from policyfold.stages.block_pass import block_pass
from policyfold.stages.clean import clean, clean_rows, clean_source
from policyfold.stages.connected_components import connected_components
from policyfold.stages.global_pass import global_pass
from policyfold.stages.job import Clock, Job, OnStage
from policyfold.stages.learn import learn
from policyfold.stages.refine import cluster_in_one_task, refine
from policyfold.stages.saved_groups import Groups, save_groups
from policyfold.tables.output import Address, open_output
from policyfold.tables.publish import start_run
from policyfold.tables.runs import Configuration, Run
from policyfold.tables.state import read_records
from policyfold.updates.affected import AffectedRecords, find_affected
from policyfold.updates.changes import in_stored_order
from policyfold.updates.guards import check_guards
from policyfold.updates.ids import assign_ids
from policyfold.updates.plan import stage_tables
from policyfold.updates.run_input import RunInput, find_changes, is_model_stale, start_afresh
from policyfold.updates.summary import describe_input, describe_run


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
    """Group records by client, and publish the groups as Delta tables.

    If `output` holds an earlier run, groups keep their ids and only what changed is grouped again.

    Args:
        source: A path or URI, `table:catalog.schema.name`, or a Spark DataFrame.
        output: A folder or URI, or `table:catalog.schema`.
        config: The path of a TOML file, or a dict of the same shape. Columns are inferred without one.
        full: Group every record again, under the stored model.
        relearn: Learn a new model, and then group every record again.
        changes: `source` holds upserts and deletions, and not the whole store.
        allow_shrink: Accept an input that has lost many records or values.
        on_stage: Called with the name of each stage as it starts.

    Returns:
        The run's row in the table `runs`, which prints as a summary.

    Raises:
        RefusedError: The input, the configuration or the output cannot be used. Nothing was changed.
    """
    settings, clock = load_settings(config), Clock(on_stage)
    clock.start("start")
    with open_output(output, source, warm_up=True) as out, start_run(out) as publisher:
        clock.start("read")
        raw = in_stored_order(read_source(out.spark, source, settings, changes=changes), publisher.last_run)
        configuration = Configuration(settings=settings, columns=raw.columns)
        job = Job(publisher.scratch, configuration, clock, publisher.last_run)

        if not job.follows_last_run and not changes:
            # With no earlier records to compare by id, all are grouped. One pass reads and cleans them.
            cleaned, counts = clean_source(job, raw)
            tonight = start_afresh(job, cleaned, counts)
            check_guards(job, tonight.changes, allow_shrink=allow_shrink, is_change_feed=False)
            model = learn(job, cleaned, counts.records)
            affected = AffectedRecords(tonight, cleaned, model, tonight.overrides)
        else:
            # A later run groups only the records that its changes affect.
            tonight = find_changes(job, raw)
            check_guards(job, tonight.changes, allow_shrink=allow_shrink, is_change_feed=changes)
            relearn = is_model_stale(job, tonight) or relearn
            if not (tonight.has_changed or full or relearn):
                clock.start("publish")
                return publisher.publish(describe_input(job, tonight))
            affected = _clean_changes(job, tonight, full=full, relearn=relearn)

        groups = cluster(job, affected.cleaned, affected.model, affected.overrides)
        ids = assign_ids(job, affected, groups)
        plan = stage_tables(job, affected, groups, ids)
        clock.start("publish")
        return publisher.publish(describe_run(job, affected, groups, ids, plan))


def cluster(job: Job, cleaned: RecordBatches, model: Model, overrides: Overrides) -> Groups:
    """Group cleaned records by client. If they fit in one task, it takes the same steps with no shuffle."""
    work = job.workspace(cleaned.totals.weighted_rows)
    if work.fits_one_task:
        job.clock.start("group")
        return save_groups(job, cluster_in_one_task(cleaned, model, overrides), cleaned.totals)
    job.clock.start("block pass")
    block_pass_output = block_pass(work, cleaned, model, overrides)
    job.clock.start("global pass")
    components = connected_components(work, global_pass(work, block_pass_output, model, overrides))
    job.clock.start("settle")  # The name under which `runs.timings` publishes refinement.
    return save_groups(job, refine(work, block_pass_output, components, model, overrides), cleaned.totals)


def _clean_changes(job: Job, tonight: RunInput, *, full: bool, relearn: bool) -> AffectedRecords:
    """Clean the changed records and find those that they affect, or clean all and learn a new model."""
    job.clock.start("clean")
    changes, model = tonight.changes, tonight.stored_model
    # A model that was learned from an empty store knows nothing.
    if model and not relearn and job.last_run and job.last_run.counts["records"]:
        return find_affected(job, tonight, clean_rows(job, changes.upserts), model, full=full)
    cleaned = clean(job, changes.apply(read_records(job.out), changes.upserts))
    model = learn(job, cleaned, changes.records)
    return AffectedRecords(tonight, cleaned, model, tonight.overrides)
