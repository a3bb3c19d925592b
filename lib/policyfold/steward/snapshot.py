"""The tables as the last completed run left them, whatever a later run is doing to them."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property

import pandas as pd
from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from policyfold.scoring.model import Model
from policyfold.tables.location import Location
from policyfold.tables.output import Address, open_output
from policyfold.tables.run import Run
from policyfold.tables.runs import last_completed
from policyfold.tables.state import read_model

# A profile keeps only its best attested values, so more members than this would not change a score much.
MOST_MEMBERS = 1000


@dataclass(frozen=True)
class Snapshot:
    out: Location
    run: Run
    _tables: dict[str, DataFrame] = field(default_factory=dict)

    def read(self, table: str) -> DataFrame:
        if table not in self._tables:
            self._tables[table] = self.out.read(table, self.run.versions[table])
        # A fresh alias for each column, so that two reads of one table can be joined.
        return self._tables[table].toDF(*self._tables[table].columns)

    @cached_property
    def model(self) -> Model:
        return read_model(self.out, self.run.versions["state_model"])

    def members(
        self,
        groups: Collection[int],
        *,
        neighbourhoods: Collection[int] | None = None,
        first: Collection[str] = (),
        most: int = MOST_MEMBERS,
    ) -> pd.DataFrame:
        """Up to `most` records of each group, centroid first, with `size`, `typed` and `cleaned`.

        The records `first` are never left out. Knowing the groups' `neighbourhoods` lets Delta skip the rest.
        """
        placed = self.read("membership").where(among("group_id", groups)).drop("run_id")
        placed = placed.withColumn("size", F.count("*").over(Window.partitionBy("group_id")))
        state = self.read("state_records")
        if neighbourhoods is not None:
            state = state.where(among("neighbourhood", neighbourhoods))
        found = state.select("record_id", "typed", "cleaned").join(
            F.broadcast(first_members(placed, most, first)), "record_id", "inner"
        )
        order = ["group_id", "is_centroid", "record_id"]
        return fetch(found).sort_values(order, ascending=[True, False, True], ignore_index=True)


@contextmanager
def last_snapshot(output: Address, source: object = None) -> Iterator[Snapshot]:
    with open_output(output, source) as out:
        yield Snapshot(out, last_completed(out))


def first_members(membership: DataFrame, most: int, first: Collection[str] = ()) -> DataFrame:
    wanted = F.col("is_centroid") | among("record_id", first)
    place = F.row_number().over(Window.partitionBy("group_id").orderBy(wanted.desc(), "record_id"))
    return membership.withColumn("place", place).where(F.col("place") <= most).drop("place")


def among(column: str, values: Collection[object]) -> Column:
    """The values become literals, and are never parsed as SQL."""
    return F.col(column).isin(list(values)) if len(values) else F.lit(False)


def fetch(few: DataFrame) -> pd.DataFrame:
    """Rows with their values as Python's own, since pandas would make floats of ids beside a null."""
    return pd.DataFrame([tuple(row) for row in few.collect()], columns=few.columns, dtype=object)
