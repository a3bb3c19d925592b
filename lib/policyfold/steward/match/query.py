"""Reads new records into the shape of the stored ones, though their columns may be fewer or renamed."""

from dataclasses import dataclass

import pandas as pd
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from policyfold.config.columns import FIELD_SEPARATOR, Columns
from policyfold.config.errors import RefusedError
from policyfold.config.settings import Settings
from policyfold.fields.kinds import HEADERS
from policyfold.sources.checks import refuse_repeated_ids, with_checks
from policyfold.sources.headers import recognise
from policyfold.sources.inference import find_column, resolve_columns
from policyfold.sources.raw_records import as_source
from policyfold.sources.reader import Input, read_table
from policyfold.sources.source import Source
from policyfold.spark.sql import fetch
from policyfold.steward.snapshot import Snapshot


@dataclass(frozen=True)
class Query:
    """`rows` has `record_id`, `fault`, and `raw` in the order of the stored fields."""

    source: Source
    rows: DataFrame
    notes: list[str]

    def few(self, most: int) -> pd.DataFrame | None:
        """Fetch the records, if there are at most `most` and none has a fault or a repeated id."""
        head = fetch(self.rows.limit(most + 1))
        is_sound = head["fault"].isna().all() and head["record_id"].is_unique
        return head if len(head) <= most and is_sound else None

    def checked_count(self) -> int:
        """Count the records. Raises RefusedError if one has a fault or a repeated id."""
        checked, finish_checks = with_checks(self.source)
        checked.write.format("noop").mode("overwrite").save()
        count = finish_checks().records
        refuse_repeated_ids(self.rows)
        return count


def read_query(snapshot: Snapshot, records: Input, settings: Settings) -> Query:
    """Plan the reading of new records. Raises RefusedError if they have none of the stored columns."""
    stored, table = snapshot.run.configured.columns, read_table(snapshot.out.spark, records, settings)
    found = _column_of_each_field(stored, table.header)
    if not found:
        raise RefusedError(
            f"The input has none of the columns that were grouped: {', '.join(stored.fields)}."
        )
    record_id = find_column(stored.id or "", table.header) if settings.id is None else settings.id
    fields = {column: stored.fields[name] for name, column in found.items()}
    columns = resolve_columns(table.header, Settings(id=record_id, fields=fields), HEADERS)
    source = as_source(table, columns, settings, changes=False)
    values = {name: F.col(f"v{at}") for at, name in enumerate(found)}
    raw = F.concat_ws(FIELD_SEPARATOR, *(values.get(name, F.lit("")) for name in stored.fields))
    unused = {
        "Not in the input": [name for name in stored.fields if name not in found],
        "Ignored": columns.ignored,
    }
    notes = [f"{what}: {', '.join(names)}." for what, names in unused.items() if names]
    return Query(source, source.rows.select("record_id", "fault", raw.alias("raw")), notes)


def _column_of_each_field(stored: Columns, header: list[str]) -> dict[str, str]:
    """Pair stored columns with the header's: by name, or else as the only other column of that kind."""
    found = {name: column for name in stored.fields if (column := find_column(name, header))}
    kinds = {column: (recognise(column, HEADERS) or [None])[0] for column in header}
    for name, field in stored.fields.items():
        free = [column for column in header if kinds[column] == field.kind and column not in found.values()]
        if name not in found and len(free) == 1:
            found[name] = free[0]
    return found
