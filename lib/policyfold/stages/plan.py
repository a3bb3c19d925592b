"""Staging what a run will write: whole tables on a first run, and later only the rows that differ."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from policyfold.clustering.decisions import Decision
from policyfold.config.columns import FIELD_SEPARATOR
from policyfold.lake.overrides import text_rows
from policyfold.lake.run import Action, Write
from policyfold.lake.state import PLACEMENT, model_row
from policyfold.lake.tables import TABLES, client_columns
from policyfold.lake.together import together
from policyfold.stages import grouped as grouping
from policyfold.stages.grouped import Grouped, require
from policyfold.stages.ids import ENDED, GROUPS, HISTORY, Named
from policyfold.stages.intake import Intake
from policyfold.stages.job import Job, hinted
from policyfold.stages.scope import Scope

GROUP_COLUMNS = ["group_id", "centroid_id", "size", "cohesion", "run_id"]


def membership_rows(job: Job, grouped: Grouped, named: Named) -> DataFrame:
    records = grouped.records.select("record_id", "first_id", "is_centroid", "score", "leader_id", "run_id")
    labelled = records.join(_labels(job, grouped, named), "first_id", "inner")
    return labelled.select("record_id", "group_id", "is_centroid", "score", "leader_id", "run_id")


def review_rows(job: Job, grouped: Grouped, named: Named) -> DataFrame:
    labels = _labels(job, grouped, named)
    cases = grouped.records.where("doubt_id IS NOT NULL").join(labels, "first_id", "inner")
    return cases.join(labels.toDF("doubt_first_id", "other_group_id"), "doubt_first_id", "inner").selectExpr(
        "record_id",
        "doubt_id AS other_record_id",
        "group_id",
        "other_group_id",
        "doubt_score AS score",
        "doubt_reason AS reason",
        "doubt",
        "run_id",
    )


def _labels(job: Job, grouped: Grouped, named: Named) -> DataFrame:
    return job.work(grouped.groups).small(named.groups.select("first_id", "group_id"))


@dataclass(frozen=True)
class Planner:
    """Each table's method stages that table's rows, and gives its writes: none if it would not change."""

    job: Job
    intake: Intake
    scope: Scope
    grouped: Grouped
    named: Named

    def plan(self) -> list[Write]:
        # The slowest first, here and when the plan is applied.
        tables: list[Callable[[], list[Write]]] = [
            *(self.membership, self.state_records, self.clients, self.groups, self.review),
            *(self.history, self.state_model, self.overrides),
        ]
        return [write for writes in together(*tables) for write in writes]

    def membership(self) -> list[Write]:
        rows = membership_rows(self.job, self.grouped, self.named)
        if self.named.before is not None:
            return self._merge("membership", _difference(rows, self.named.before, "record_id"))
        write = self._stage("membership", "replace", rows)
        require(
            {"every record has a group id": self.job.scratch.read(write.staged).count() == self.scope.rows}
        )
        return [write]

    def groups(self) -> list[Write]:
        if self.named.before is None:
            return [Write(table="groups", action="replace", staged=GROUPS, columns=GROUP_COLUMNS)]
        changed = _difference(self.named.groups.select(*GROUP_COLUMNS), self._stored("groups"), "group_id")
        retire = Write(table="groups", action="retire", staged=ENDED, columns=["group_id"])
        has_ended = self.named.events["merged"] or self.named.events["retired"]
        return self._merge("groups", changed.where("NOT removed")) + ([retire] if has_ended else [])

    def clients(self) -> list[Write]:
        base, ours = self.job.base, ["group_id", "run_id"]
        fields = client_columns(self.job.configuration.columns.fields)
        if base is None or fields != client_columns(base.configured.columns.fields):
            return [Write(table="clients", action="replace", staged=GROUPS, columns=ours, packed=fields)]
        golden = F.concat_ws(FIELD_SEPARATOR, *(F.coalesce(F.col(f"`{name}`"), F.lit("")) for name in fields))
        stored = self._stored("clients").select("group_id", golden.alias("golden"))
        changed = _difference(self.named.groups.select(*ours, "golden"), stored, "group_id")
        merges = self._merge("clients", changed)
        return [write.model_copy(update={"columns": ours, "packed": fields}) for write in merges]

    def review(self) -> list[Write]:
        rows = review_rows(self.job, self.grouped, self.named)
        if self.named.before is None:
            return [self._stage("review", "replace", rows)]
        return self._merge("review", _difference(rows, self._stored("review"), "record_id"))

    def history(self) -> list[Write]:
        if self.named.ended is None:
            return [Write(table="history", action="append", staged=GROUPS, columns=HISTORY)]
        events = self.named.groups.where("event IS NOT NULL").select(*HISTORY).union(self.named.ended)
        return [self._stage("history", "append", events)] if any(self.named.events.values()) else []

    def state_records(self) -> list[Write]:
        columns = [*self.scope.cleaned.columns, *PLACEMENT]
        if self.scope.dissolved is None:
            return [Write(table="state_records", action="replace", staged=grouping.STAGED, columns=columns)]
        changed = _difference(self.grouped.records.select(*columns), self.scope.dissolved, "record_id")
        return self._merge("state_records", changed)

    def state_model(self) -> list[Write]:
        model, stored = self.scope.model, self.intake.model
        if stored is not None and (model is stored or model.model_dump_json() == stored.model_dump_json()):
            return []
        return [self._stage("state_model", "replace", model_row(self.job.out.spark, model, self.job.run_id))]

    def overrides(self) -> list[Write]:
        """The steward's table is made once, empty, and only read from then on."""
        rows = partial(text_rows, self.job.out.spark)
        if self.job.base is None:
            empty = rows([*Decision._fields, "reason"], []).selectExpr("*", "timestamp(NULL) AS decided_at")
            return [self._stage("overrides", "append", empty)]
        if self.intake.decisions == self.intake.applied:
            return []
        return [
            self._stage("state_overrides", "replace", rows(Decision._fields, sorted(self.intake.decisions)))
        ]

    def _stored(self, table: str) -> DataFrame:
        """The rows of a table that tonight's groups replace."""
        rows, key = self.job.out.read(table), TABLES[table].key
        if self.scope.dissolved is None or self.named.before is None:
            return rows
        keys = hinted(self.named.before.select(key), self.scope.rows + self.intake.changes.deleted)
        return rows.join(keys, key, "left_semi")

    def _stage(self, table: str, action: Action, rows: DataFrame) -> Write:
        staged = f"plan_{table}"
        self.job.scratch.cut(rows, staged)
        columns = [name for name in rows.columns if name != "removed"]
        return Write(table=table, action=action, staged=staged, columns=columns)

    def _merge(self, table: str, changed: DataFrame) -> list[Write]:
        write = self._stage(table, "merge", changed)
        return [] if self.job.scratch.read(write.staged).isEmpty() else [write]


def _difference(new: DataFrame, old: DataFrame, key: str) -> DataFrame:
    """The rows of `new` that `old` lacks or has otherwise, and the keys that are gone, as `removed`."""
    values = [name for name in new.columns if name not in (key, "run_id")]
    joined = new.select(key, "run_id", F.struct(*values).alias("new")).join(
        old.select(key, F.struct(*values).alias("old")), key, "full"
    )
    return joined.where("NOT new <=> old").selectExpr(key, "new.*", "run_id", "new IS NULL AS removed")
