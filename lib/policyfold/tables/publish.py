"""The publish step: commits a run to tables that commit one at a time, with no lock.

A run stages all its changes, claims its id in `runs`, applies them, and marks the claim completed.
Whoever finds a claim finishes it, so a killed run counts as either never started or completed.
"""

import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime

from policyfold.config.errors import RefusedError
from policyfold.tables.location import Location
from policyfold.tables.runs import Run, append_claim, foreign_tables, read_runs, write_completed
from policyfold.tables.schemas import TABLES
from policyfold.tables.scratch import Scratch, sweep_superseded
from policyfold.tables.writes import COMMITS_BETWEEN_COMPACTIONS, apply_plan, vacuum

# Two runs that finish one claim can collide once on each of its commits.
MOST_CONFLICTS = 2 * len(TABLES)
# Over Spark Connect, only the text of an error names its class.
_CONFLICT = re.compile(
    r"Concurrent\w+Exception|(Protocol|Metadata)ChangedException|DELTA_CONCURRENT|"
    r"DELTA_(PROTOCOL|METADATA)_CHANGED|TABLE_OR_VIEW_ALREADY_EXISTS|DELTA_CREATE_TABLE_WITH_NON_EMPTY"
)


class Publisher:
    """Holds one run's scratch, and publishes it on top of `last_run`. Making one finishes any open claim."""

    def __init__(self, out: Location) -> None:
        self.out = out
        self.earlier = _recover(out)
        self.last_run = self.earlier[-1] if self.earlier else None
        self.run_id = self.last_run.run_id + 1 if self.last_run else 1
        self.scratch = Scratch.new(out, self.run_id - 1)
        self.may_hold_claim = False

    def publish(self, run: Run) -> Run:
        """Claim and apply `run`, whose plan is staged in the scratch, and return it completed.

        Raises RefusedError if another run claimed the same id first.
        """
        started = time.monotonic()
        versions = self.last_run.versions if self.last_run else {}
        run = run.model_copy(update={"scratch": self.scratch.name, "versions": versions})
        self.may_hold_claim = True
        try:
            append_claim(self.out, run)
        except Exception as error:
            if not _CONFLICT.search(str(error)):
                raise
        holder = self.holder()
        if holder is None or holder.scratch != self.scratch.name:
            self.may_hold_claim = False
            raise self.overtaken()
        return _finish_claim(self.scratch, self.earlier, run, started)

    def holder(self) -> Run | None:
        """Return the run that has claimed this one's id, if any has."""
        return next((run for run in read_runs(self.out) if run.run_id == self.run_id), None)

    def overtaken(self) -> RefusedError:
        return RefusedError(
            f"Another run on {self.out.address} published run {self.run_id} first, so this one changed "
            "nothing. Run it again if its input is the newer."
        )


@contextmanager
def start_run(out: Location) -> Iterator[Publisher]:
    """Yield a Publisher, and then remove its scratch, unless the next run needs it to finish a claim."""
    publisher = Publisher(out)
    try:
        yield publisher
    except Exception:
        # The winner changes the tables that we read and sweeps our scratch: any error may follow.
        if not publisher.may_hold_claim and _is_overtaken(publisher):
            raise publisher.overtaken() from None
        raise
    finally:
        if not publisher.may_hold_claim:
            publisher.scratch.drop()


def _is_overtaken(publisher: Publisher) -> bool:
    with suppress(Exception):  # The first error is the one to report.
        return publisher.holder() is not None
    return False


def _recover(out: Location) -> list[Run]:
    """Return all earlier runs, after finishing the last if it was left claimed."""
    runs = read_runs(out)
    if not runs and (occupants := out.occupants(TABLES)):
        runs = read_runs(out)  # They may be those of a run that began a moment ago.
        if not runs:
            raise foreign_tables(out, occupants)
    if runs and runs[-1].status == "claimed":
        runs[-1] = _finish_claim(Scratch(out, runs[-1].scratch), runs[:-1], runs[-1], time.monotonic())
    elif runs:
        sweep_superseded(out, runs[-1].run_id)
    return runs


def _finish_claim(scratch: Scratch, earlier: list[Run], run: Run, started: float) -> Run:
    out, conflicts = scratch.location, 0
    while run.status == "claimed":
        try:
            run = _complete(scratch, earlier, run, started)
        except Exception as error:
            # Another run may be finishing the same claim, or have finished it and swept the plan.
            run = next(stored for stored in read_runs(out) if stored.run_id == run.run_id)
            conflicts += 1
            if run.status == "claimed" and (conflicts > MOST_CONFLICTS or not _CONFLICT.search(str(error))):
                raise
    # With the staged files gone, a stalled run cannot replay this plan.
    sweep_superseded(out, run.run_id)
    if run.run_id % COMMITS_BETWEEN_COMPACTIONS == 0:
        vacuum(out, "runs")
    return run


def _complete(scratch: Scratch, earlier: list[Run], run: Run, started: float) -> Run:
    versions = apply_plan(scratch, run)
    timings = run.timings | {"publish": round(time.monotonic() - started, 3)}
    done = {"status": "completed", "finished_at": datetime.now(UTC), "plan": []}
    run = run.model_copy(update=done | {"versions": versions, "timings": timings})
    write_completed(scratch.location, [*earlier, run])
    return run
