"""What every stage needs, and how work is sized to the data and the cluster."""

from collections.abc import Callable
from dataclasses import dataclass

from pyspark.sql import Column, DataFrame, SparkSession

_RECORDS_PER_TASK = 250_000
_BROADCAST_RECORDS = 200_000


@dataclass(frozen=True)
class Workspace:
    spark: SparkSession
    cut: Callable[[DataFrame, str], DataFrame]  # writes scratch and reads it back, which ends a lineage
    slots: int  # tasks that can run at once
    rows: int  # records to be processed
    one_task_rows: int = 20_000  # up to here, more tasks cost more to start than they save
    one_task_links: int = 3_000_000

    @property
    def tasks(self) -> int:
        """A whole number of waves."""
        return self.slots * max(1, -(-self.rows // (_RECORDS_PER_TASK * self.slots)))

    def small(self, frame: DataFrame) -> DataFrame:
        """A frame of a few narrow rows for each record, marked for broadcast if the records are few."""
        return frame.hint("broadcast" if self.rows <= _BROADCAST_RECORDS else "shuffle_hash")

    def cut_counting(
        self, frame: DataFrame, name: str, **metrics: Column
    ) -> tuple[DataFrame, dict[str, int]]:
        """`cut`, with aggregates of the rows that were written."""
        written = self.cut(frame, name)
        return written, totals(written, **metrics)


def totals(frame: DataFrame, /, **metrics: Column) -> dict[str, int]:
    row = frame.agg(*(metric.alias(name) for name, metric in metrics.items())).collect()[0]
    return {name: int(row[name] or 0) for name in metrics}
