"""What the stages of one run share."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime

from policyfold.config.errors import mask_ssns
from policyfold.spark.session import parallelism
from policyfold.spark.workspace import Workspace
from policyfold.tables.location import Location
from policyfold.tables.run import Configuration, Run
from policyfold.tables.scratch import Scratch

OnStage = Callable[[str], None]


class Clock:
    """Announces each stage as it starts, and times it."""

    def __init__(self, on_stage: OnStage | None = None) -> None:
        self.started_at = datetime.now(UTC)
        self.timings: dict[str, float] = {}
        self._on_stage = on_stage
        self._current: tuple[str, float] | None = None

    def start(self, stage: str) -> None:
        now = time.monotonic()
        if self._current:
            ended, since = self._current
            self.timings[ended] = round(self.timings.get(ended, 0) + now - since, 3)
        self._current = stage, now
        if self._on_stage:
            self._on_stage(stage)


@dataclass(frozen=True)
class Job:
    scratch: Scratch
    configuration: Configuration
    clock: Clock
    base: Run | None = None
    notes: list[str] = field(default_factory=list)
    _workspaces: dict[int, Workspace] = field(default_factory=dict)

    @property
    def out(self) -> Location:
        return self.scratch.location

    @property
    def run_id(self) -> int:
        return self.base.run_id + 1 if self.base else 1

    @property
    def high_water_mark(self) -> int:
        return self.base.high_water_mark if self.base else 0

    def work(self, rows: int) -> Workspace:
        """The same workspace for the same rows, so that its post is set up once."""
        spark = self.out.spark
        return self._workspaces.setdefault(
            rows, Workspace(spark, self.scratch.checkpoint, parallelism(spark), rows)
        )

    def note(self, text: str) -> None:
        self.notes.append(mask_ssns(text))
