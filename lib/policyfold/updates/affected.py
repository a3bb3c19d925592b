"""Which records a run groups, and under which model: all of them, or those that its changes touch."""

from dataclasses import dataclass
from functools import reduce

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from policyfold.clustering.decisions import Decision, named_records
from policyfold.fields.layout import Layout
from policyfold.scoring.model import Model
from policyfold.spark.batches import RecordBatches
from policyfold.spark.joins import build_side
from policyfold.stages.clean import clean, clean_into_batches
from policyfold.stages.job import Job
from policyfold.stages.key_index import touched_components
from policyfold.stages.learn import learn, with_new_fillers
from policyfold.tables.overrides import id_rows, in_force
from policyfold.updates.input import RunInput


@dataclass(frozen=True)
class AffectedRecords:
    """`dissolved` are the stored records that `cleaned` replaces; None stands for all of them."""

    cleaned: RecordBatches
    rows: int
    model: Model
    decisions: frozenset[Decision]
    dissolved: DataFrame | None = None


def choose_scope(job: Job, run_input: RunInput, *, full: bool, relearn: bool) -> AffectedRecords | None:
    """None when nothing has changed."""
    changes, model = run_input.changes, run_input.model
    if model is None or job.base is None:
        return fresh_scope(job, run_input)
    columns, settings = job.configuration.columns, job.configuration.settings
    if not model.matches(columns, settings):
        job.note("The matching configuration has changed, so every record was grouped again.")
        relearn = True
    elif model.is_outgrown(changes.records):
        job.note("The store has outgrown its model, so a new one was learned and every record grouped again.")
        relearn = True
    if not (full or relearn or changes.count or run_input.decisions != run_input.applied):
        return None
    job.clock.start("clean")
    state, layout = job.out.read("state_records"), Layout.of(columns)
    # A model that was learned from no records knows nothing.
    if relearn or not job.base.counts["records"]:
        records = changes.applied_to(state, changes.arrivals)
        return _learned_scope(
            job, run_input, clean_into_batches(records, layout).checkpoint(job.scratch.checkpoint, "all")
        )
    arrivals = job.scratch.checkpoint(clean(changes.arrivals, layout), "arrivals")
    holders = None
    if changes.added or changes.edited:
        model, holders = with_new_fillers(job.work(changes.count), model, changes, arrivals, state)
    if full:
        everyone = changes.applied_to(state, arrivals)
        return AffectedRecords(
            RecordBatches.of(everyone).checkpoint(job.scratch.checkpoint, "all"),
            changes.records,
            model,
            run_input.decisions,
        )
    job.clock.start("find neighbourhoods")
    dissolved = _dissolve(job, run_input, model, arrivals, holders)
    touched = changes.applied_to(dissolved, arrivals)
    cleaned = RecordBatches.of(touched).checkpoint(job.scratch.checkpoint, "touched")
    rows = cleaned.totals["size"]
    return AffectedRecords(cleaned, rows, model, frozenset(in_force(run_input.decisions, touched)), dissolved)


def fresh_scope(job: Job, run_input: RunInput) -> AffectedRecords:
    """Every record of an input that follows no earlier one."""
    assert run_input.changes.cleaned
    return _learned_scope(job, run_input, run_input.changes.cleaned)


def _learned_scope(job: Job, run_input: RunInput, cleaned: RecordBatches) -> AffectedRecords:
    job.clock.start("learn")
    rows, configuration = run_input.changes.records, job.configuration
    model = learn(job.work(rows), cleaned, configuration.columns, configuration.settings)
    return AffectedRecords(cleaned, rows, model, run_input.decisions)


def _dissolve(
    job: Job, run_input: RunInput, model: Model, arrivals: DataFrame, holders: DataFrame | None
) -> DataFrame:
    """The stored records of every neighbourhood that tonight touches."""
    changes, state = run_input.changes, job.out.read("state_records")
    touched = [changes.rows.where("neighbourhood IS NOT NULL")]
    if changes.added or changes.edited:
        touched.append(touched_components(job.work(changes.count), arrivals, state, model))
    if holders is not None:
        touched.append(holders)
    if named := named_records(run_input.decisions ^ run_input.applied):
        touched.append(state.join(F.broadcast(id_rows(job.out.spark, named)), "record_id", "left_semi"))
    union = reduce(lambda one, other: one.union(other), (rows.select("neighbourhood") for rows in touched))
    neighbourhoods = job.scratch.checkpoint(union.distinct(), "touched_neighbourhoods")
    wanted = build_side(neighbourhoods, neighbourhoods.count())
    return job.scratch.checkpoint(state.join(wanted, "neighbourhood", "left_semi"), "dissolved")
