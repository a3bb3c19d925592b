"""The settings of a local Spark: those of `spark-defaults.conf`, and what only a local JVM needs."""

import os
import sys
from contextlib import suppress
from pathlib import Path

from policyfold.spark.jars import delta_jars, spark_home

_CLUSTER_ONLY = ("spark.jars.packages", "spark.executor.")
_MIB, _YOUNG_MIB_PER_CORE = 2**20, 384
_CGROUP_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def local_settings(folder: Path, *, is_brief: bool) -> dict[str, str]:
    """Return the settings of a local Spark that keeps its own files in `folder`."""
    lines = Path(__file__).with_name("spark-defaults.conf").read_text("utf-8").splitlines()
    shared = dict(line.split(maxsplit=1) for line in lines if line.startswith("spark."))
    java_options = [shared["spark.driver.extraJavaOptions"], *_java_options(folder, is_brief=is_brief)]
    # Spark's jars go first, so that its versions of shared libraries win over those that Delta brings.
    class_path = os.pathsep.join(str(jars / "*") for jars in (spark_home() / "jars", delta_jars()))
    return {name: value for name, value in shared.items() if not name.startswith(_CLUSTER_ONLY)} | {
        "spark.app.name": "policyfold",
        "spark.master": "local[*]",  # The JVM's count of cores respects cgroup limits.
        "spark.driver.memory": f"{_heap_mib()}m",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.extraClassPath": class_path,
        "spark.driver.extraJavaOptions": " ".join(java_options),
        "spark.local.dir": str(folder),
        "spark.sql.warehouse.dir": str(folder / "warehouse"),
        "spark.ui.enabled": "false",
        "spark.sql.artifact.isolation.enabled": "false",
        "spark.sql.constraintPropagation.enabled": "false",
        # Hadoop starts a chmod process for every file, and would write a checksum file beside each.
        "spark.hadoop.fs.file.impl": "org.apache.hadoop.fs.RawLocalFileSystem",
    }


def _heap_mib() -> int:
    """Take half the memory, since the Python workers need the rest, but not 32 GB, where pointers double."""
    limits = []
    with suppress(AttributeError, ValueError):  # Windows has no sysconf.
        limits.append(os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"))
    for path in _CGROUP_LIMITS:
        with suppress(OSError, ValueError):  # Absent, or "max".
            limits.append(int(Path(path).read_text()))
    return max(512, min(min(limits, default=8192 * _MIB) // _MIB // 2, 31 * 1024))


def _java_options(folder: Path, *, is_brief: bool) -> list[str]:
    """Return the JVM flags. docs/figures.md says what each one saves."""
    # Not tuning: a night overflows the quick compiler's 48 MB code cache, which can end the JVM.
    options = ["-XX:ReservedCodeCacheSize=400m", f'"-Djava.io.tmpdir={folder.as_posix()}"']
    # Rows die young, so a small young generation is reused where a growing one would touch new pages.
    young = min(_YOUNG_MIB_PER_CORE * (os.cpu_count() or 1), _heap_mib() // 4)
    options += [f"-Xmn{young}m", f"-Xms{3 * young}m"]
    options += ["-XX:+UseTransparentHugePages"] if sys.platform == "linux" else []
    if is_brief:
        return [*options, "-XX:TieredStopAtLevel=1"]  # The job ends before the optimising compiler would pay.
    directives = Path(__file__).with_name("compiler-directives.txt").as_posix()
    return [*options, "-XX:+UnlockDiagnosticVMOptions", f'"-XX:CompilerDirectivesFile={directives}"']
