"""Applying a claimed run's plan to the tables, any number of times."""

from collections.abc import Sequence
from functools import partial

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from policyfold.config.columns import FIELD_SEPARATOR
from policyfold.lake.location import Location, quoted
from policyfold.lake.run import Run, Write
from policyfold.lake.runs import once
from policyfold.lake.scratch import Scratch
from policyfold.lake.tables import TABLES
from policyfold.lake.together import together

COMMITS_BETWEEN_TIDIES = 16


def apply_plan(scratch: Scratch, run: Run) -> dict[str, int]:
    """Make every write of the plan, and give each table's version afterwards."""
    out = scratch.location
    # In this order, every id in `membership` is in `groups` at every moment.
    linked = sorted(
        (write for write in run.plan if write.table in ("groups", "membership")),
        key=lambda write: (write.action == "retire", write.table == "membership"),
    )
    chains = [linked, *([write] for write in run.plan if write not in linked)]
    together(*(partial(_apply_in_turn, scratch, run, chain) for chain in chains))
    written = sorted({write.table for write in run.plan})
    versions = together(*(partial(tidy_if_due, out, table, run.versions.get(table, 0)) for table in written))
    return run.versions | dict(zip(written, versions, strict=True))


def vacuum(out: Location, table: str) -> None:
    """Delete the files that have been out of the table for longer than its retention, 7 days by default."""
    out.execute(f"VACUUM {out.identifier(table)}")


def _apply_in_turn(scratch: Scratch, run: Run, writes: Sequence[Write]) -> None:
    out = scratch.location
    for write in writes:
        rows, table = _rows(scratch, write), TABLES[write.table]
        if write.action == "append":
            out.write(write.table, rows, "append", once(run.run_id), table.properties)
        elif write.action == "replace":
            options = once(run.run_id) | {"overwriteSchema": "true"}
            out.write(write.table, rows, "overwrite", options, table.properties)
        else:
            out.merge(write.table, rows, f"ON old.{table.key} = new.{table.key} {_clauses(write)}")


def _rows(scratch: Scratch, write: Write) -> DataFrame:
    staged = scratch.read(write.staged)
    kept = [*write.columns, *(["removed"] if write.action == "merge" else [])]
    if not write.packed:
        return staged.select(*kept)
    values = [F.get("values", index) for index in range(len(write.packed))]
    return staged.select(*kept, F.split("golden", FIELD_SEPARATOR).alias("values")).select(
        *kept,
        *(F.when(value != "", value).alias(name) for value, name in zip(values, write.packed, strict=True)),
    )


def _clauses(write: Write) -> str:
    if write.action == "retire":
        return "WHEN MATCHED THEN DELETE"
    # Named one by one, so that a session with schema evolution on does not add `removed`.
    names = [quoted(name) for name in (*write.columns, *write.packed)]
    return f"""
        WHEN MATCHED AND new.removed THEN DELETE
        WHEN MATCHED AND old.run_id < new.run_id
            THEN UPDATE SET {", ".join(f"{name} = new.{name}" for name in names)}
        WHEN NOT MATCHED AND NOT new.removed
            THEN INSERT ({", ".join(names)}) VALUES ({", ".join(f"new.{name}" for name in names)})
    """


def tidy_if_due(out: Location, table: str, since: int) -> int:
    """Compact and vacuum a table that was just written, every few commits, and give its version.

    `since` is its version before the writes. A table that nobody writes is never touched.
    """
    version = out.version(table)
    if version // COMMITS_BETWEEN_TIDIES == since // COMMITS_BETWEEN_TIDIES:
        return version
    out.execute(f"OPTIMIZE {out.identifier(table)}")
    vacuum(out, table)
    return out.version(table)
