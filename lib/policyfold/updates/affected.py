"""Finds the stored records that a night has to group again: the connected components that it touches."""

from dataclasses import dataclass
from functools import partial, reduce

import pandas as pd
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from policyfold.clustering.constraints import Override, named_records
from policyfold.fields.fillers import FILLERS, MAX_FILLERS, shared_fillers, value_hash_columns
from policyfold.scoring.model import Model
from policyfold.spark.arrow import map_tables
from policyfold.spark.batches import RecordBatches
from policyfold.spark.workspace import build_side
from policyfold.stages.clean import cleaned_schema
from policyfold.stages.job import Job
from policyfold.stages.key_index import index_edges
from policyfold.stages.learn import most_shared
from policyfold.tables.overrides import in_force, with_ids
from policyfold.tables.state import read_records
from policyfold.updates.changes import Changes
from policyfold.updates.run_input import RunInput


@dataclass(frozen=True)
class AffectedRecords:
    """The records that a run groups, with the model and the overrides to group them by."""

    tonight: RunInput
    cleaned: RecordBatches
    model: Model
    overrides: frozenset[Override]
    replaced: DataFrame | None = None  # the rows of `state_records` that they replace; None means all

    @property
    def most_replaced(self) -> int:
        """An upper bound on the number of stored records that are replaced."""
        return self.cleaned.totals.rows + self.tonight.changes.deleted


def find_affected(
    job: Job, tonight: RunInput, upserts: DataFrame, model: Model, *, full: bool
) -> AffectedRecords:
    """Return the cleaned `upserts` with the stored records that they affect, or with all if `full`.

    The result has the stored `model`, with any values that have now become fillers.
    """
    changes, stored, schema = tonight.changes, read_records(job.out), cleaned_schema(model.layout)
    new_fillers = _new_fillers(job, changes, upserts, stored, model)
    if new_fillers:
        model = model.replace(fillers=sorted([*model.fillers, *new_fillers]))
    if full:
        cleaned = RecordBatches.write(changes.apply(stored, upserts), schema, job.scratch.checkpoint)
        return AffectedRecords(tonight, cleaned, model, tonight.overrides)
    job.clock.start("find neighbourhoods")
    components = _touched_components(job, tonight, upserts, stored, model, new_fillers)
    replaced = stored.join(build_side(components, components.count()), "component", "left_semi")
    replaced = job.scratch.checkpoint(replaced, "replaced_records")
    records = changes.apply(replaced, upserts)
    cleaned = RecordBatches.write(records, schema, job.scratch.checkpoint)
    return AffectedRecords(tonight, cleaned, model, in_force(tonight.overrides, records), replaced)


def _touched_components(
    job: Job, tonight: RunInput, upserts: DataFrame, stored: DataFrame, model: Model, new_fillers: list[int]
) -> DataFrame:
    """Find the components that lose a record, may gain one, or have a new filler or a changed override."""
    changes = tonight.changes
    touched = [changes.rows.where("component IS NOT NULL")]
    if changes.added or changes.edited:
        touched.append(index_edges(job.workspace(changes.count), upserts, stored, model))
    if new_fillers:
        fillers = job.out.spark.createDataFrame(pd.DataFrame({"value_hash": new_fillers}), "value_hash long")
        values = _values(stored, model, "component")
        touched.append(values.join(F.broadcast(fillers), "value_hash", "left_semi"))
    if named := named_records(tonight.overrides ^ tonight.last_overrides):
        touched.append(with_ids(stored, named))
    union = reduce(lambda one, other: one.union(other), (rows.select("component") for rows in touched))
    return job.scratch.checkpoint(union.distinct(), "touched_components")


def _new_fillers(
    job: Job, changes: Changes, upserts: DataFrame, stored: DataFrame, model: Model
) -> list[int]:
    """Return the hashes of the values that so many people hold after tonight that they are now fillers."""
    can_have_more = value_hash_columns(model.layout) and len(model.fillers) < MAX_FILLERS
    if not can_have_more or not (changes.added or changes.edited):
        return []
    arriving = _values(upserts, model)
    wanted = build_side(arriving.select("value_hash"), changes.count, key="value_hash")
    holders = changes.apply(_values(stored, model).join(wanted, "value_hash", "left_semi"), arriving)
    values = holders.groupBy("value_hash").agg(F.expr("bit_or(initials) AS initials"))
    fillers = most_shared(map_tables(values, partial(shared_fillers, layout=model.layout), FILLERS))
    return sorted({row.value_hash for row in fillers.collect()} - set(model.fillers))


def _values(cleaned: DataFrame, model: Model, *beside: str) -> DataFrame:
    value_hash = F.explode(F.array(*value_hash_columns(model.layout))).alias("value_hash")
    return cleaned.select(value_hash, "record_id", "initials", *beside).where("value_hash != 0")
