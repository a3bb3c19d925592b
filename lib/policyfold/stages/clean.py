"""The cleaning stage."""

from functools import partial

from pyspark.sql import DataFrame
from pyspark.sql.types import StructType

from policyfold.fields.fillers import value_hash_columns
from policyfold.fields.layout import Layout
from policyfold.spark.arrow import DOUBLE, LONG, TEXT, map_tables, schema
from policyfold.spark.batches import RecordBatches
from policyfold.stages.clean_table import clean_table


def clean(records: DataFrame, layout: Layout) -> DataFrame:
    """Adds `cleaned`, and the columns by which the sample is drawn and fillers are found."""
    return map_tables(records, partial(clean_table, layout=layout), _cleaned(records, layout))


def clean_into_batches(records: DataFrame, layout: Layout) -> RecordBatches:
    return RecordBatches.of(records, partial(clean_table, layout=layout), _cleaned(records, layout))


def _cleaned(records: DataFrame, layout: Layout) -> StructType:
    marks = dict.fromkeys(value_hash_columns(layout), LONG)
    return schema(records.schema, cleaned=TEXT, single_draw=DOUBLE, block_draw=DOUBLE, initials=LONG, **marks)
