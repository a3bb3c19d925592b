"""Finds the Spark session to work in: the user's, the submitted one, or a new local one."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import TYPE_CHECKING

from policyfold.config.errors import PolicyfoldError

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

# Spark Connect does not tell a client how large the cluster is.
CONNECT_PARALLELISM = 16


def require_spark() -> None:
    """Raise PolicyfoldError with installation advice if pyspark is missing."""
    if find_spec("pyspark") is None:
        raise PolicyfoldError("pyspark is not installed.\nInstall it with: pip install 'policyfold[spark]'")


@contextmanager
def spark_session(*, is_brief: bool = False, warm_up: bool = False) -> Iterator[SparkSession]:
    """Yield the active session, unchanged, or else a local one that ends with the block.

    `is_brief` tunes a new JVM for a job of seconds, and `warm_up` prepares it for UDFs and Delta writes.
    """
    require_spark()
    from pyspark.sql import SparkSession

    from policyfold.spark.local import local_session

    if active := _active_session():
        yield active
    elif _is_configured_elsewhere():
        # Whoever launched the process owns this session, and it ends with the process.
        yield SparkSession.builder.getOrCreate()
    else:
        with local_session(is_brief=is_brief, warm_up=warm_up) as spark:
            yield spark


def parallelism(spark: SparkSession) -> int:
    """Return how many tasks can run at once."""
    if _is_connect(spark):
        return int(_setting(spark, "spark.default.parallelism") or CONNECT_PARALLELISM)
    return spark.sparkContext.defaultParallelism


def is_local(spark: SparkSession) -> bool:
    """Say whether the driver and every task see this process's file system."""
    return not _is_connect(spark) and _setting(spark, "spark.master").partition("[")[0] == "local"


def _active_session() -> SparkSession | None:
    from pyspark.errors import PySparkRuntimeError
    from pyspark.sql import SparkSession

    try:
        return SparkSession.active()
    except PySparkRuntimeError:
        return None


def _is_configured_elsewhere() -> bool:
    """Say whether this is spark-submit, or has a Connect address, or already has a JVM of the user's."""
    if "PYSPARK_GATEWAY_PORT" in os.environ or "SPARK_REMOTE" in os.environ:
        return True
    from pyspark import SparkContext

    return SparkContext._gateway is not None  # No public call tells this without starting a JVM.


def _is_connect(spark: SparkSession) -> bool:
    return ".connect." in type(spark).__module__


def _setting(spark: SparkSession, name: str) -> str:
    from pyspark.errors import PySparkException

    try:
        return spark.conf.get(name, None) or ""
    except PySparkException:  # Serverless refuses even to read most settings.
        return ""
