"""Shuffles Arrow tables between Python workers, without Spark handling their rows.

Spark's cost grows with rows times columns: to shuffle a million wide rows takes it longer than the matching
does. So the map side splits its table by key into *shards*, each small enough for one worker, and serializes
each part into one binary value, a *shuffle block*. Spark moves a few thousand of those, and the reduce side
gets one whole shard at a time.

Several named tables can be shuffled together. Each has its own column, so a stage reads only those it needs.

The blocks would number the square of the shards. So in a very large store neighbouring shards share a
block, and a second shuffle relays its rows to their own shards.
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

from policyfold.arrays import Ints, integers
from policyfold.spark import arrow

Shard = dict[str, pa.Table]  # by name; a table with no rows in this shard is absent
ShardStep = Callable[[Shard], pa.Table | None]
_FINAL_SHARD = "final_shard"


def shuffle_schema(*names: str) -> pa.Schema:
    """Return the schema of what `Shuffle.write` gives for tables of those names."""
    return pa.schema({"task_key": pa.int64(), "shard": pa.int64()} | dict.fromkeys(names, pa.binary()))


def only(blocks: DataFrame, name: str) -> DataFrame:
    """Select the shuffle blocks of one table."""
    return blocks.select(*shuffle_schema(name).names)


@dataclass(frozen=True)
class Shuffle:
    task_keys: tuple[int, ...]  # for each task, a number that Spark's hash partitioner sends to it
    shards: int
    shards_per_block: int  # more than 1 means that blocks are relayed

    @classmethod
    def of(cls, spark: SparkSession, tasks: int, rows: int, max_blocks: int) -> Self:
        """Plan the shuffle of that many rows, with the same number of shards in every task."""
        numbers = spark.range(30 * tasks, numPartitions=1)
        firsts = numbers.groupBy(F.expr(f"pmod(hash(id), {tasks})")).agg(F.min("id"))
        task_keys = sorted(row[1] for row in firsts.collect()) if tasks > 1 else [0]
        shards = len(task_keys) * max(1, -(-rows // (arrow.RECORDS_AT_A_TIME * len(task_keys))))
        return cls(tuple(task_keys), shards, -(-shards // max_blocks))

    def write(self, **tables: tuple[pa.Table, Any]) -> pa.Table:
        """Do the map side: split tables into shuffle blocks. Each comes with a 64-bit hash for each row."""
        return self._blocks({name: self._route(one, integers(key)) for name, (one, key) in tables.items()})

    def read(self, step: ShardStep, result: pa.Schema, *blocks: DataFrame) -> DataFrame:
        """Do the reduce side: move the shuffle blocks to their tasks, and call `step` once for each shard."""
        return arrow.map_chunks(self._shuffled(blocks), _arrow_shards, step, result)

    def read_in_pandas(
        self, step: Callable[[Shard], pa.Table], result: pa.Schema, blocks: DataFrame
    ) -> DataFrame:
        """Do as `read`, in a pandas UDF. `step` must return shuffle blocks."""

        def run(frames: Iterable[pd.DataFrame]) -> Iterator[pd.DataFrame]:
            for shard in _shards(row for frame in frames for row in frame.to_dict("records")):
                yield from (batch.to_pandas() for batch in arrow.to_batches(step(shard), result))

        return self._shuffled([blocks]).mapInPandas(run, arrow.spark_schema(result))

    def _route(self, table: pa.Table, key: Ints) -> tuple[pa.Table, Ints]:
        shard, sharing = key % self.shards, self.shards_per_block
        if sharing == 1:
            return table, shard
        # The relaying shard is chosen from a hash of the rows, so that a retried task chooses the same.
        relay = (shard - shard % sharing + key.sum() % sharing) % self.shards
        return table.append_column(_FINAL_SHARD, pa.array(shard)), relay

    def _relay(self, names: list[str], shard: Shard) -> pa.Table:
        absent = pa.table({_FINAL_SHARD: np.zeros(0, np.int64)})
        tables = {name: shard.get(name, absent) for name in names}
        return self._blocks(
            {name: (one.drop([_FINAL_SHARD]), integers(one[_FINAL_SHARD])) for name, one in tables.items()}
        )

    def _blocks(self, tables: dict[str, tuple[pa.Table, Ints]]) -> pa.Table:
        shards = np.flatnonzero(np.bincount(np.concatenate([shard for _, shard in tables.values()])))
        columns = {"task_key": np.array(self.task_keys)[shards % len(self.task_keys)], "shard": shards}
        return pa.table(columns | {name: self._split(*one).take(shards) for name, one in tables.items()})

    def _split(self, table: pa.Table, shard: Ints) -> pa.Array:
        # numpy uses a radix sort for narrow integers.
        order = np.argsort(shard.astype(np.min_scalar_type(self.shards)), kind="stable")
        table, sizes = table.take(order), np.bincount(shard, minlength=self.shards)
        spans = zip((np.cumsum(sizes) - sizes).tolist(), sizes.tolist(), strict=True)
        blocks = [arrow.serialize(table.slice(start, size)) if size else None for start, size in spans]
        return pa.array(blocks, pa.binary())

    def _shuffled(self, frames: Iterable[DataFrame]) -> DataFrame:
        blocks = reduce(lambda one, other: one.unionByName(other, allowMissingColumns=True), frames)
        if self.shards_per_block > 1:
            names = blocks.columns[2:]
            blocks = arrow.map_chunks(
                self._by_shard(blocks), _arrow_shards, partial(self._relay, names), shuffle_schema(*names)
            )
        return self._by_shard(blocks)

    def _by_shard(self, blocks: DataFrame) -> DataFrame:
        return (
            blocks.repartition(len(self.task_keys), "task_key").drop("task_key").sortWithinPartitions("shard")
        )


def _arrow_shards(batches: Iterable[pa.RecordBatch]) -> Iterator[Shard]:
    # Taking each block as a buffer spares a copy of its bytes.
    return _shards(
        {"shard": shard} | {name: batch[name][at].as_buffer() for name in batch.schema.names[1:]}
        for batch in batches
        for at, shard in enumerate(batch["shard"].to_pylist())
    )


def _shards(rows: Iterable[dict[Any, Any]]) -> Iterator[Shard]:
    for _, shard in groupby(rows, key=lambda row: row.pop("shard")):
        tables: dict[str, list[pa.Table]] = {}
        for row in shard:
            for name, block in row.items():
                if block is not None:
                    tables.setdefault(name, []).append(arrow.deserialize(block))
        if tables:
            yield {name: pa.concat_tables(tables.pop(name)).combine_chunks() for name in list(tables)}
