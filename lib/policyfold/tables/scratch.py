"""Intermediate results, written out and read back, because serverless Spark cannot cache."""

import re
import threading
import uuid

from pyspark.sql import DataFrame
from pyspark.sql.types import StructType

from policyfold.tables.location import Location


class Scratch:
    """One call's scratch. It holds personal data, so whoever makes one must see it removed."""

    def __init__(self, location: Location, name: str) -> None:
        self.location, self.name = location, name
        self._schemas: dict[str, StructType] = {}
        self._lock = threading.Lock()

    @classmethod
    def new(cls, location: Location, owner: int | str) -> "Scratch":
        """`owner` is the run that a run builds on, or a word for scratch that no run may sweep."""
        return cls(location, f"{owner}_{uuid.uuid4().hex[:16]}")

    def checkpoint(self, rows: DataFrame, name: str) -> DataFrame:
        """Compute `rows` now, and return them without their lineage."""
        name, schema = re.sub(r"[^a-z0-9]+", "_", name.lower()), rows.schema
        with self._lock:
            if name in self._schemas:
                name = f"{name}_{len(self._schemas)}"
            self._schemas[name] = schema
        self.location.write_scratch(self.name, name, rows)
        return self.read(name)

    def read(self, name: str) -> DataFrame:
        return self.location.read_scratch(self.name, name, self._schemas.get(name))

    def drop(self) -> None:
        if self._schemas:
            self.location.drop_scratch(self.name)


def sweep_superseded(location: Location, completed: int) -> None:
    """Remove the scratch of every run, dead or alive, that builds on a run before `completed`."""

    def is_dead(name: str) -> bool:
        base = name.partition("_")[0]
        return base.isdigit() and int(base) < completed

    location.sweep_scratch(is_dead)
