"""The cleaning stage."""

from functools import partial

from pyspark.sql import DataFrame

from policyfold.matching.fillers import mark_columns
from policyfold.matching.layout import Layout
from policyfold.matching.records import clean_table
from policyfold.stages.batches import DOUBLE, LONG, TEXT, map_tables, schema


def clean(records: DataFrame, layout: Layout) -> DataFrame:
    """Adds `cleaned`, and the columns by which Spark draws the sample and finds fillers."""
    marks = dict.fromkeys(mark_columns(layout), LONG)
    result = schema(records, cleaned=TEXT, single_draw=DOUBLE, block_draw=DOUBLE, initials=LONG, **marks)
    return map_tables(records, partial(clean_table, layout=layout), result)
