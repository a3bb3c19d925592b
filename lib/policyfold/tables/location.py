"""A place that holds tables. This is what a folder and a catalog schema have in common."""

import uuid
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from typing import Literal

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.types import StructType

from policyfold.spark.sql import delta_version

Mode = Literal["append", "overwrite"]


class Location(ABC):
    """Every commit goes through `write` or `execute`."""

    reports_observations = True  # whether a write to scratch fills the `Observation`s of its query

    def __init__(self, spark: SparkSession, address: str) -> None:
        self.spark, self.address = spark, address

    @abstractmethod
    def identifier(self, table: str) -> str:
        """Return the table's name in SQL."""

    @abstractmethod
    def exists(self, table: str) -> bool: ...

    @abstractmethod
    def occupants(self, ours: Iterable[str]) -> list[str]:
        """List what stands in the way of a first run that would create the tables `ours`."""

    @abstractmethod
    def write(
        self,
        table: str,
        rows: DataFrame,
        mode: Mode,
        options: Mapping[str, str],
        properties: Mapping[str, str],
    ) -> None:
        """Write in one commit, which creates the table with `properties` if it is missing."""

    @abstractmethod
    def write_scratch(self, scratch: str, name: str, rows: DataFrame) -> None: ...

    @abstractmethod
    def read_scratch(self, scratch: str, name: str, schema: StructType | None) -> DataFrame: ...

    @abstractmethod
    def drop_scratch(self, scratch: str) -> None:
        """Remove one scratch, and the location too if it was made only for that."""

    @abstractmethod
    def sweep_scratch(self, is_dead: Callable[[str], bool]) -> None:
        """Remove every scratch whose name `is_dead` accepts."""

    def read(self, table: str, version: int | None = None) -> DataFrame:
        """Read a table at that Delta version, or the latest."""
        travel = "" if version is None else f" VERSION AS OF {version:d}"
        return self.spark.sql(f"SELECT * FROM {self.identifier(table)}{travel}")

    def version(self, table: str) -> int:
        return delta_version(self.spark, self.identifier(table))

    def execute(self, statement: str) -> None:
        self.spark.sql(statement).collect()

    def merge(self, table: str, rows: DataFrame, clauses: str) -> None:
        """MERGE `rows`, as `new`, into the table, as `old`."""
        view = f"policyfold_{uuid.uuid4().hex}"
        rows.createTempView(view)
        try:
            self.execute(f"MERGE INTO {self.identifier(table)} AS old USING {view} AS new {clauses}")
        finally:
            self.spark.catalog.dropTempView(view)
