"""The learning stage: one shuffle surveys the store, and the driver fits the model to the sample."""

from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from policyfold.arrays import as_array, hash_strings, integers, mix, run_starts
from policyfold.config.columns import Columns
from policyfold.config.settings import Settings
from policyfold.fields.fillers import filler_hashes, shared_values, value_hash_columns
from policyfold.fields.layout import Layout
from policyfold.scoring.model import Model
from policyfold.scoring.training.sample import Sample, SamplingRates, drawn
from policyfold.scoring.training.train import train_model
from policyfold.sources.checks import refuse_repeated_ids
from policyfold.spark.arrow import LONG, TEXT, map_tables, schema
from policyfold.spark.batches import RecordBatches
from policyfold.spark.shuffle import Partition, Shuffle
from policyfold.spark.workspace import Workspace
from policyfold.updates.changes import Changes

_MAX_FILLERS = 200_000  # the most widely shared; the model travels with every task


def learn(work: Workspace, cleaned: RecordBatches, columns: Columns, settings: Settings) -> Model:
    """Refuses repeated ids too, since the survey is the first to see the whole store together."""
    layout = Layout.of(columns)
    shares = SamplingRates.of(work.rows, layout)
    found = work.checkpoint(_survey(work.shuffle, cleaned, layout, shares), "survey")
    rows = found.where("mark IS NULL").select("cleaned").toPandas()["cleaned"]
    if rows.isna().any():
        refuse_repeated_ids(cleaned.records)
    blank = Model(columns=columns, settings=settings, learned_from=work.rows, fillers=_most_shared(found))
    return train_model(blank, Sample.of(pa.array(rows.dropna(), pa.string()), shares))


def with_new_fillers(
    work: Workspace, model: Model, changes: Changes, arrivals: DataFrame, stored: DataFrame
) -> tuple[Model, DataFrame | None]:
    """The model with the values that `arrivals` made fillers, and the neighbourhoods that hold those."""
    layout = model.layout
    if not value_hash_columns(layout) or len(model.fillers) >= _MAX_FILLERS:
        return model, None
    tonight = _marks(arrivals, layout)
    shared = work.join(_marks(stored, layout), tonight.select("mark"), "mark", "left_semi")
    held = changes.applied_to(shared, tonight)
    pooled = held.groupBy("mark").agg(F.expr("bit_or(initials) AS initials"))
    crowded = map_tables(pooled, partial(filler_hashes, layout=layout), schema(mark=LONG, crowd=LONG))
    new = sorted(set(_most_shared(crowded)) - set(model.fillers))
    if not new:
        return model, None
    marks = work.spark.createDataFrame(pd.DataFrame({"mark": new}), "mark long")
    holders = _marks(stored, layout, "neighbourhood").join(F.broadcast(marks), "mark", "left_semi")
    return model.replace(fillers=sorted([*model.fillers, *new])), holders.select("neighbourhood")


def _survey(shuffle: Shuffle, cleaned: RecordBatches, layout: Layout, shares: SamplingRates) -> DataFrame:
    """Rows of three kinds: a sampled record, a crowded mark, and an empty row where two ids hash alike."""

    def send(records: pa.Table) -> pa.Table:
        ids, marks = hash_strings(as_array(records["record_id"])), shared_values(records, layout)
        sample = drawn(records, shares)
        return shuffle.send(
            ids=(pa.table({"id": ids}), ids),
            marks=(marks, mix(integers(marks["mark"]))),
            sample=(sample, mix(np.asarray(sample["block_draw"]).view(np.int64))),
        )

    def gather(partition: Partition) -> pa.Table:
        ids = np.sort(integers(partition["ids"]["id"] if "ids" in partition else []))
        rows = pa.nulls(int(len(run_starts(ids)) < len(ids)), pa.int64())
        found = [pa.table({"cleaned": rows.cast(pa.string()), "mark": rows, "crowd": rows})]
        if "marks" in partition:
            found.append(filler_hashes(partition["marks"], layout))
        if "sample" in partition:
            found.append(drawn(partition["sample"], shares))
        return pa.concat_tables(found, promote_options="default")

    sent = cleaned.map(send, shuffle.schema("ids", "marks", "sample"))
    return shuffle.deliver(gather, schema(cleaned=TEXT, mark=LONG, crowd=LONG), sent)


def _marks(cleaned: DataFrame, layout: Layout, *beside: str) -> DataFrame:
    mark = F.explode(F.array(*value_hash_columns(layout))).alias("mark")
    return cleaned.select(mark, "record_id", "initials", *beside).where("mark != 0")


def _most_shared(crowded: DataFrame) -> list[int]:
    ranked = crowded.where("mark IS NOT NULL").orderBy(F.desc("crowd"), "mark")
    return sorted(row.mark for row in ranked.limit(_MAX_FILLERS).select("mark").collect())
