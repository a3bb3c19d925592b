"""An input at two stages: as it was read, and as records."""

from collections.abc import Callable
from dataclasses import dataclass, field

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from policyfold.config.columns import FIELD_SEPARATOR, Columns


@dataclass(frozen=True)
class Fault:
    """Something that refuses an input if any row has it.

    `{record}` in the message stands for the first such record. Where `condition` is only a cheap
    suspicion, `confirm` makes the costly check, once and only after a row has met it.
    """

    condition: Column
    message: str
    confirm: Callable[[], bool] | None = None
    shifts_columns: bool = False


@dataclass(frozen=True)
class RawTable:
    """Rows as they were read. Column `c<i>` holds `header[i]`, so that no header is ever parsed as SQL."""

    frame: DataFrame
    header: list[str]
    faults: list[Fault] = field(default_factory=list)
    # Rows of files carry `chunk`, the piece of a file that they came from, and so have positions.
    has_positions: bool = False
    is_one_chunk: bool = False
    needs_spreading: bool = False


@dataclass(frozen=True)
class Source:
    """An input's columns and its records, not yet read.

    `rows` has `record_id`, a `v<i>` for each value of `typed`, `fault` (an index into `faults`, or
    null) and, for changes, `deleted`.
    """

    columns: Columns
    rows: DataFrame
    faults: list[Fault]
    has_deletions: bool = False

    @property
    def records(self) -> DataFrame:
        """`record_id`, `typed` and, for changes, `deleted`."""
        return self.packed(self.rows)

    def packed(self, rows: DataFrame) -> DataFrame:
        count = len(self.columns.fields) + (self.columns.recency is not None)
        typed = F.concat_ws(FIELD_SEPARATOR, *(f"v{index}" for index in range(count))).alias("typed")
        return rows.select("record_id", typed, *(["deleted"] if self.has_deletions else []))


def chunk_column() -> Column:
    return F.expr("named_struct('file', _metadata.file_path, 'start', _metadata.file_block_start)").alias(
        "chunk"
    )
