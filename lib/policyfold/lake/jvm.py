"""The options of a local Spark's JVM."""

import json
from pathlib import Path

# The code that runs once for each row. The optimising compiler pays for itself there, while on Spark's
# planner and Delta's log it would keep a whole core busy for the first minutes of every run.
_ROW_PACKAGES = (
    *("org/apache/parquet", "shaded/parquet/it", "org/apache/arrow", "com/univocity", "net/jpountz"),
    *("java/nio", "java/io", "java/util/regex", "org/apache/spark/unsafe", "org/apache/spark/shuffle"),
    *("org/apache/spark/util/collection", "org/apache/spark/sql/vectorized"),
    *(f"org/apache/spark/sql/execution/{name}" for name in ("vectorized", "arrow", "datasources/parquet")),
)
_ROW_CLASSES = (
    *("catalyst/expressions/Generated", "catalyst/expressions/Unsafe", "catalyst/expressions/codegen/Unsafe"),
    *("execution/Unsafe", "execution/AggregatingAccumulator", "execution/python/Batched"),
    *("execution/datasources/FileFormatDataWriter", "delta/stats/DeltaTaskStatisticsTracker"),
)


def java_options(folder: Path) -> str:
    """`folder` takes the JVM's own files."""
    hot = [f"{package}/*.*" for package in _ROW_PACKAGES] + [
        f"org/apache/spark/sql/{name}*.*" for name in _ROW_CLASSES
    ]
    directives = folder / "compiler.json"
    rules = [{"match": hot, "c2": {"Exclude": False}}, {"match": "*.*", "c2": {"Exclude": True}}]
    directives.write_text(json.dumps(rules))
    return (
        "-XX:+UseParallelGC -XX:-UsePerfData -XX:+UnlockDiagnosticVMOptions "
        f'"-XX:CompilerDirectivesFile={directives.as_posix()}" "-Djava.io.tmpdir={folder.as_posix()}"'
    )
