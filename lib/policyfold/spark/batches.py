"""Keeps records in scratch as *bundles*: some thousands of them in one cell of Arrow bytes.

Only Python workers read the records that a run groups, so Spark need never take them apart.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import to_arrow_schema
from pyspark.sql.types import StructType

from policyfold.arrays import integers
from policyfold.spark.arrow import (
    BYTES,
    LONG,
    RECORDS_AT_A_TIME,
    Step,
    as_batches,
    in_chunks,
    load_of,
    map_tables,
    schema,
    unwrap,
    wrap,
)
from policyfold.spark.workspace import totals

_RECORDS_PER_BUNDLE = 10_000


@dataclass(frozen=True)
class RecordBatches:
    """`frame` has each `bundle`, its `size`, its `load`, and as `digest` the XOR of its ids' `xxhash64`."""

    frame: DataFrame
    schema: StructType

    @classmethod
    def of(
        cls, records: DataFrame, step: Step = lambda table: table, result: StructType | None = None
    ) -> Self:
        """The records after `step`, which keeps every row and gives the columns of `result`."""
        result = result or records.schema
        arrow = to_arrow_schema(result)

        def bundle(table: pa.Table) -> pa.Table:
            rows = step(table).select(arrow.names).cast(arrow)
            starts = np.arange(0, len(rows), _RECORDS_PER_BUNDLE)
            parts = [rows.slice(start, _RECORDS_PER_BUNDLE) for start in starts]
            described = {"bundle": wrap, "size": len, "load": load_of}
            digests = np.bitwise_xor.reduceat(integers(table["digest"]), starts)
            return pa.table(
                {name: list(map(of, parts)) for name, of in described.items()} | {"digest": digests}
            )

        hashed = records.withColumn("digest", F.xxhash64("record_id"))
        return cls(
            map_tables(hashed, bundle, schema(bundle=BYTES, size=LONG, load=LONG, digest=LONG)), result
        )

    @cached_property
    def totals(self) -> dict[str, int]:
        return totals(self.frame, size=F.sum("size"), load=F.sum("load"), digest=F.expr("bit_xor(digest)"))

    def checkpoint(self, checkpoint: Callable[[DataFrame, str], DataFrame], name: str) -> Self:
        return replace(self, frame=checkpoint(self.frame, name))

    def in_one_task(self) -> Self:
        return replace(self, frame=self.frame.coalesce(1))

    def map(self, step: Step, result: StructType, rows: int = RECORDS_AT_A_TIME) -> DataFrame:
        """`step` sees about `rows` records at a time."""
        arrow = to_arrow_schema(result)

        def run(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
            tables = (unwrap(cell.as_buffer()) for batch in batches for cell in batch["bundle"])
            for table in in_chunks(tables, None, rows):
                yield from as_batches(step(table), arrow)

        return self.frame.select("bundle").mapInArrow(run, result)

    @property
    def records(self) -> DataFrame:
        return self.map(lambda table: table, self.schema)
