"""Shuffles Arrow tables between Python workers as *parcels*: one cell of bytes for each destination shard.

Spark's cost is per cell. Sorting, shuffling and converting a million wide rows takes it longer than
the matching does, and a few thousand parcels next to nothing. Each kind of parcel has its own column,
so a stage reads only the kinds it needs.

Parcels would number the square of the shards. So in a very large store, neighbouring shards share a
parcel, and one more shuffle relays its rows.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial, reduce
from itertools import groupby
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import to_arrow_schema
from pyspark.sql.types import StructType

from policyfold.arrays import Ints, integers
from policyfold.spark.arrow import BYTES, LONG, RECORDS_AT_A_TIME, as_batches, schema, unwrap, wrap

Partition = dict[str, pa.Table]  # one shard's tables, by kind; a kind with no rows there is absent
_ONWARD = "onward_shard"


@dataclass(frozen=True)
class Shuffle:
    addresses: tuple[int, ...]  # one for each task
    shards: int
    sharing: int  # shards that share a parcel until it is relayed

    @classmethod
    def of(cls, spark: SparkSession, tasks: int, rows: int, max_shuffle_blocks: int) -> Self:
        """Spark places a row by the hash of its address, so addresses are picked that fill every task."""
        numbers = spark.range(30 * tasks, numPartitions=1)
        firsts = numbers.groupBy(F.expr(f"pmod(hash(id), {tasks})")).agg(F.min("id"))
        addresses = sorted(row[1] for row in firsts.collect()) if tasks > 1 else [0]
        shards = len(addresses) * max(1, -(-rows // (RECORDS_AT_A_TIME * len(addresses))))
        return cls(tuple(addresses), shards, -(-shards // max_shuffle_blocks))

    @staticmethod
    def schema(*kinds: str) -> StructType:
        return schema(address=LONG, shard=LONG, **dict.fromkeys(kinds, BYTES))

    def send(self, **kinds: tuple[pa.Table, Any]) -> pa.Table:
        """Rows of parcels, from each kind's table and the hashes that place its rows."""
        addressed = {kind: self._addressed(table, integers(key)) for kind, (table, key) in kinds.items()}
        return self._wrapped(addressed)

    def _addressed(self, table: pa.Table, key: Ints) -> tuple[pa.Table, Ints]:
        shard = key % self.shards
        if self.sharing == 1:
            return table, shard
        # Senders take turns among the sharers. The turn follows from the rows, so a retry takes the same.
        relay = (shard - shard % self.sharing + key.sum() % self.sharing) % self.shards
        return table.append_column(_ONWARD, pa.array(shard)), relay

    def _relay(self, kinds: list[str], partition: Partition) -> pa.Table:
        absent = pa.table({_ONWARD: np.zeros(0, np.int64)})
        tables = {kind: partition.get(kind, absent) for kind in kinds}
        return self._wrapped(
            {kind: (table.drop([_ONWARD]), integers(table[_ONWARD])) for kind, table in tables.items()}
        )

    def _wrapped(self, kinds: dict[str, tuple[pa.Table, Ints]]) -> pa.Table:
        shard = np.flatnonzero(np.bincount(np.concatenate([shard for _, shard in kinds.values()])))
        columns = {"address": np.array(self.addresses)[shard % len(self.addresses)], "shard": shard}
        return pa.table(columns | {kind: self._parcels(*sent).take(shard) for kind, sent in kinds.items()})

    def _parcels(self, table: pa.Table, shard: Ints) -> pa.Array:
        order = np.argsort(shard.astype(np.min_scalar_type(self.shards)), kind="stable")
        table, sizes = table.take(order), np.bincount(shard, minlength=self.shards)
        spans = zip((np.cumsum(sizes) - sizes).tolist(), sizes.tolist(), strict=True)
        return pa.array(
            [wrap(table.slice(start, size)) if size else None for start, size in spans], pa.binary()
        )

    def deliver(
        self, step: Callable[[Partition], pa.Table | None], result: StructType, *sent: DataFrame
    ) -> DataFrame:
        """Calls `step` once for each shard."""
        return _opened(self._arrived(sent), step, result)

    def deliver_to_pandas(
        self, step: Callable[[Partition], pa.Table], result: StructType, sent: DataFrame
    ) -> DataFrame:
        """`deliver` as a pandas UDF, for a step that sends parcels on."""
        arrow = to_arrow_schema(result)

        def run(frames: Iterable[pd.DataFrame]) -> Iterator[pd.DataFrame]:
            for partition in _deliveries(row for frame in frames for row in frame.to_dict("records")):
                yield from (batch.to_pandas() for batch in as_batches(step(partition), arrow))

        return self._arrived([sent]).mapInPandas(run, result)

    def _arrived(self, sent: Iterable[DataFrame]) -> DataFrame:
        parcels = reduce(lambda one, other: one.unionByName(other, allowMissingColumns=True), sent)
        if self.sharing > 1:
            parcels = _opened(
                self._sorted(parcels), partial(self._relay, parcels.columns[2:]), parcels.schema
            )
        return self._sorted(parcels)

    def _sorted(self, parcels: DataFrame) -> DataFrame:
        return (
            parcels.repartition(len(self.addresses), "address").sortWithinPartitions("shard").drop("address")
        )


def only(parcels: DataFrame, kind: str) -> DataFrame:
    return parcels.select("address", "shard", kind)


def _opened(
    parcels: DataFrame, step: Callable[[Partition], pa.Table | None], result: StructType
) -> DataFrame:
    arrow = to_arrow_schema(result)

    def run(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for partition in _deliveries(row for batch in batches for row in _rows(batch)):
            if (table := step(partition)) is not None:
                yield from as_batches(table, arrow)

    return parcels.mapInArrow(run, result)


def _rows(batch: pa.RecordBatch) -> Iterator[dict[str, Any]]:
    """With no copy of the parcels."""
    kinds = batch.schema.names[1:]
    for at, shard in enumerate(batch["shard"].to_pylist()):
        yield {"shard": shard} | {kind: batch[kind][at].as_buffer() for kind in kinds}


def _deliveries(rows: Iterable[dict[Any, Any]]) -> Iterator[Partition]:
    for _, shard in groupby(rows, key=lambda row: row.pop("shard")):
        tables: dict[str, list[pa.Table]] = {}
        for row in shard:
            for kind, parcel in row.items():
                if parcel is not None:
                    tables.setdefault(kind, []).append(unwrap(parcel))
        if tables:
            yield {kind: pa.concat_tables(tables.pop(kind)).combine_chunks() for kind in list(tables)}
