"""Checks that need every record. They are observed during an action that the caller runs anyway."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from py4j.protocol import Py4JJavaError
from pyspark.sql import Column, DataFrame, Observation
from pyspark.sql import functions as F

from policyfold.config.errors import RefusedError
from policyfold.sources.source import Fault, Source
from policyfold.spark.workspace import Checkpoint

_EXAMPLES = 5
_ID_SHAPED = re.compile(r"(?=.*\d)[\w-]+")


@dataclass(frozen=True)
class InputCounts:
    """How many records there are, deletions included, and how many have a value in each field."""

    records: int
    filled: dict[str, int]


def with_checks(
    source: Source, checkpoint: Checkpoint | None = None
) -> tuple[DataFrame, Callable[[], InputCounts]]:
    """Return the raw records, and a function that returns their counts or raises RefusedError.

    Call the function only after an action that reads all the records, since it waits for one. Where Spark
    cannot observe that action, give a `checkpoint`: the input is then copied and checked by itself.
    """
    observation, measures = Observation(), _measures(source)
    rows = checkpoint(source.rows, "source") if checkpoint else source.rows
    records = source.packed(rows if checkpoint else rows.observe(observation, *measures))

    def finish_checks() -> InputCounts:
        seen = {} if checkpoint else _observed(observation)
        seen = seen or rows.agg(*measures).collect()[0].asDict()
        _refuse_faults(source.faults, [seen[f"fault{index}"] for index in range(len(source.faults))])
        filled = {name: seen[f"filled{index}"] for index, name in enumerate(source.columns.fields)}
        return InputCounts(seen["records"], filled)

    return records, finish_checks


def _observed(observation: Observation) -> dict[str, Any]:
    """Return the metrics. There are none if Spark has optimised away a plan that it knows to be empty."""
    try:
        return observation.get
    except Py4JJavaError:
        return {}


def refuse_repeated_ids(records: DataFrame) -> None:
    """Raise RefusedError, with examples, if two records have the same id."""
    repeated = records.groupBy("record_id").count().where("count > 1")
    examples = repeated.orderBy("record_id").limit(_EXAMPLES).collect()
    if examples:
        listed = ", ".join(f"{row.record_id[:64]} ({row['count']} times)" for row in examples)
        raise RefusedError(
            f"Each record needs an id of its own, but some are repeated: {listed}.\n"
            'Set `id` to a column that is unique or, for a file, to "" to use row positions.'
        )


def _measures(source: Source) -> list[Column]:
    filled = [f"count_if(trim(v{at}) != '') AS filled{at}" for at in range(len(source.columns.fields))]
    faults = [f"min(if(fault = {at}, record_id, NULL)) AS fault{at}" for at in range(len(source.faults))]
    return [F.expr(sql) for sql in ("count(1) AS records", *filled, *faults)]


def _refuse_faults(faults: list[Fault], first_ids: list[str | None]) -> None:
    for fault, record_id in zip(faults, first_ids, strict=True):
        if record_id is not None and (fault.confirm is None or fault.confirm()):
            raise RefusedError(fault.message.replace("{record}", _named(record_id, fault)))


def _named(record_id: str, fault: Fault) -> str:
    """Name a record. In a shifted row the id's place can hold a name or a birth date, which is not shown."""
    is_id = _ID_SHAPED.fullmatch(record_id) if fault.shifts_columns else record_id.isprintable()
    return f"record {record_id[:64]}" if record_id.strip() and is_id else "a record"
