"""Carries rows from Spark to a function of Arrow tables, a bounded table at a time."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql.pandas.types import to_arrow_schema
from pyspark.sql.types import (
    ArrayType,
    BinaryType,
    BooleanType,
    DataType,
    DoubleType,
    LongType,
    StringType,
    StructField,
    StructType,
)

Step = Callable[[pa.Table], pa.Table]
TEXT, LONG, DOUBLE, FLAG, LONGS = StringType(), LongType(), DoubleType(), BooleanType(), ArrayType(LongType())
BYTES = BinaryType()
RECORDS_AT_A_TIME, _ROWS_PER_BATCH = 90_000, 10_000
_BYTES_PER_RECORD = 256
_BYTES_PER_BATCH = 2 * 2**20  # Spark allocates and clears a buffer for each batch


def schema(columns: StructType | None = None, /, *without: str, **added: DataType) -> StructType:
    """The given columns, less some, and then the added ones."""
    kept = {field.name: field.dataType for field in columns or [] if field.name not in without}
    return StructType([StructField(name, kind) for name, kind in (kept | added).items()])


def partition_by(frame: DataFrame, key: str, tasks: int) -> DataFrame:
    """Rows with one key side by side. A number of tasks is given, since Spark would go by bytes, not work."""
    return frame.repartition(tasks, key).sortWithinPartitions(key)


def map_tables(
    frame: DataFrame, step: Step, result: StructType, *, key: str | None = None, rows: int = RECORDS_AT_A_TIME
) -> DataFrame:
    """`step` sees about `rows` rows at a time, and never part of a `key` that has been brought together."""
    arrow = to_arrow_schema(result)

    def run(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for table in in_chunks((pa.Table.from_batches([batch]) for batch in batches), key, rows):
            yield from as_batches(step(table), arrow)

    return frame.mapInArrow(run, result)


def as_batches(table: pa.Table, result: pa.Schema) -> list[pa.RecordBatch]:
    table = table.select(result.names).cast(result)
    rows = _BYTES_PER_BATCH * len(table) // max(table.nbytes, 1)
    return list(table.to_batches(min(max(rows, 1), _ROWS_PER_BATCH)))


def wrap(table: pa.Table) -> bytes:
    sink, options = pa.BufferOutputStream(), pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)
    with pa.ipc.new_stream(sink, table.schema, options=options) as stream:
        stream.write_table(table)
    return bytes(sink.getvalue().to_pybytes())


def unwrap(cell: bytes | pa.Buffer) -> pa.Table:
    return pa.ipc.open_stream(cell, options=pa.ipc.IpcReadOptions(use_threads=False)).read_all()


def load_of(table: pa.Table) -> int:
    """Its rows; or, if they are wide, as many usual records as would take the same memory."""
    return int(max(len(table), table.nbytes // _BYTES_PER_RECORD))


def in_chunks(pieces: Iterable[pa.Table], key: str | None, rows: int) -> Iterator[pa.Table]:
    waiting: list[pa.Table] = []
    count = 0
    for piece in filter(len, pieces):
        count += load_of(piece)
        end = 0 if count < rows else _last_key_start(piece, key)
        if end:
            yield pa.concat_tables([*waiting, piece.slice(0, end)]).combine_chunks()
            waiting, count = [], load_of(piece.slice(end))
        waiting.append(piece.slice(end))
    if any(map(len, waiting)):
        yield pa.concat_tables(waiting).combine_chunks()


def _last_key_start(piece: pa.Table, key: str | None) -> int:
    if key is None:
        return len(piece)
    keys = np.asarray(piece[key])
    return int(np.argmax(keys == keys[-1]))
