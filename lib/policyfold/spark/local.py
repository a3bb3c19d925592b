"""A quiet local Spark with Delta, sized to the machine, that leaves nothing behind."""

import logging
import os
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from py4j.protocol import Py4JError, Py4JJavaError
from pyspark import SparkConf, SparkContext
from pyspark.errors import PySparkException
from pyspark.java_gateway import launch_gateway
from pyspark.sql import SparkSession

from policyfold.spark.jars import delta_jars, failed_start, launch_environment, require_java, spark_home
from policyfold.spark.jvm import heap_mib, java_options

_THREAD_POOLS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "ARROW_IO_THREADS")
# glibc would hand each large array back to the system, and fault its pages in again for the next.
_ALLOCATOR = {
    "MALLOC_MMAP_THRESHOLD_": str(32 * 2**20),
    "MALLOC_TRIM_THRESHOLD_": str(512 * 2**20),
    "ARROW_DEFAULT_MEMORY_POOL": "system",
}
# pyspark 4 logs a failed query, values and all, before it raises.
_QUERY_LOGGERS = ("SQLQueryContextLogger", "DataFrameQueryContextLogger")


@contextmanager
def local_session(*, is_brief: bool) -> Iterator[SparkSession]:
    require_java()
    with ExitStack() as stack:
        folder = Path(
            stack.enter_context(TemporaryDirectory(prefix="policyfold-", ignore_cleanup_errors=True))
        )
        stack.callback(_end_jvm)
        with _environment(_ALLOCATOR | launch_environment()):
            spark = _start(local_settings(folder, is_brief=is_brief), folder / "jvm.log")
        stack.callback(_stop, spark)
        stack.enter_context(_quiet_query_loggers())
        try:
            yield spark
        except Py4JJavaError as error:
            # Such an error asks the JVM for its text, which must happen before the JVM ends.
            raise Py4JError(str(error)).with_traceback(error.__traceback__) from None


def local_settings(folder: Path, *, is_brief: bool) -> dict[str, str]:
    """The settings of a local Spark that keeps its own files in `folder`."""
    # Spark's jars go first, so that its versions of shared libraries win over those that Delta brings.
    class_path = os.pathsep.join(str(jars / "*") for jars in (spark_home() / "jars", delta_jars()))
    return {
        "spark.app.name": "policyfold",
        "spark.master": "local[*]",  # The JVM's count of cores respects cgroup limits.
        "spark.driver.memory": f"{heap_mib()}m",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.extraClassPath": class_path,
        "spark.driver.extraJavaOptions": java_options(folder, is_brief=is_brief),
        "spark.local.dir": str(folder),
        "spark.sql.warehouse.dir": str(folder / "warehouse"),
        "spark.log.level": "OFF",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.extensions": "io.delta.sql.DeltaSparkSessionExtension",
        "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog",
        "spark.databricks.delta.snapshotPartitions": "1",
        # VACUUM would list a table's files in 10,000 tasks.
        "spark.sql.sources.parallelPartitionDiscovery.parallelism": "8",
        # Nearly every value that a run writes is unique, so a dictionary would be built only to be dropped.
        "spark.hadoop.parquet.enable.dictionary": "false",
        # A MERGE would sort a whole table twice: to join it, and to part its rows from their change feed.
        "spark.sql.join.preferSortMergeJoin": "false",
        "spark.sql.maxConcurrentOutputFileWriters": "4",
        # Every sort and aggregation would begin by clearing a page of 64 MB.
        "spark.buffer.pageSize": "4m",
        "spark.sql.execution.arrow.maxBytesPerBatch": "4m",
        "spark.hadoop.parquet.block.size": str(32 * 2**20),
        "spark.python.daemon.module": "policyfold.lake.daemon",
        "spark.sql.codegen.cache.maxEntries": "2000",
        "spark.sql.artifact.isolation.enabled": "false",
        "spark.sql.constraintPropagation.enabled": "false",
        # Hadoop starts a chmod process for every file, and would write a checksum file beside each.
        "spark.hadoop.fs.file.impl": "org.apache.hadoop.fs.RawLocalFileSystem",
        "spark.sql.session.timeZone": "UTC",
        "spark.sql.execution.arrow.pyspark.enabled": "true",
        # Otherwise every Column call walks the Python stack and makes several trips to the JVM.
        "spark.python.sql.dataFrameDebugging.enabled": "false",
        **{f"spark.executorEnv.{pool}": "1" for pool in _THREAD_POOLS},
    }


def _start(settings: Mapping[str, str], log: Path) -> SparkSession:
    conf = SparkConf(loadDefaults=False).setAll(list(settings.items()))
    try:
        with log.open("wb") as output:
            streams = {"stdout": output, "stderr": output}
            gateway = launch_gateway(conf, streams)  # type: ignore[no-untyped-call]
        spark = SparkSession(SparkContext(gateway=gateway))
    except (PySparkException, Py4JError) as error:
        raise failed_start(log.read_bytes() + str(error).encode()) from None
    spark.conf.set("spark.sql.shuffle.partitions", str(2 * spark.sparkContext.defaultParallelism))
    return spark


def _stop(spark: SparkSession) -> None:
    # A JVM that has died must not hide the error that it caused.
    with suppress(Py4JError, OSError):
        spark.stop()


def _end_jvm() -> None:
    """End the JVM too, so that a session that the user starts later inherits none of our settings."""
    gateway: Any = SparkContext._gateway
    if gateway is not None:
        gateway.shutdown()
        gateway.proc.stdin.close()
        gateway.proc.kill()
        gateway.proc.wait()
        SparkContext._gateway = SparkContext._jvm = None


@contextmanager
def _environment(values: Mapping[str, str]) -> Iterator[None]:
    before = {name: os.environ[name] for name in values if name in os.environ}
    os.environ.update(values)
    try:
        yield
    finally:
        for name in values:
            del os.environ[name]
        os.environ.update(before)


@contextmanager
def _quiet_query_loggers() -> Iterator[None]:
    def drop(_: logging.LogRecord) -> bool:
        return False

    loggers = []
    with suppress(ImportError):
        from pyspark.logger import PySparkLogger

        loggers = [PySparkLogger.getLogger(name) for name in _QUERY_LOGGERS]
    for logger in loggers:
        logger.addFilter(drop)
    try:
        yield
    finally:
        for logger in loggers:
            logger.removeFilter(drop)
