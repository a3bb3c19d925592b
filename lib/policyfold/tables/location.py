"""A place that holds tables: what a folder and a catalog schema have in common."""

import uuid
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from typing import Literal

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.types import StructType

Mode = Literal["append", "overwrite"]


class Location(ABC):
    """Every commit goes through `write` or `execute`."""

    def __init__(self, spark: SparkSession, address: str) -> None:
        self.spark, self.address = spark, address

    @abstractmethod
    def identifier(self, table: str) -> str:
        """The table's name in SQL."""

    @abstractmethod
    def exists(self, table: str) -> bool: ...

    @abstractmethod
    def occupants(self, ours: Iterable[str]) -> list[str]:
        """What stands in the way of a first run that would create the tables `ours`."""

    @abstractmethod
    def write(
        self,
        table: str,
        rows: DataFrame,
        mode: Mode,
        options: Mapping[str, str],
        properties: Mapping[str, str],
    ) -> None:
        """One commit, which creates the table with `properties` if it is missing."""

    @abstractmethod
    def write_scratch(self, scratch: str, name: str, rows: DataFrame) -> None: ...

    @abstractmethod
    def read_scratch(self, scratch: str, name: str, schema: StructType | None) -> DataFrame: ...

    @abstractmethod
    def drop_scratch(self, scratch: str) -> None:
        """Remove one scratch, and the location too if it was made only for that."""

    @abstractmethod
    def sweep_scratch(self, is_dead: Callable[[str], bool]) -> None: ...

    def read(self, table: str, version: int | None = None) -> DataFrame:
        travel = "" if version is None else f" VERSION AS OF {version:d}"
        return self.spark.sql(f"SELECT * FROM {self.identifier(table)}{travel}")

    def version(self, table: str) -> int:
        history = self.spark.sql(f"DESCRIBE HISTORY {self.identifier(table)} LIMIT 1")
        return int(history.select("version").collect()[0][0])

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


def quoted(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"
