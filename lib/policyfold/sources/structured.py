"""Reads inputs that name and type their own columns: DataFrames, tables, Delta, Parquet and JSON Lines."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.errors import AnalysisException
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema
from pyspark.sql.types import DataType, StructType

from policyfold.config.errors import RefusedError
from policyfold.sources.headers import distinct_names
from policyfold.sources.listing import Part
from policyfold.sources.source import RawTable, chunk_column
from policyfold.spark.sql import delta_version, local_delta_version, name_parts, quoted

_MALFORMED = "_policyfold_malformed"


def from_frame(frame: DataFrame) -> RawTable:
    """Take a DataFrame as a table, with each nested field as a column."""
    return _table(frame, frame.schema)


def read_catalog(spark: SparkSession, name: str) -> RawTable:
    """Read a table or view by name. A Delta table is pinned to its latest version."""
    table = quoted(*name_parts(name))
    version = _latest_version(spark, table)
    reader = spark.read if version is None else spark.read.option("versionAsOf", version)
    return from_frame(reader.table(table))


def version_if_delta(spark: SparkSession, location: str) -> int | None:
    """Return the latest version of the Delta table at this location, or None if there is none."""
    if not Path(location).exists():
        is_absolute = ":" in location or location.startswith("/")
        return _latest_version(spark, f"delta.{quoted(location)}") if is_absolute else None
    return local_delta_version(Path(location))


def read_delta(spark: SparkSession, location: str, version: int) -> RawTable:
    return from_frame(spark.read.format("delta").option("versionAsOf", version).load(location))


def read_parquet(spark: SparkSession, location: str, parts: list[Part]) -> RawTable:
    """Read Parquet parts as one table. Raises RefusedError if a local one is not Parquet."""
    reader = spark.read.options(mergeSchema=True, datetimeRebaseMode="CORRECTED", int96RebaseMode="CORRECTED")
    if len(parts) > 1:
        reader = reader.option("basePath", location)
    nanoseconds = _nanosecond_columns(parts[0])
    if nanoseconds:
        reader = reader.schema(_schema_with_integers(parts, nanoseconds))
    table = _file_table(reader.parquet(*(part.pattern for part in parts)))
    cells = [f"c{table.header.index(name.strip())}" for name in nanoseconds]
    times = {cell: F.expr(f"timestamp_micros({cell} div 1000)") for cell in cells}
    return replace(table, frame=table.frame.withColumns(times)) if times else table


def read_json(spark: SparkSession, location: str, parts: list[Part]) -> RawTable:
    """Read JSON Lines parts as one table. Raises RefusedError if a line is not a whole object."""
    reader = spark.read.options(mode="PERMISSIVE", columnNameOfCorruptRecord=_MALFORMED, prefersDecimal=True)
    frame = reader.json([part.pattern for part in parts])
    if _MALFORMED in frame.columns:  # Inferring the schema has read every line.
        raise RefusedError(
            f"{location} is not JSON Lines: each line must be one whole JSON object, in UTF-8. "
            "It may be cut off, or be one indented document."
        )
    return _file_table(frame)


def _latest_version(spark: SparkSession, table: str) -> int | None:
    try:
        return delta_version(spark, table)
    except AnalysisException:  # A view, another format, or nothing at all: reading it will tell.
        return None


def _nanosecond_columns(part: Part) -> list[str]:
    """List the timestamps in nanoseconds, which pandas writes and Spark can read only as integers."""
    if not part.is_local:
        return []
    try:
        schema = pq.read_metadata(part.path).schema
    except pa.ArrowInvalid:
        raise RefusedError(f"Cannot read {part.path}: it is not Parquet, or it was cut off.") from None
    types = {column.name: str(column.logical_type) for column in schema if column.name == column.path}
    return [name for name, kind in types.items() if kind.startswith("Timestamp") and "nanoseconds" in kind]


def _schema_with_integers(parts: list[Part], names: list[str]) -> StructType:
    fields = {field.name: field for part in parts for field in pq.read_schema(part.path)}
    # Parquet stores a column that is wholly null as 32-bit integers.
    fields |= {name: pa.field(name, pa.int32()) for name in fields if pa.types.is_null(fields[name].type)}
    fields |= {name: pa.field(name, pa.int64()) for name in names}
    return from_arrow_schema(pa.schema(fields.values()), prefer_timestamp_ntz=True)


def _file_table(frame: DataFrame) -> RawTable:
    return replace(_table(frame.select("*", chunk_column()), frame.schema, "chunk"), has_positions=True)


def _table(frame: DataFrame, schema: StructType, *extra: str) -> RawTable:
    """Name the columns of `schema` by position; those that follow them in `frame` are named `extra`."""
    names = [f"top{index}" for index in range(len(schema))]
    leaves = [
        leaf
        for name, field in zip(names, schema, strict=True)
        for leaf in _leaves(F.col(name), field.name, field.dataType)
    ]
    cells = [column.alias(f"c{index}") for index, (_, column) in enumerate(leaves)]
    header = distinct_names([name for name, _ in leaves])
    return RawTable(frame.toDF(*names, *extra).select(*cells, *extra), header)


def _leaves(column: Column, name: str, kind: DataType) -> Iterator[tuple[str, Column]]:
    """Flatten a struct into one column for each nested field, named like `address.city`."""
    if isinstance(kind, StructType):
        for field in kind:
            yield from _leaves(column.getField(field.name), f"{name}.{field.name}", field.dataType)
    else:
        yield name, column
