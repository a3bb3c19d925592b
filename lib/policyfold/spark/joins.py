"""Joining a few rows to very many."""

from pyspark.sql import DataFrame

MOST_BROADCAST_ROWS = 500_000


def build_side(rows: DataFrame, count: int) -> DataFrame:
    """Left alone, Spark shuffles the large side of a join before it learns that this side is small."""
    return rows.hint("broadcast") if count <= MOST_BROADCAST_ROWS else rows
