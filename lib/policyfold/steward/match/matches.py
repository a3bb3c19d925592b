"""Which client is this? The centroid index as a service."""

import os
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from pyspark.sql import DataFrame, Observation
from pyspark.sql import functions as F

from policyfold.config.errors import mask_ssns
from policyfold.config.settings import Config, load_settings
from policyfold.sources.reader import Input
from policyfold.spark.threads import thread_pool
from policyfold.steward.display import Section, Shown, score_text
from policyfold.steward.match.candidates import RESULT, judge_few, judge_many
from policyfold.steward.match.destination import check_destination, write_verdicts
from policyfold.steward.match.query import read_query
from policyfold.steward.match.verdicts import CANDIDATES, VERDICTS
from policyfold.steward.snapshot import last_snapshot
from policyfold.tables.output import Address

FEW = 200
Rows = list[dict[str, Any]]


@dataclass(frozen=True, repr=False)
class Matches(Shown):
    """`rows` are the first verdicts by id, at most FEW. `to_spark()` gives all, while the session lasts."""

    counts: dict[str, int]
    rows: Rows
    notes: list[str]
    to_spark: Callable[[], DataFrame] = field(compare=False)

    def sections(self) -> list[Section]:
        counts = ", ".join(f"{count:,} {verdict}" for verdict, count in self.counts.items())
        rows = [[row["record_id"], row["verdict"], row["group_id"], _candidates(row)] for row in self.rows]
        title = f"Records: {sum(self.counts.values()):,} ({counts})."
        return [Section([title, *self.notes], ["Record", "Verdict", "Group", "Best groups (score)"], rows)]


def match(source: Input, against: Address, output: Address | None = None, config: Config = None) -> Matches:
    """Find the client of each record of `source` among the groups under `against`, which is only read.

    `output` receives every verdict: a `.csv` file, a `.parquet` folder, `table:NAME`, or else a Delta path.
    `config` says how to read `source`, if that differs from the last run's input.
    """
    destination = None if output is None else os.fspath(output)
    with last_snapshot(against, source) as snapshot, thread_pool() as pool:
        if destination is not None:
            check_destination(destination, snapshot.out)
        model, stored = pool.submit(lambda: snapshot.model), snapshot.run.configured.settings
        for table in ("state_records", "membership"):
            pool.submit(snapshot.read, table)
        settings = stored.model_copy(update={"id": None}) if config is None else load_settings(config)
        asked = read_query(snapshot, source, settings)
        few = asked.few(FEW)
        model.result()
        if few is None:
            return _of_many(judge_many(snapshot, asked.rows, asked.checked_count()), destination, asked.notes)
        rows, spark = judge_few(snapshot, few), snapshot.out.spark

        def frame() -> DataFrame:
            return spark.createDataFrame([tuple(row.values()) for row in rows], RESULT)

        if destination is not None:
            write_verdicts(frame(), destination)
        return _matches(Counter(str(row["verdict"]) for row in rows), rows, asked.notes, frame, destination)


def _of_many(verdicts: DataFrame, destination: str | None, notes: list[str]) -> Matches:
    """With nowhere to keep them, the verdicts are computed for one action only."""
    if destination is not None:
        return _matches(write_verdicts(verdicts, destination), [], notes, lambda: verdicts, destination)
    observation = Observation()
    observed = verdicts.observe(
        observation, *(F.count_if(F.col("verdict") == one).alias(one) for one in VERDICTS)
    )
    rows = [row.asDict() for row in observed.orderBy("record_id").limit(FEW).collect()]
    counts = observation.get
    cut = [f"The first {FEW} are shown. Give an output to get them all."] * (sum(counts.values()) > FEW)
    return _matches(counts, rows, notes + cut, lambda: verdicts, None)


def _matches(
    counts: dict[str, int],
    rows: Rows,
    notes: list[str],
    frame: Callable[[], DataFrame],
    destination: str | None,
) -> Matches:
    return Matches(
        {verdict: counts.get(verdict, 0) for verdict in VERDICTS},
        [row | {"record_id": mask_ssns(row["record_id"])} for row in rows],
        [mask_ssns(note) for note in notes + [f"Written to {destination}."] * (destination is not None)],
        frame,
    )


def _candidates(row: dict[str, Any]) -> str:
    ranked = [(row[f"candidate_{rank}"], row[f"score_{rank}"]) for rank in range(1, CANDIDATES + 1)]
    return ", ".join(f"{group} ({score_text(score)})" for group, score in ranked if group is not None)
