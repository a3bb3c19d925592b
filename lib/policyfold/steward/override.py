"""Recording a steward's decision about two records."""

from pyspark.sql import functions as F

from policyfold.clustering.decisions import DECISIONS, Decision, refuse_contradictions
from policyfold.config.errors import RefusedError
from policyfold.tables.location import Location
from policyfold.tables.output import Address, open_output
from policyfold.tables.overrides import existing, in_force, read_decisions, text_rows
from policyfold.tables.runs import last_completed
from policyfold.tables.writes import tidy_if_due

_SAME_PAIR = """
    least(old.record_id, old.other_record_id) = new.record_id
    AND greatest(old.record_id, old.other_record_id) = new.other_record_id
"""


def override(
    output: Address, decision: str, record_id: str, other_record_id: str, reason: str | None = None
) -> None:
    """Decide that two records are the `same` client or `different` ones, or `clear` that decision.

    It binds their whole groups from the next run on. A decision that contradicts others is refused.
    """
    if decision not in (*DECISIONS, "clear"):
        raise RefusedError(f"The decision must be same, different or clear, but it is {decision!r}.")
    one, other = sorted([str(record_id), str(other_record_id)])
    if one == other and decision != "clear":
        raise RefusedError(f"An override needs two records, but both ids are {one}.")
    with open_output(output) as out:
        last = last_completed(out)
        version = out.version("overrides")
        if decision == "clear":
            _clear(out, one, other)
        elif last.configured.columns.id is None:
            raise RefusedError(
                "The last run had no id column, so its records cannot be followed to the next. "
                "Give the input an id column to use overrides."
            )
        else:
            _decide(out, Decision(one, other, decision), reason)
        tidy_if_due(out, "overrides", version)


def _decide(out: Location, decision: Decision, reason: str | None) -> None:
    membership = out.read("membership")
    if unknown := sorted(set(decision.pair) - existing(decision.pair, membership)):
        raise RefusedError(f"{out.address} has no record with the id {' or '.join(unknown)}.")
    decided = read_decisions(out)
    refuse_contradictions(in_force(decided, membership) | {decision})
    row = text_rows(out.spark, [*Decision._fields, "reason"], [[*decision, reason]])
    row = row.withColumn("decided_at", F.current_timestamp())
    if decision in decided:
        restate = "UPDATE SET reason = coalesce(new.reason, old.reason), decided_at = new.decided_at"
        out.merge("overrides", row, f"ON {_SAME_PAIR} WHEN MATCHED THEN {restate}")
    else:
        out.write("overrides", row, "append", {}, {})


def _clear(out: Location, one: str, other: str) -> None:
    pair = text_rows(out.spark, Decision._fields[:2], [[one, other]])
    if out.read("overrides").alias("old").join(pair.alias("new"), F.expr(_SAME_PAIR), "left_semi").isEmpty():
        raise RefusedError(f"There is no override on {one} and {other}.")
    out.merge("overrides", pair, f"ON {_SAME_PAIR} WHEN MATCHED THEN DELETE")
