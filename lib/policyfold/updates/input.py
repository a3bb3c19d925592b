"""The first stage: the input, its changes and the steward's decisions, past every guard."""

from dataclasses import dataclass

from policyfold.clustering.decisions import Decision, refuse_contradictions
from policyfold.config.errors import RefusedError
from policyfold.scoring.model import Model
from policyfold.sources.reader import Source
from policyfold.spark.threads import thread_pool
from policyfold.stages.job import Job
from policyfold.tables.overrides import in_force, read_decisions
from policyfold.tables.run import Run
from policyfold.tables.state import read_model
from policyfold.updates.changes import Changes, compare_snapshot, compare_upserts, take_all
from policyfold.updates.guards import refuse_blanked, refuse_shrink

_EXAMPLES = 5


@dataclass(frozen=True)
class RunInput:
    """`model` is the stored one, and None on a fresh start. `applied` are the last run's `decisions`."""

    changes: Changes
    model: Model | None = None
    decisions: frozenset[Decision] = frozenset()
    applied: frozenset[Decision] = frozenset()


def take_in(job: Job, source: Source, *, allow_shrink: bool) -> RunInput:
    base = job.base
    if base and source.columns.id and base.configured.columns.id:
        run_input = _follow(job, base, source)
    else:
        run_input = _start_afresh(job, source)
    if base and not allow_shrink:
        changes = run_input.changes
        if not source.has_deletions:  # Deletions that are spelled out are no accident of a cut-off file.
            refuse_shrink(base, max(changes.deleted, base.counts["records"] - changes.records))
        refuse_blanked(base, job.configuration, changes.records, changes.filled)
    return run_input


def _start_afresh(job: Job, source: Source) -> RunInput:
    if source.has_deletions:
        raise RefusedError(
            f"{job.out.address} holds no run with record ids to apply changes to. "
            "Run on a whole snapshot first, without --changes."
        )
    if source.columns.id is None:
        job.note(
            "The input has no id column, so its records cannot be followed from night to night: "
            "each run starts afresh, with new group ids and no overrides."
        )
    elif job.base:
        job.note("The last run had no id column, so this one starts afresh, with new group ids.")
    changes = take_all(job, source)
    if job.base is None:
        return RunInput(changes)
    decided = read_decisions(job.out) if source.columns.id else set()
    applied = read_decisions(job.out, "state_overrides")
    return RunInput(changes, None, _sound(job, decided, in_force(decided, changes.rows)), frozenset(applied))


def _follow(job: Job, base: Run, source: Source) -> RunInput:
    with thread_pool() as pool:
        model = pool.submit(read_model, job.out)
        decided = pool.submit(read_decisions, job.out)
        applied = pool.submit(read_decisions, job.out, "state_overrides")
        changes = (compare_upserts if source.has_deletions else compare_snapshot)(job, base, source)
    present = changes.applied_to(job.out.read("state_records"), changes.arrivals.select("record_id"))
    decisions = _sound(job, decided.result(), in_force(decided.result(), present))
    return RunInput(changes, model.result(), decisions, frozenset(applied.result()))


def _sound(job: Job, decided: set[Decision], decisions: set[Decision]) -> frozenset[Decision]:
    refuse_contradictions(decisions)
    if idle := sorted(decided - decisions):
        listed = "; ".join(" and ".join(decision.pair) for decision in idle[:_EXAMPLES])
        job.note(
            f"Overrides with no effect, because they name a record that is gone: {len(idle):,} ({listed})."
        )
    return frozenset(decisions)
