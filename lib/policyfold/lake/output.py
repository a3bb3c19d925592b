"""From the OUT that a user typed to a location."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from pyspark.sql import SparkSession

from policyfold.config.errors import RefusedError
from policyfold.lake.catalog import PREFIX, Catalog
from policyfold.lake.folder import Folder
from policyfold.lake.location import Location
from policyfold.lake.session import spark_session

Address = str | os.PathLike[str]


def open_location(spark: SparkSession, address: Address) -> Location:
    text = os.fspath(address)
    if not text.strip():
        raise RefusedError("The output is empty. Give a folder, a URI or table:catalog.schema.")
    if "${" in text:
        raise RefusedError(f"Cannot use {text}: Spark SQL would read its `${{` as a variable.")
    return Catalog(spark, text) if text.startswith(PREFIX) else Folder(spark, text)


@contextmanager
def opened(address: Address, spark: SparkSession | None = None) -> Iterator[Location]:
    """A location in the given session, or else the active one, or else one that ends with the block."""
    if spark is not None:
        yield open_location(spark, address)
        return
    is_borrowed = SparkSession.getActiveSession() is not None
    with spark_session() as session:
        location = open_location(session, address)
        if isinstance(location, Catalog) and not is_borrowed and not location.is_persistent():
            raise RefusedError(
                f"{location.address} is in an in-memory catalog, which would forget every id at exit. "
                "Use a folder, or a session with a persistent catalog."
            )
        yield location
