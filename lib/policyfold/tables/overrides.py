"""Reads the steward's overrides, which are few enough for the driver."""

from collections.abc import Collection

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from policyfold.clustering.constraints import DECISIONS, Override, Overrides, named_records
from policyfold.config.errors import RefusedError
from policyfold.spark.sql import text_rows
from policyfold.tables.location import Location


def read_overrides(out: Location, name: str = "overrides", version: int | None = None) -> frozenset[Override]:
    """Read `overrides`, or `state_overrides`. Raises RefusedError for a row that is not a decision."""
    if not out.exists(name):
        return frozenset()
    return frozenset(_override(*row) for row in out.read(name, version).select(*Override._fields).collect())


def in_force(overrides: Overrides, records: DataFrame) -> frozenset[Override]:
    """Return the overrides whose two records are both among `records`."""
    present = existing_ids(records, named_records(overrides))
    return frozenset(override for override in overrides if present.issuperset(override.pair))


def existing_ids(records: DataFrame, ids: Collection[str]) -> set[str]:
    """Return those of the ids that name one of `records`."""
    return {row[0] for row in with_ids(records, ids).select("record_id").collect()} if ids else set()


def with_ids(records: DataFrame, ids: Collection[str]) -> DataFrame:
    """Keep the records that have one of the ids."""
    wanted = text_rows(records.sparkSession, ["record_id"], [[record_id] for record_id in sorted(ids)])
    return records.join(F.broadcast(wanted), "record_id", "left_semi")


def _override(one: str | None, other: str | None, decided: str | None) -> Override:
    decision = (decided or "").strip().lower()
    if one is None or other is None or decision not in DECISIONS:
        raise RefusedError(
            f"The row ({one}, {other}, {decided}) of `overrides` is not a decision: it needs two record "
            "ids, and `same` or `different`. Correct it or delete it."
        )
    return Override(min(one, other), max(one, other), decision)
