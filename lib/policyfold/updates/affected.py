"""Which records a run groups, and under which model: all of them, or those that its changes touch."""

from dataclasses import dataclass
from functools import reduce

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from policyfold.clustering.decisions import Decision, named_records
from policyfold.fields.layout import Layout
from policyfold.scoring.model import Model
from policyfold.spark.batches import Bundles
from policyfold.spark.joins import hinted
from policyfold.stages.clean import clean, clean_into_bundles
from policyfold.stages.job import Job
from policyfold.stages.key_index import touched_neighbourhoods
from policyfold.stages.learn import learn, with_new_fillers
from policyfold.tables.overrides import id_rows, in_force
from policyfold.updates.input import Intake


@dataclass(frozen=True)
class Scope:
    """`dissolved` are the stored records that `cleaned` replaces; None stands for all of them."""

    cleaned: Bundles
    rows: int
    model: Model
    decisions: frozenset[Decision]
    dissolved: DataFrame | None = None


def choose_scope(job: Job, intake: Intake, *, full: bool, relearn: bool) -> Scope | None:
    """None when nothing has changed."""
    changes, model = intake.changes, intake.model
    if model is None or job.base is None:
        return fresh_scope(job, intake)
    columns, settings = job.configuration.columns, job.configuration.settings
    if not model.matches(columns, settings):
        job.note("The matching configuration has changed, so every record was grouped again.")
        relearn = True
    elif model.is_outgrown(changes.records):
        job.note("The store has outgrown its model, so a new one was learned and every record grouped again.")
        relearn = True
    if not (full or relearn or changes.count or intake.decisions != intake.applied):
        return None
    job.clock.start("clean")
    state, layout = job.out.read("state_records"), Layout.of(columns)
    # A model that was learned from no records knows nothing.
    if relearn or not job.base.counts["records"]:
        records = changes.applied_to(state, changes.arrivals)
        return _learned_scope(job, intake, clean_into_bundles(records, layout).cut(job.scratch.cut, "all"))
    arrivals = job.scratch.cut(clean(changes.arrivals, layout), "arrivals")
    holders = None
    if changes.added or changes.edited:
        model, holders = with_new_fillers(job.work(changes.count), model, changes, arrivals, state)
    if full:
        everyone = changes.applied_to(state, arrivals)
        return Scope(
            Bundles.of(everyone).cut(job.scratch.cut, "all"), changes.records, model, intake.decisions
        )
    job.clock.start("find neighbourhoods")
    dissolved = _dissolve(job, intake, model, arrivals, holders)
    touched = changes.applied_to(dissolved, arrivals)
    cleaned = Bundles.of(touched).cut(job.scratch.cut, "touched")
    rows = cleaned.totals["size"]
    return Scope(cleaned, rows, model, frozenset(in_force(intake.decisions, touched)), dissolved)


def fresh_scope(job: Job, intake: Intake) -> Scope:
    """Every record of an input that follows no earlier one."""
    assert intake.changes.cleaned
    return _learned_scope(job, intake, intake.changes.cleaned)


def _learned_scope(job: Job, intake: Intake, cleaned: Bundles) -> Scope:
    job.clock.start("learn")
    rows, configuration = intake.changes.records, job.configuration
    model = learn(job.work(rows), cleaned, configuration.columns, configuration.settings)
    return Scope(cleaned, rows, model, intake.decisions)


def _dissolve(
    job: Job, intake: Intake, model: Model, arrivals: DataFrame, holders: DataFrame | None
) -> DataFrame:
    """The stored records of every neighbourhood that tonight touches."""
    changes, state = intake.changes, job.out.read("state_records")
    touched = [changes.rows.where("neighbourhood IS NOT NULL")]
    if changes.added or changes.edited:
        touched.append(touched_neighbourhoods(job.work(changes.count), arrivals, state, model))
    if holders is not None:
        touched.append(holders)
    if named := named_records(intake.decisions ^ intake.applied):
        touched.append(state.join(F.broadcast(id_rows(job.out.spark, named)), "record_id", "left_semi"))
    union = reduce(lambda one, other: one.union(other), (rows.select("neighbourhood") for rows in touched))
    neighbourhoods = job.scratch.cut(union.distinct(), "touched_neighbourhoods")
    wanted = hinted(neighbourhoods, neighbourhoods.count())
    return job.scratch.cut(state.join(wanted, "neighbourhood", "left_semi"), "dissolved")
