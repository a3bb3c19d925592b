"""The read step: turns any input into raw records."""

from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike, fspath

from py4j.protocol import Py4JJavaError
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, SparkSession

from policyfold.config.errors import RefusedError
from policyfold.config.settings import Settings
from policyfold.fields.kinds import HEADERS
from policyfold.sources import listing, structured
from policyfold.sources.delimited import read_csv
from policyfold.sources.inference import resolve_columns
from policyfold.sources.raw_records import as_source
from policyfold.sources.source import RawTable, Source

Input = str | PathLike[str] | DataFrame


def read_source(spark: SparkSession, source: Input, settings: Settings, *, changes: bool = False) -> Source:
    """Plan the reading of an input, with its columns as configured or inferred.

    Raises RefusedError if it cannot be read or its columns are unclear. Checks that need every row are
    left to `with_checks`.
    """
    table = read_table(spark, source, settings)
    return as_source(table, resolve_columns(table.header, settings, HEADERS), settings, changes=changes)


def read_table(spark: SparkSession, source: Input, settings: Settings) -> RawTable:
    """Plan the reading of every column of an input, before any is given a meaning."""
    if isinstance(source, str | PathLike):
        location = fspath(source)
        with _refusing_unreadable(location):
            return _read_location(spark, location, settings)
    if not hasattr(source, "sparkSession"):
        raise RefusedError(
            "The input should be a path, `table:NAME` or a Spark DataFrame, "
            f"but it is a {type(source).__name__} from {type(source).__module__}."
        )
    return structured.from_frame(source)


def _read_location(spark: SparkSession, location: str, settings: Settings) -> RawTable:
    if location.startswith("table:"):
        return structured.read_catalog(spark, location.removeprefix("table:"))
    location = listing.located(location)
    version = structured.version_if_delta(spark, location)
    if version is not None:
        return structured.read_delta(spark, location, version)
    parts = listing.list_parts(spark, location)
    match listing.format_of(location, parts):
        case "parquet":
            return structured.read_parquet(spark, location, parts)
        case "json":
            return structured.read_json(spark, location, parts)
    return read_csv(spark, parts, settings)


@contextmanager
def _refusing_unreadable(location: str) -> Iterator[None]:
    try:
        yield
    except (PySparkException, Py4JJavaError) as error:
        raise RefusedError(f"Cannot read {location}: {listing.cause_of(error)}.") from None
    except OSError as error:
        raise RefusedError(f"Cannot read {location}: {error.strerror or error}.") from None
