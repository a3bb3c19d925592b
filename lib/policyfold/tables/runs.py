"""Reads and writes the `runs` table, whose rows decide which run may publish."""

from collections.abc import Sequence

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from policyfold.config.errors import RefusedError
from policyfold.tables.location import Location, Mode
from policyfold.tables.run import SCHEMA, Run
from policyfold.tables.schemas import FORMAT_VERSION, TABLES

_EXACT_TIME = {"timestampFormat": "yyyy-MM-dd'T'HH:mm:ss.SSSSSSXXX"}


def read_runs(out: Location) -> list[Run]:
    """Return every run, oldest first. Raises RefusedError for somebody else's table or a newer format."""
    if not out.exists("runs"):
        return []
    table = out.read("runs")
    if not {"run_id", "format_version"} <= set(table.columns):
        raise foreign_tables(out, ["runs"])
    rows = table.select("format_version", F.to_json(F.struct("*"), _EXACT_TIME)).collect()
    newest = max((row[0] for row in rows), default=0)
    if newest > FORMAT_VERSION:
        raise RefusedError(
            f"The tables in {out.address} have format version {newest}, and this policyfold knows only "
            f"up to {FORMAT_VERSION}. Upgrade policyfold."
        )
    return sorted((Run.model_validate_json(row[1]) for row in rows), key=lambda run: run.run_id)


def last_completed(out: Location) -> Run:
    """Return the run whose `versions` give a consistent read. Raises RefusedError if there is none."""
    completed = [run for run in read_runs(out) if run.status == "completed"]
    if not completed:
        raise RefusedError(f"{out.address} holds no finished run. Make one with `policyfold run`.")
    return completed[-1]


def append_claim(out: Location, run: Run) -> None:
    """Append a run's claim. Delta skips it silently if the id is taken, so only a read tells who won."""
    _write(out, [run], "append", 2 * run.run_id)


def write_completed(out: Location, runs: Sequence[Run]) -> None:
    """Overwrite the table. That costs less than an UPDATE, and Delta skips it if a later run has written."""
    _write(out, runs, "overwrite", 2 * runs[-1].run_id + 1)


def idempotent(step: int) -> dict[str, str]:
    """Return writer options that make Delta skip a write if the table has seen this step or a later one."""
    return {"txnAppId": "policyfold", "txnVersion": str(step)}


def foreign_tables(out: Location, names: Sequence[str]) -> RefusedError:
    return RefusedError(
        f"{out.address} holds tables that policyfold did not write ({', '.join(names[:10])}). "
        "Choose another output."
    )


def _write(out: Location, runs: Sequence[Run], mode: Mode, step: int) -> None:
    out.write("runs", _rows(out, runs), mode, idempotent(step), TABLES["runs"].properties)


def _rows(out: Location, runs: Sequence[Run]) -> DataFrame:
    # From a literal, since createDataFrame would start Python workers.
    text = "[" + ",".join(run.model_dump_json() for run in runs) + "]"
    parsed = F.from_json(F.lit(text), f"array<struct<{SCHEMA}>>", {"mode": "FAILFAST"})
    return out.spark.range(1, numPartitions=1).select(F.inline(parsed))
