"""What every stage needs, and how work is sized to the data and the cluster."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from pyspark.sql import Column, DataFrame, SparkSession

from policyfold.spark.joins import MOST_BROADCAST_ROWS
from policyfold.spark.shuffle import Shuffle

_RECORDS_PER_TASK = 250_000


@dataclass(frozen=True)
class Workspace:
    spark: SparkSession
    checkpoint: Callable[
        [DataFrame, str], DataFrame
    ]  # writes scratch and reads it back, which ends a lineage
    slots: int  # tasks that can run at once
    rows: int  # records to be processed; wide ones may count for more
    one_task_rows: int = 20_000  # up to here, more tasks cost more to start than they save
    one_task_edges: int = 2_000_000
    max_shuffle_blocks: int = 128  # that one table is split into; more would hold too few rows each

    @property
    def tasks(self) -> int:
        """A whole number of waves."""
        if self.rows <= self.one_task_rows:
            return 1
        return self.slots * max(1, -(-self.rows // (_RECORDS_PER_TASK * self.slots)))

    @cached_property
    def shuffle(self) -> Shuffle:
        return Shuffle.of(self.spark, self.tasks, self.rows, self.max_shuffle_blocks)

    def join(self, many: DataFrame, ours: DataFrame, key: str, how: str) -> DataFrame:
        """A join with no sort. `ours` has a few narrow rows for each record, and is held in memory."""
        if self.rows <= MOST_BROADCAST_ROWS:
            return many.join(ours.hint("broadcast"), key, how)
        many, ours = (side.repartition(self.tasks, key) for side in (many, ours))
        return many.join(ours.hint("shuffle_hash"), key, how)

    def checkpoint_with_totals(
        self, frame: DataFrame, name: str, **metrics: Column
    ) -> tuple[DataFrame, dict[str, int]]:
        """`cut`, with aggregates of the rows that were written."""
        written = self.checkpoint(frame, name)
        return written, totals(written, **metrics)


def totals(frame: DataFrame, /, **metrics: Column) -> dict[str, int]:
    row = frame.agg(*(metric.alias(name) for name, metric in metrics.items())).collect()[0]
    return {name: int(row[name] or 0) for name in metrics}
