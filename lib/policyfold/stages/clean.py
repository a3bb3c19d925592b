"""The clean stage: turns each raw record into a cleaned one. It needs no shuffle."""

from functools import partial

import pyarrow as pa
from pyspark.sql import DataFrame

from policyfold.arrays import as_array, with_columns
from policyfold.fields.fillers import initials, value_hash_columns, value_hashes
from policyfold.fields.layout import Layout
from policyfold.fields.profiles import Profiles
from policyfold.scoring.training.sample import block_draws, single_draws
from policyfold.sources.checks import InputCounts, with_checks
from policyfold.sources.source import RAW_RECORDS, Source
from policyfold.spark.arrow import map_tables
from policyfold.spark.batches import RecordBatches
from policyfold.stages.job import Job


def cleaned_schema(layout: Layout) -> pa.Schema:
    """Return the columns of a cleaned record. Clustering reads `cleaned`; the rest are for learning."""
    return pa.schema([*RAW_RECORDS, *_added_columns(layout)])


def _added_columns(layout: Layout) -> pa.Schema:
    return pa.schema(
        {
            "cleaned": pa.string(),  # the fields, packed as `Layout` describes
            "single_draw": pa.float64(),  # these two decide whether it is in the training sample
            "block_draw": pa.float64(),
            "initials": pa.int64(),  # these and the value hashes show which values many people share
            **dict.fromkeys(value_hash_columns(layout), pa.int64()),
        }
    )


def clean_table(raw: pa.Table, layout: Layout) -> pa.Table:
    """Add the columns of a cleaned record to a table of raw ones."""
    cleaned = layout.clean(as_array(raw["raw"]))
    records = Profiles.parse(cleaned)
    return with_columns(
        raw,
        _added_columns(layout),
        cleaned=cleaned,
        single_draw=single_draws(cleaned),
        block_draw=block_draws(records, layout),
        initials=initials(records, layout),
        **value_hashes(records, layout),
    )


def clean(job: Job, raw: DataFrame) -> RecordBatches:
    """Clean raw records, and checkpoint them in batches for the stages that follow."""
    step = partial(clean_table, layout=job.layout)
    return RecordBatches.write(raw, cleaned_schema(job.layout), job.scratch.checkpoint, step)


def clean_source(job: Job, source: Source) -> tuple[RecordBatches, InputCounts]:
    """Read, check and clean a whole input in one pass. Raises RefusedError if a row fails a check."""
    raw, finish_checks = with_checks(source, job.scratch.checkpoint_for_checks)
    return clean(job, raw), finish_checks()


def clean_rows(job: Job, raw: DataFrame) -> DataFrame:
    """Clean raw records, and checkpoint them as ordinary rows, for a night to join with the stored ones."""
    cleaned = map_tables(raw, partial(clean_table, layout=job.layout), cleaned_schema(job.layout))
    return job.scratch.checkpoint(cleaned, "cleaned")
