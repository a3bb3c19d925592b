"""What the stages of one run share."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime

from policyfold.config.masking import mask_ssns
from policyfold.fields.layout import Layout
from policyfold.spark.session import parallelism
from policyfold.spark.workspace import Workspace
from policyfold.tables.location import Location
from policyfold.tables.runs import Configuration, Run
from policyfold.tables.scratch import Scratch

OnStage = Callable[[str], None]


class Clock:
    """Announces each stage as it starts, and times it. The stages' names are published in `runs.timings`."""

    def __init__(self, on_stage: OnStage | None = None) -> None:
        self.started_at = datetime.now(UTC)
        self.timings: dict[str, float] = {}
        self._on_stage = on_stage
        self._current: tuple[str, float] | None = None

    def start(self, stage: str) -> None:
        """End the current stage and start the named one."""
        now = time.monotonic()
        if self._current:
            ended, since = self._current
            self.timings[ended] = round(self.timings.get(ended, 0) + now - since, 3)
        self._current = stage, now
        if self._on_stage:
            self._on_stage(stage)


@dataclass(frozen=True)
class Job:
    """One run in progress."""

    scratch: Scratch
    configuration: Configuration
    clock: Clock
    last_run: Run | None = None
    notes: list[str] = field(default_factory=list)
    _workspaces: dict[int, Workspace] = field(default_factory=dict)

    @property
    def out(self) -> Location:
        return self.scratch.location

    @property
    def layout(self) -> Layout:
        return Layout(self.configuration.columns)

    @property
    def run_id(self) -> int:
        return self.last_run.run_id + 1 if self.last_run else 1

    @property
    def high_water_mark(self) -> int:
        """The largest group id that any earlier run gave out."""
        return self.last_run.high_water_mark if self.last_run else 0

    @property
    def follows_last_run(self) -> bool:
        """Whether there is a last run, and both it and this one have record ids to compare by."""
        return bool(self.last_run and self.last_run.configured.columns.id and self.configuration.columns.id)

    def workspace(self, rows: int) -> Workspace:
        """Return the workspace for that many rows. It is cached, since planning a shuffle takes a job."""
        spark = self.out.spark
        new = Workspace(spark, self.scratch.checkpoint, parallelism(spark), rows)
        return self._workspaces.setdefault(rows, new)

    def note(self, text: str) -> None:
        """Add a sentence to the run's summary."""
        self.notes.append(mask_ssns(text))
