"""Sizes tasks and joins by the number of records, where Spark would go by their bytes."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from pyspark.sql import DataFrame, SparkSession

from policyfold.spark.session import parallelism
from policyfold.spark.shuffle import Shuffle

# Computes a DataFrame now, under a name, and returns it without its lineage.
Checkpoint = Callable[[DataFrame, str], DataFrame]
_RECORDS_PER_TASK = 250_000
_MAX_BROADCAST_ROWS = 500_000


class Counted(NamedTuple):
    """The result of a stage, with what was counted on the way."""

    rows: DataFrame
    counts: dict[str, int]


@dataclass(frozen=True)
class Workspace:
    """What a stage needs to process a known number of rows."""

    spark: SparkSession
    checkpoint: Checkpoint
    cores: int  # tasks that can run at once
    rows: int  # wide records may count for more than one
    one_task_rows: int = 20_000  # up to here, more tasks cost more to start than they save
    one_task_edges: int = 2_000_000
    max_shuffle_blocks: int = 128  # that one table is split into; more would hold too few rows each

    @property
    def fits_one_task(self) -> bool:
        return self.rows <= self.one_task_rows

    @property
    def tasks(self) -> int:
        """The number of tasks in a stage: one, or a multiple of the cores."""
        return 1 if self.fits_one_task else _tasks(self.rows, self.cores)

    @cached_property
    def shuffle(self) -> Shuffle:
        return Shuffle.of(self.spark, self.tasks, self.rows, self.max_shuffle_blocks)


def build_side(rows: DataFrame, count: int, *, key: str | None = None) -> DataFrame:
    """Mark about `count` narrow rows as the side of a join to hold in memory.

    Few rows are broadcast: left alone, Spark shuffles the other side before it learns that this one is
    small. Many are hash-joined in partitions of bounded size if their `key` is given, and otherwise left
    to Spark.
    """
    if count <= _MAX_BROADCAST_ROWS:
        return rows.hint("broadcast")
    if key is None:
        return rows
    return rows.repartition(_tasks(count, parallelism(rows.sparkSession)), key).hint("shuffle_hash")


def _tasks(rows: int, cores: int) -> int:
    return cores * -(-rows // (_RECORDS_PER_TASK * cores))
