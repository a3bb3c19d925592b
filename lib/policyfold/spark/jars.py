"""Java, Spark's launcher and Delta's jars: what a local session needs before it can start."""

import os
import shutil
import subprocess
import sys
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from tempfile import TemporaryDirectory

import pyspark

from policyfold.config.errors import PolicyfoldError

JAVA_ADVICE = (
    "Install Java 17 or 21 (for example `apt install openjdk-17-jre-headless` or `brew install openjdk@17`)\n"
    "and put it on PATH, or point JAVA_HOME at it."
)


def require_java() -> None:
    """Raise PolicyfoldError with installation advice if there is no Java."""
    home = os.environ.get("JAVA_HOME")
    if not shutil.which("java", path=str(Path(home, "bin")) if home else None):
        where = f"under JAVA_HOME ({home})" if home else "on PATH"
        raise PolicyfoldError(f"Spark needs Java, and there is none {where}.\n{JAVA_ADVICE}")


def spark_home() -> Path:
    """Return the installed package's own Spark, since a stray SPARK_HOME may hold another version."""
    package = Path(pyspark.__file__).parent
    # In a Spark distribution, as opposed to the pip package, pyspark lies in SPARK_HOME/python.
    return package if (package / "jars").is_dir() else Path(os.environ.get("SPARK_HOME", package.parents[1]))


def spark_submit() -> str:
    return str(spark_home() / "bin" / ("spark-submit.cmd" if os.name == "nt" else "spark-submit"))


def launch_environment() -> dict[str, str]:
    """Return the environment variables that Spark's launcher needs."""
    return {
        "SPARK_HOME": str(spark_home()),
        "SPARK_LOCAL_IP": "127.0.0.1",
        "PYSPARK_PYTHON": sys.executable,
        "PYSPARK_DRIVER_PYTHON": sys.executable,
    }


def delta_coordinate(spark_version: str, delta_version: str) -> str:
    """Return the Maven name of the Delta build for this Spark. Raises PolicyfoldError if there is none."""
    spark_line = ".".join(spark_version.split(".")[:2])
    delta_line = tuple(int(part) for part in delta_version.split(".")[:2])
    if spark_line.startswith("3.") != (delta_line < (4, 0)):
        raise PolicyfoldError(
            f"delta-spark {delta_version} does not work with pyspark {spark_version}.\n"
            "Install delta-spark 3.3 with pyspark 3.5, or delta-spark 4 with pyspark 4."
        )
    # From 4.1 on, Delta has one build for each line of Spark.
    build = "2.12" if delta_line < (4, 0) else "2.13" if delta_line < (4, 1) else f"{spark_line}_2.13"
    return f"io.delta:delta-spark_{build}:{delta_version}"


def delta_jars() -> Path:
    """Return the folder of Delta's jars. They are fetched once, so that later starts skip the resolver."""
    if given := os.environ.get("POLICYFOLD_JARS"):
        if not any(Path(given).glob("*delta-spark*.jar")):
            raise PolicyfoldError(f"POLICYFOLD_JARS is {given}, but no delta-spark jar is in that folder.")
        return Path(given).absolute()
    coordinate = delta_coordinate(pyspark.__version__, _delta_version())
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "policyfold")
    folder = cache.absolute() / coordinate.replace(":", "-")
    if not folder.is_dir():
        _fetch(coordinate, folder)
    return folder


def _delta_version() -> str:
    try:
        return version("delta-spark")
    except PackageNotFoundError:
        raise PolicyfoldError(
            "delta-spark is not installed.\nInstall it with: pip install 'policyfold[spark]'"
        ) from None


def _fetch(coordinate: str, folder: Path) -> None:
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        staging = TemporaryDirectory(dir=folder.parent)
    except OSError as error:
        raise PolicyfoldError(
            f"Cannot keep Delta's jars in {folder.parent}: {error.strerror}.\n"
            "Point XDG_CACHE_HOME at a folder that can be written."
        ) from None
    with staging as ivy:
        _resolve(coordinate, Path(ivy))
        # The folder appears whole or not at all; a process that raced us has left the same jars.
        with suppress(OSError):
            Path(ivy, "jars").rename(folder)


def _resolve(coordinate: str, ivy: Path) -> None:
    script = ivy / "nothing.py"
    script.touch()
    command = [spark_submit(), "--packages", coordinate, "--conf", f"spark.jars.ivy={ivy}", str(script)]
    done = subprocess.run(command, env=os.environ | launch_environment(), cwd=ivy, capture_output=True)
    if done.returncode == 0:
        return
    if b"resolving dependencies" not in done.stdout + done.stderr:
        raise failed_start(done.stderr)
    raise PolicyfoldError(
        f"Cannot download Delta's jars ({coordinate}) from Maven Central.\n"
        "Behind a firewall, set DEFAULT_ARTIFACT_REPOSITORY to the address of a Maven mirror.\n"
        "With no network, copy the jars from ~/.cache/policyfold on another machine, and point\n"
        "POLICYFOLD_JARS at their folder."
    )


def failed_start(output: bytes) -> PolicyfoldError:
    """Make an error of the JVM's last lines of output, without its stack trace."""
    lines = [line for line in output.decode(errors="replace").splitlines() if line[:1].strip()]
    said = "".join(f"  {line[:200]}\n" for line in lines[-3:])
    return PolicyfoldError(f"Spark {pyspark.__version__} could not start:\n{said}{JAVA_ADVICE}")
