"""Lists and removes files under OUT, whether or not this process can see its file system."""

import os
import re
import shutil
from contextlib import suppress
from pathlib import Path
from tempfile import NamedTemporaryFile

from pyspark.errors import AnalysisException
from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from policyfold.config.errors import RefusedError
from policyfold.spark.session import is_local
from policyfold.spark.sql import escape_glob

_SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+:/")


class SparkFiles:
    """Files that only Spark can reach. Spark Connect has no file API, so this reads and overwrites."""

    def __init__(self, spark: SparkSession, root: str) -> None:
        self.spark, self.root = spark, root

    def path(self, *names: str) -> str:
        return "/".join([self.root, *names])

    def grandchildren(self, name: str) -> set[tuple[str, str]]:
        """Return the folders two levels below `name`, each with its parent."""
        reader = self.spark.read.format("binaryFile").option("recursiveFileLookup", "true")
        try:
            files = reader.load(escape_glob(self.path(name)))
        except AnalysisException:
            return set()
        below = F.regexp_extract("path", f".*/{name}/([^/]+/[^/]+)/", 1)
        found = [row[0].partition("/") for row in files.select(below).distinct().collect()]
        return {(child, grandchild) for child, _, grandchild in found if grandchild}

    def remove(self, *names: str) -> None:
        """Empty a folder; the folder itself stays."""
        nothing = self.spark.range(0, numPartitions=1).select(F.lit(""))
        nothing.write.mode("overwrite").text(self.path(*names))


class LocalFiles(SparkFiles):
    """Files that this process and Spark both see."""

    def __init__(self, spark: SparkSession, root: str, folder: Path) -> None:
        super().__init__(spark, root)
        self.folder = folder
        self._existing = _nearest_existing(folder)
        if not self._existing.is_dir() or not os.access(self._existing, os.R_OK | os.X_OK):
            raise RefusedError(f"Cannot use {folder}: {self._existing} is not a folder that can be read.")

    def is_writable(self) -> bool:
        return os.access(self._existing, os.W_OK)

    def grandchildren(self, name: str) -> set[tuple[str, str]]:
        parent = self.folder / name
        return {(child, grandchild) for child in names_in(parent) for grandchild in names_in(parent / child)}

    def remove(self, *names: str) -> None:
        """Remove a folder, and the parents that were made only to hold it."""
        target = self.folder.joinpath(*names)
        shutil.rmtree(target, ignore_errors=True)
        for parent in target.parents:
            if parent == self._existing:
                return
            with suppress(OSError):
                parent.rmdir()


def open_files(spark: SparkSession, address: str) -> SparkFiles:
    """Reach a folder directly if this process and Spark both see it, and otherwise through Spark."""
    if _SCHEME.match(address) and not address.startswith("file:"):
        return SparkFiles(spark, address.rstrip("/"))
    folder = Path(os.path.abspath(os.path.expanduser(re.sub(r"^file:(//)?", "", address))))
    if is_local(spark):
        return LocalFiles(spark, f"file:{folder.as_posix()}", folder)
    scheme = "file:" if address.startswith("file:") else ""
    root = scheme + folder.as_posix()
    return LocalFiles(spark, root, folder) if _is_shared(spark, scheme, folder) else SparkFiles(spark, root)


def names_in(folder: Path) -> list[str]:
    """List a folder, or return nothing if there is none."""
    try:
        return os.listdir(folder)
    except (FileNotFoundError, NotADirectoryError):
        return []


def _is_shared(spark: SparkSession, scheme: str, folder: Path) -> bool:
    """Say whether a remote Spark sees a file that we put there, as on a mount or a Databricks volume."""
    try:
        with NamedTemporaryFile(dir=_nearest_existing(folder), prefix="policyfold-probe-") as probe:
            return bool(spark.read.format("binaryFile").load(escape_glob(scheme + probe.name)).columns)
    except (OSError, AnalysisException):
        return False


def _nearest_existing(folder: Path) -> Path:
    return next(path for path in (folder, *folder.parents) if os.path.exists(path))
