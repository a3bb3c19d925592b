"""Writes the verdicts of `match`: never over anything, and never into OUT."""

import csv
import os
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pyspark.errors import AnalysisException
from pyspark.sql import DataFrame

from policyfold.config.errors import RefusedError
from policyfold.sources.listing import cause_of
from policyfold.spark.sql import escape_glob
from policyfold.steward.display import escaped
from policyfold.tables.catalog import PREFIX, Catalog
from policyfold.tables.files import LocalFiles, SparkFiles, open_files
from policyfold.tables.folder import Folder
from policyfold.tables.location import Location
from policyfold.tables.schemas import TABLES

_FORMULA_STARTS = tuple("=+-@")


def check_destination(destination: str, out: Location) -> None:
    """Raise RefusedError if the destination exists or is part of OUT."""
    if destination.startswith(PREFIX):
        name = destination.rpartition(".")[2].removeprefix(PREFIX).strip("`").lower()
        is_inside = isinstance(out, Catalog) and name in TABLES
    else:
        files = open_files(out.spark, os.path.dirname(destination) or ".")
        if isinstance(files, LocalFiles) and (files.folder / os.path.basename(destination)).exists():
            raise RefusedError(f"{destination} already exists. Remove it, or choose another destination.")
        is_inside = isinstance(out, Folder) and _real(files).startswith(_real(out.files))
    if is_inside:
        raise RefusedError(f"{destination} is part of {out.address}, which `match` does not change.")


def write_verdicts(rows: DataFrame, destination: str) -> dict[str, int]:
    """Write the verdicts, and return the count of each. Raises RefusedError if they cannot be written."""
    spark = rows.sparkSession
    with _refusing_unwritable(destination):
        if destination.startswith(PREFIX):
            rows.write.format("delta").mode("error").saveAsTable(destination.removeprefix(PREFIX))
            written = spark.table(destination.removeprefix(PREFIX))
        elif destination.lower().endswith(".csv"):
            return _write_csv(rows, destination)
        else:
            path = open_files(spark, destination).path()
            kind = "parquet" if destination.lower().endswith(".parquet") else "delta"
            rows.write.format(kind).mode("error").save(path)
            written = spark.read.format(kind).load(escape_glob(path) if kind == "parquet" else path)
    return {row[0]: row[1] for row in written.groupBy("verdict").count().collect()}


def as_cell(text: str) -> str:
    """Quote text that starts like a formula, which a spreadsheet would run."""
    return "'" * text.lstrip().startswith(_FORMULA_STARTS) + escaped(text)


def _write_csv(rows: DataFrame, destination: str) -> dict[str, int]:
    """Write one file. Spark cannot, so the rows pass through the driver, a partition at a time."""
    if "://" in destination:
        raise RefusedError(f"A CSV file is written locally, but the destination is {destination}.")
    path, counts = Path(destination).expanduser(), Counter[str]()
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("x", encoding="utf-8", newline="") as file:
        try:
            writer = csv.writer(file)
            writer.writerow(rows.columns)
            for record_id, verdict, *numbers in rows.toLocalIterator():
                writer.writerow([as_cell(record_id), verdict, *numbers])
                counts[verdict] += 1
        except BaseException:
            path.unlink()
            raise
    return counts


def _real(files: SparkFiles) -> str:
    return f"{files.folder.resolve() if isinstance(files, LocalFiles) else files.root}/"


@contextmanager
def _refusing_unwritable(destination: str) -> Iterator[None]:
    try:
        yield
    except AnalysisException as error:
        raise RefusedError(f"Cannot write to {destination}: {cause_of(error)}.") from None
    except (PermissionError, FileExistsError, NotADirectoryError) as error:
        raise RefusedError(f"Cannot write to {destination}: {error.strerror}.") from None
