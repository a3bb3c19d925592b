"""One row of `runs`: what a run did and, until it is complete, what it still has to write."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field

from policyfold.config.columns import Columns
from policyfold.config.settings import Settings, Strict
from policyfold.tables.schemas import FORMAT_VERSION

Action = Literal["replace", "append", "insert", "amend", "merge"]
RunMode = Literal["first", "full", "incremental", "unchanged"]

SCHEMA = """
    run_id bigint, status string, mode string, started_at timestamp, finished_at timestamp,
    counts map<string,bigint>, cuts map<string,bigint>, filled map<string,bigint>,
    fillers map<string,bigint>, timings map<string,double>, notes array<string>, configuration string,
    high_water_mark bigint, format_version int, versions map<string,bigint>, scratch string,
    plan array<struct<table:string,action:string,staged:string,columns:array<string>,packed:array<string>>>
"""


class Write(Strict):
    """One commit of a run, which is safe to repeat. Its rows are the checkpoint named `staged`.

    `insert` appends the rows that are flagged `added`. `amend` updates the others by the table's key, or
    deletes them if they are flagged `removed`. `merge` does both in one commit, for which Delta has to
    shuffle the whole table. `packed` names further columns, whose values are unpacked from `golden`.
    """

    table: str
    action: Action
    staged: str
    columns: list[str]
    packed: list[str] = Field(default_factory=list)


class Configuration(Strict):
    settings: Settings
    columns: Columns


class Run(BaseModel):
    """One run. docs/tables.md describes the attributes, and `str` gives the summary that users see."""

    run_id: int
    status: Literal["claimed", "completed"] = "claimed"
    mode: RunMode
    started_at: datetime
    finished_at: datetime | None = None
    counts: dict[str, int] = {}
    cuts: dict[str, int] = {}
    filled: dict[str, int] = {}
    fillers: dict[str, int] = {}
    timings: dict[str, float] = {}
    notes: list[str] = []
    configuration: str
    high_water_mark: int = 0
    format_version: int = FORMAT_VERSION
    versions: dict[str, int] = {}
    scratch: str = ""
    plan: list[Write] = []

    @property
    def configured(self) -> Configuration:
        return Configuration.model_validate_json(self.configuration)

    def __str__(self) -> str:
        columns, counts = self.configured.columns, self.counts
        lines = {
            "Records": _listed(counts, "added", "edited", "deleted"),
            "Groups": _listed(counts, "created", "merged", "split", "retired"),
            "Id": columns.id or "row position",
            "Used": ", ".join(
                name if name == field.kind else f"{name} ({field.kind})"
                for name, field in columns.fields.items()
            ),
            "Ignored": ", ".join(columns.ignored),
            "Fillers": ", ".join(f"{count:,} in {name}" for name, count in self.fillers.items() if count),
        }
        title = (
            f"Run {self.run_id} ({self.mode}): {counts.get('records', 0):,} records in "
            f"{counts.get('groups', 0):,} groups, in {sum(self.timings.values()):.1f} s."
        )
        body = [f"  {name + ':':9}{text}" for name, text in lines.items() if text]
        return "\n".join([title, *body, *_limits_reached(self.cuts), *self.notes])

    # What a notebook shows.
    __repr__ = __str__


def _limits_reached(cuts: dict[str, int]) -> list[str]:
    blocks, links = cuts.get("oversized_blocks", 0), cuts.get("cut_links", 0)
    causes = {
        f"{_were(blocks, 'block')} too large to compare in full": blocks,
        f"{_were(links, 'weak link')} ignored in very long chains of similar records": links,
    }
    reached = ", and ".join(cause for cause, count in causes.items() if count)
    return [f"{reached}, so a few matches may be missed. No record was dropped."] if reached else []


def _were(count: int, noun: str) -> str:
    return f"1 {noun} was" if count == 1 else f"{count:,} {noun}s were"


def _listed(counts: dict[str, int], *names: str) -> str:
    return ", ".join(f"{counts[name]:,} {name}" for name in names if counts.get(name))
