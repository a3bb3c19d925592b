"""An OUT that is a folder or URI, with one Delta table in each sub-folder."""

import re
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from pyspark.errors import AnalysisException
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.types import StructType

from policyfold.config.errors import RefusedError
from policyfold.spark.sql import escape_glob, local_delta_version, quoted
from policyfold.tables.files import LocalFiles, names_in, open_files
from policyfold.tables.location import Location, Mode

SCRATCH = "_scratch"
# Spark can empty a folder but not remove it. Scratch reuses this many parents, so that empty ones stay few.
SCRATCH_PARENTS = 8
_QUICK_PARQUET = {
    "parquet.enable.dictionary": "false",
    "parquet.column.statistics.enabled": "false",
    # A cell may hold a megabyte, and both writer and reader hold a whole row group.
    "parquet.block.size": str(8 * 2**20),
    "parquet.page.size.row.check.min": "2",
    "mapreduce.fileoutputcommitter.marksuccessfuljobs": "false",
}


class Folder(Location):
    def __init__(self, spark: SparkSession, address: str) -> None:
        super().__init__(spark, address)
        self.files = open_files(spark, address)

    def identifier(self, table: str) -> str:
        return f"delta.{quoted(self.files.path(table))}"

    def exists(self, table: str) -> bool:
        if isinstance(self.files, LocalFiles):
            return local_delta_version(self.files.folder / table) is not None
        try:
            return bool(self.spark.read.format("delta").load(self.files.path(table)).columns)
        except AnalysisException as error:
            if re.search("PATH_NOT_FOUND|DOES_NOT_EXIST|MISSING_DELTA_TABLE|TABLE_NOT_FOUND", str(error)):
                return False
            raise

    def occupants(self, ours: Iterable[str]) -> list[str]:
        if not isinstance(self.files, LocalFiles):
            return [table for table in ours if self.exists(table)]
        folder = self.files.folder
        # A first run that was killed as it made its claim leaves files in `runs`, but no commit.
        reserved = set(ours) - ({"runs"} if (folder / SCRATCH).exists() else set())
        return [
            name
            for name in sorted(names_in(folder))
            if name == "_delta_log" or self.exists(name) or (name in reserved and _is_taken(folder / name))
        ]

    def version(self, table: str) -> int:
        local = local_delta_version(self.files.folder / table) if isinstance(self.files, LocalFiles) else None
        return super().version(table) if local is None else local

    def write(
        self,
        table: str,
        rows: DataFrame,
        mode: Mode,
        options: Mapping[str, str],
        properties: Mapping[str, str],
    ) -> None:
        writer = rows.write.format("delta").mode(mode).options(**options, **properties)
        writer.save(self.files.path(table))

    def write_scratch(self, scratch: str, name: str, rows: DataFrame) -> None:
        if isinstance(self.files, LocalFiles) and not self.files.is_writable():
            raise RefusedError(f"Cannot write to {self.address}: permission denied.")
        rows.write.mode("error").options(**_QUICK_PARQUET).parquet(
            self.files.path(SCRATCH, _parent(scratch), scratch, name)
        )

    def read_scratch(self, scratch: str, name: str, schema: StructType | None) -> DataFrame:
        reader = self.spark.read if schema is None else self.spark.read.schema(schema)
        return reader.parquet(escape_glob(self.files.path(SCRATCH, _parent(scratch), scratch, name)))

    def drop_scratch(self, scratch: str) -> None:
        self.files.remove(SCRATCH, _parent(scratch), scratch)

    def sweep_scratch(self, is_dead: Callable[[str], bool]) -> None:
        found = self.files.grandchildren(SCRATCH)
        in_use = {parent for parent, scratch in found if not is_dead(scratch)}
        for parent in {parent for parent, _ in found} - in_use:
            self.files.remove(SCRATCH, parent)
        for parent, scratch in found:
            if parent in in_use and is_dead(scratch):
                self.drop_scratch(scratch)


def _parent(scratch: str) -> str:
    owner = scratch.partition("_")[0]
    return str(int(owner) % SCRATCH_PARENTS) if owner.isdigit() else owner


def _is_taken(path: Path) -> bool:
    return path.is_file() or bool(names_in(path))
