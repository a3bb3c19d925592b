"""An input in its two forms: a table as it was read, and raw records."""

from collections.abc import Callable
from dataclasses import dataclass, field

import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from policyfold.config.columns import FIELD_SEPARATOR, Columns

# What reading gives to the later steps. `Columns` describes how `raw` is packed.
RAW_RECORDS = pa.schema({"record_id": pa.string(), "raw": pa.string()})


@dataclass(frozen=True)
class Fault:
    """A condition that gets the whole input refused if any row meets it.

    `{record}` in the message stands for the first such record. Where `condition` is only a cheap
    suspicion, `confirm` makes the costly check, once and only after a row has met it.
    """

    condition: Column
    message: str
    confirm: Callable[[], bool] | None = None
    shifts_columns: bool = False  # whether such a row may have another value in the id's column


@dataclass(frozen=True)
class RawTable:
    """Rows as they were read. Column `c<i>` holds `header[i]`, so that no header is ever parsed as SQL."""

    frame: DataFrame
    header: list[str]
    faults: list[Fault] = field(default_factory=list)
    has_positions: bool = False  # whether rows have a `chunk`, the file split that they came from
    is_one_chunk: bool = False
    needs_spreading: bool = False  # whether it is large, and its files cannot be split


@dataclass(frozen=True)
class Source:
    """An input's columns and its records, which have not been read yet.

    `rows` has `record_id`, a column `v<i>` for each raw value, `fault` (an index into `faults`, or null)
    and, in a change feed, `deleted`.
    """

    columns: Columns
    rows: DataFrame
    faults: list[Fault]
    is_change_feed: bool = False

    @property
    def records(self) -> DataFrame:
        """The rows as RAW_RECORDS, unchecked. A change feed keeps `deleted` too."""
        return self.packed(self.rows)

    def packed(self, rows: DataFrame) -> DataFrame:
        """Do as `records` for a copy of `rows`."""
        count = len(self.columns.fields) + (self.columns.recency is not None)
        raw = F.concat_ws(FIELD_SEPARATOR, *(f"v{index}" for index in range(count))).alias("raw")
        return rows.select("record_id", raw, *(["deleted"] if self.is_change_feed else []))


def chunk_column() -> Column:
    """Return `chunk`: the file and the offset of the split that a row was read from."""
    return F.expr("named_struct('file', _metadata.file_path, 'start', _metadata.file_block_start) AS chunk")
