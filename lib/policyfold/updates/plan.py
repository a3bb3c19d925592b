"""Staging what a run will write: whole tables on a first run, and later only the rows that differ."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from policyfold.clustering.decisions import Decision
from policyfold.spark.joins import build_side
from policyfold.spark.threads import in_parallel
from policyfold.stages.job import Job
from policyfold.tables.overrides import text_rows
from policyfold.tables.run import Action, Write
from policyfold.tables.schemas import client_columns
from policyfold.tables.state import PLACEMENT, model_row
from policyfold.updates import grouped as grouping
from policyfold.updates.affected import AffectedRecords
from policyfold.updates.grouped import Grouped, require
from policyfold.updates.ids import GROUPS, HISTORY, IdAssignment
from policyfold.updates.input import RunInput

GROUP_COLUMNS = ["group_id", "centroid_id", "size", "cohesion", "run_id"]


def membership_rows(job: Job, grouped: Grouped, named: IdAssignment) -> DataFrame:
    records = grouped.records.select("record_id", "first_id", "is_centroid", "score", "leader_id", "run_id")
    labelled = job.work(grouped.groups).join(records, _labels(named), "first_id", "inner")
    return labelled.select("record_id", "group_id", "is_centroid", "score", "leader_id", "run_id")


def review_rows(grouped: Grouped, named: IdAssignment) -> DataFrame:
    cases = grouped.records.where("doubt IS NOT NULL")
    for labels in (_labels(named), _labels(named).toDF("doubt_first_id", "other_group_id")):
        cases = build_side(cases, grouped.doubts).join(labels, labels.columns[0], "inner")
    return cases.selectExpr(
        "record_id",
        "doubt_id AS other_record_id",
        "group_id",
        "other_group_id",
        "doubt_score AS score",
        "doubt_reason AS reason",
        "doubt",
        "run_id",
    )


def _labels(named: IdAssignment) -> DataFrame:
    return named.rows.where("NOT removed").select("first_id", "group_id")


@dataclass(frozen=True)
class Planner:
    """Each table's method stages that table's rows, and gives its writes: none if it would not change."""

    job: Job
    run_input: RunInput
    affected: AffectedRecords
    grouped: Grouped
    named: IdAssignment

    def plan(self) -> list[Write]:
        # The slowest first, here and when the plan is applied.
        tables: list[Callable[[], list[Write]]] = [
            *(self.membership, self.state_records, self.clients, self.groups, self.review),
            *(self.history, self.state_model, self.overrides),
        ]
        return [write for writes in in_parallel(*tables) for write in writes]

    def membership(self) -> list[Write]:
        rows = membership_rows(self.job, self.grouped, self.named)
        if self.named.before is not None:
            return self._merge("membership", _difference(rows, self.named.before, "record_id"))
        write = self._stage("membership", "replace", rows)
        require(
            {"every record has a group id": self.job.scratch.read(write.staged).count() == self.affected.rows}
        )
        return [write]

    def groups(self) -> list[Write]:
        write = Write(table="groups", action="replace", staged=GROUPS, columns=GROUP_COLUMNS)
        return [write] if self.job.base is None else self._in_place(write)

    def clients(self) -> list[Write]:
        base, fields = self.job.base, client_columns(self.job.configuration.columns.fields)
        write = Write(
            table="clients", action="replace", staged=GROUPS, columns=["group_id", "run_id"], packed=fields
        )
        has_shape = base and fields == client_columns(base.configured.columns.fields)
        return self._in_place(write) if has_shape else [write]

    def review(self) -> list[Write]:
        rows = review_rows(self.grouped, self.named)
        if self.named.before is None:
            return [self._stage("review", "replace", rows)]
        return self._merge("review", _difference(rows, self._stored_review(self.named.before), "record_id"))

    def history(self) -> list[Write]:
        if self.job.base is None:
            return [Write(table="history", action="append", staged=GROUPS, columns=HISTORY)]
        events = self.named.rows.where("event IS NOT NULL").select(*HISTORY)
        return [self._stage("history", "append", events)] if any(self.named.events.values()) else []

    def state_records(self) -> list[Write]:
        columns = [*self.affected.cleaned.schema.names, *PLACEMENT]
        if self.affected.dissolved is None:
            return [Write(table="state_records", action="replace", staged=grouping.STAGED, columns=columns)]
        changed = _difference(self.grouped.records.select(*columns), self.affected.dissolved, "record_id")
        merges = self._merge("state_records", changed)
        return [part for write in merges for part in _in_parts(write, added=self.run_input.changes.added)]

    def state_model(self) -> list[Write]:
        model, stored = self.affected.model, self.run_input.model
        if stored is not None and (model is stored or model.model_dump_json() == stored.model_dump_json()):
            return []
        return [self._stage("state_model", "replace", model_row(self.job.out.spark, model, self.job.run_id))]

    def overrides(self) -> list[Write]:
        """The steward's table is made once, empty, and only read from then on."""
        rows = partial(text_rows, self.job.out.spark)
        if self.job.base is None:
            empty = rows([*Decision._fields, "reason"], []).selectExpr("*", "timestamp(NULL) AS decided_at")
            return [self._stage("overrides", "append", empty)]
        if self.run_input.decisions == self.run_input.applied:
            return []
        return [
            self._stage(
                "state_overrides", "replace", rows(Decision._fields, sorted(self.run_input.decisions))
            )
        ]

    def _in_place(self, write: Write) -> list[Write]:
        """Delta itself finds which of the groups that kept their ids have changed."""
        return _in_parts(write, added=self.named.events["created"] + self.named.events["split"])

    def _stored_review(self, before: DataFrame) -> DataFrame:
        """The cases that tonight's replace."""
        cases = self.job.out.read("review")
        if self.affected.dissolved is None:
            return cases
        ids = build_side(before.select("record_id"), self.affected.rows + self.run_input.changes.deleted)
        return cases.join(ids, "record_id", "left_semi")

    def _stage(self, table: str, action: Action, rows: DataFrame) -> Write:
        staged = f"plan_{table}"
        self.job.scratch.checkpoint(rows, staged)
        columns = [name for name in rows.columns if name not in ("added", "removed")]
        return Write(table=table, action=action, staged=staged, columns=columns)

    def _merge(self, table: str, changed: DataFrame) -> list[Write]:
        write = self._stage(table, "merge", changed)
        return [] if self.job.scratch.read(write.staged).isEmpty() else [write]


def _in_parts(write: Write, added: int) -> list[Write]:
    actions = ["insert", "amend"] if added else ["amend"]
    return [write.model_copy(update={"action": action}) for action in actions]


def _difference(new: DataFrame, old: DataFrame, key: str) -> DataFrame:
    """The rows of `new` that `old` lacks or has otherwise, and the keys that are gone; with their flags."""
    values = [name for name in new.columns if name not in (key, "run_id")]
    joined = new.select(key, "run_id", F.struct(*values).alias("new")).join(
        old.select(key, F.struct(*values).alias("old")), key, "full"
    )
    return joined.where("NOT new <=> old").selectExpr(
        key, "new.*", "run_id", "old IS NULL AS added", "new IS NULL AS removed"
    )
