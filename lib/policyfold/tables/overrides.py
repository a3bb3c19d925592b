"""Reading the steward's decisions, which are few enough for the driver."""

import json
from collections.abc import Collection, Iterable, Sequence

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from policyfold.clustering.decisions import DECISIONS, Decision, named_records
from policyfold.config.errors import RefusedError
from policyfold.tables.location import Location


def read_decisions(out: Location, table: str = "overrides") -> set[Decision]:
    if not out.exists(table):
        return set()
    return {_decision(*row) for row in out.read(table).select(*Decision._fields).collect()}


def in_force(decisions: Collection[Decision], records: DataFrame) -> set[Decision]:
    """The decisions whose two records are both among `records`."""
    present = existing(named_records(decisions), records)
    return {decision for decision in decisions if present.issuperset(decision.pair)}


def existing(ids: Collection[str], records: DataFrame) -> set[str]:
    if not ids:
        return set()
    found = records.join(F.broadcast(id_rows(records.sparkSession, ids)), "record_id", "left_semi")
    return {row[0] for row in found.select("record_id").collect()}


def id_rows(spark: SparkSession, ids: Iterable[str]) -> DataFrame:
    return text_rows(spark, ["record_id"], [[record_id] for record_id in sorted(ids)])


def text_rows(spark: SparkSession, names: Sequence[str], rows: Sequence[Sequence[str | None]]) -> DataFrame:
    """A few rows of strings as one literal, so that they stay text and need no Python worker."""
    parsed = F.from_json(F.lit(json.dumps(rows)), "array<array<string>>")
    exploded = spark.range(1, numPartitions=1).select(F.explode(parsed).alias("row"))
    return exploded.select(*(F.col("row")[index].alias(name) for index, name in enumerate(names)))


def _decision(one: str | None, other: str | None, decided: str | None) -> Decision:
    word = (decided or "").strip().lower()
    if one is None or other is None or word not in DECISIONS:
        raise RefusedError(
            f"The row ({one}, {other}, {decided}) of `overrides` is not a decision: it needs two record "
            "ids, and `same` or `different`. Correct it or delete it."
        )
    return Decision(min(one, other), max(one, other), word)
