"""Reads the recency column as text. `fields.recency` parses it when golden records are chosen."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T

from policyfold.fields.recency import COUNTER, INSTANT
from policyfold.sources.as_text import as_text
from policyfold.sources.source import Fault

_DAY_FIRST = "^ *(1[3-9]|2[0-9]|3[01])[-/. ]+(0?[1-9]|1[0-2])[-/. ]+[0-9]{2,4}([^0-9]|$)"


def with_recency(
    frame: DataFrame, name: str, kind: T.DataType, day_first: bool | None, *, is_time: bool
) -> tuple[DataFrame, list[Fault]]:
    """Add `recency`, which is column `name` as text.

    Unless `is_time`, a column of numbers is a counter, which cannot be compared with other sources' times.
    """
    if isinstance(kind, T.TimestampType):
        value = f"concat('{INSTANT}', unix_micros({name}))"
    elif isinstance(kind, T.NumericType) and not is_time:
        value = f"concat('{COUNTER}', lpad(string(try_cast({name} AS decimal(30, 6))), 31, '0'))"
    else:
        value = as_text(name, kind)
    unsure = Fault(
        F.col("recency").rlike(_DAY_FIRST),
        "The recency of {record} puts the day before the month, so 01/02/2024 could mean either. "
        "Set recency_day_first = true, or false if the month usually comes first.",
    )
    return frame.withColumn("recency", F.expr(value)), [unsure] if day_first is None else []
