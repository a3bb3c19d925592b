"""Checkpoints: results that are written out and read back, since serverless Spark cannot cache them."""

import re
import threading
import uuid

from pyspark.sql import DataFrame
from pyspark.sql.types import StructType

from policyfold.spark.workspace import Checkpoint
from policyfold.tables.location import Location


class Scratch:
    """The checkpoints of one call. They hold personal data, so whoever makes a scratch must drop it."""

    def __init__(self, location: Location, name: str) -> None:
        self.location, self.name = location, name
        self._schemas: dict[str, StructType] = {}
        self._lock = threading.Lock()

    @classmethod
    def new(cls, location: Location, owner: int | str) -> "Scratch":
        """Name a new scratch. `owner` is the last run's id, or a word for one that no run may sweep."""
        return cls(location, f"{owner}_{uuid.uuid4().hex[:16]}")

    def checkpoint(self, rows: DataFrame, name: str) -> DataFrame:
        """Compute `rows` now, and return them without their lineage. A name that is taken gets a number."""
        name, schema = re.sub(r"[^a-z0-9]+", "_", name.lower()), rows.schema
        with self._lock:
            if name in self._schemas:
                name = f"{name}_{len(self._schemas)}"
            self._schemas[name] = schema
        self.location.write_scratch(self.name, name, rows)
        return self.read(name)

    @property
    def checkpoint_for_checks(self) -> Checkpoint | None:
        """What `with_checks` needs for this location."""
        return None if self.location.reports_observations else self.checkpoint

    def read(self, name: str) -> DataFrame:
        return self.location.read_scratch(self.name, name, self._schemas.get(name))

    def drop(self) -> None:
        if self._schemas:
            self.location.drop_scratch(self.name)


def sweep_superseded(location: Location, completed: int) -> None:
    """Remove the scratch of every run, dead or alive, that started before run `completed` was published."""

    def is_dead(name: str) -> bool:
        base = name.partition("_")[0]
        return base.isdigit() and int(base) < completed

    location.sweep_scratch(is_dead)
