"""Reading an input to the end, as a run does."""

from typing import Any

from pyspark.sql import SparkSession

from policyfold.config.columns import FIELD_SEPARATOR
from policyfold.config.settings import load_settings
from policyfold.sources.checks import with_checks
from policyfold.sources.reader import read_source


def read(spark: SparkSession, source: Any, **settings: Any) -> dict[str, list[str]]:
    """Each record's values by its id."""
    records, finish_checks = with_checks(read_source(spark, source, load_settings(settings)))
    rows = records.collect()
    assert finish_checks().records == len(rows) == len({row.record_id for row in rows})
    return {row.record_id: row.raw.split(FIELD_SEPARATOR) for row in rows}
