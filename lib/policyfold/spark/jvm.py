"""The options of a local Spark's JVM."""

import json
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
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
# Nearly every query brings new code, so the optimiser waits longer and tries less.
_THRIFTY_OPTIMISER = {
    **{"Tier4InvocationThreshold": 30_000, "Tier4MinInvocationThreshold": 5_000},
    **{"Tier4CompileThreshold": 60_000, "Tier4BackEdgeThreshold": 100_000},
    **{"MaxInlineLevel": 7, "FreqInlineSize": 150, "InlineSmallCode": 1_000},
    **{"LoopOptsCount": 8, "LoopUnrollLimit": 0},
}
_MIB = 2**20
_CGROUP_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")
_YOUNG_MIB_PER_CORE = 384


def heap_mib() -> int:
    """Half the memory, since the Python workers need the rest; below 32 GB, where pointers double."""
    limits = []
    with suppress(AttributeError, ValueError):  # Windows has no sysconf.
        limits.append(os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"))
    for path in _CGROUP_LIMITS:
        with suppress(OSError, ValueError):  # Absent, or "max".
            limits.append(int(Path(path).read_text()))
    return max(512, min(min(limits, default=8192 * _MIB) // _MIB // 2, 31 * 1024))


def java_options(folder: Path, *, is_brief: bool) -> str:
    """`folder` takes the JVM's own files. A brief job ends before any optimising compiler would pay."""
    compiler = "-XX:TieredStopAtLevel=1" if is_brief else _row_code_only(folder / "compiler.json")
    return " ".join(
        [
            "-XX:+UnlockDiagnosticVMOptions",
            "-XX:-BytecodeVerificationRemote",  # The only classes are Spark's and Delta's, some 20,000.
            *_memory_options(),
            compiler,
            "-XX:ReservedCodeCacheSize=400m",
            "-XX:-UsePerfData",
            f'"-Djava.io.tmpdir={folder.as_posix()}"',
        ]
    )


def _memory_options() -> Iterator[str]:
    """Rows die young, so a small young generation is reused where a growing one would touch new pages."""
    young = min(_YOUNG_MIB_PER_CORE * (os.cpu_count() or 1), heap_mib() // 4)
    yield from ("-XX:+UseParallelGC", f"-Xmn{young}m", f"-Xms{3 * young}m")
    yield "-XX:MetaspaceSize=512m"  # Loading Spark's classes would set off several full collections.
    if sys.platform == "linux":
        yield "-XX:+UseTransparentHugePages"


def _row_code_only(directives: Path) -> str:
    hot = [f"{package}/*.*" for package in _ROW_PACKAGES]
    hot += [f"org/apache/spark/sql/{name}*.*" for name in _ROW_CLASSES]
    rules = [{"match": hot, "c2": {"Exclude": False}}, {"match": "*.*", "c2": {"Exclude": True}}]
    directives.write_text(json.dumps(rules))
    thrift = " ".join(f"-XX:{name}={value}" for name, value in _THRIFTY_OPTIMISER.items())
    return f'{thrift} "-XX:CompilerDirectivesFile={directives.as_posix()}"'
