"""The guards, which refuse an input that looks like a broken extract."""

from collections import Counter
from collections.abc import Mapping

from policyfold.config.errors import RefusedError
from policyfold.stages.job import Job
from policyfold.tables.runs import Configuration, Run
from policyfold.updates.changes import Changes

MOST_LOST = 0.25
MOST_BLANKED = 0.5
# A sparse field, such as a suffix, may lose its few values by chance.
FEWEST_BLANKED = 5
_ADVICE = "Nothing was changed. If the input is right, run again with --allow-shrink."


def check_guards(job: Job, changes: Changes, *, allow_shrink: bool, is_change_feed: bool) -> None:
    """Raise RefusedError if the input has lost many records or values since the last run."""
    if job.last_run is None or allow_shrink:
        return
    if not is_change_feed:  # Deletions that are spelled out are no accident of a cut-off file.
        refuse_shrink(job.last_run, max(changes.deleted, job.last_run.counts["records"] - changes.records))
    refuse_blanked(job.last_run, job.configuration, changes.records, changes.filled)


def refuse_shrink(last_run: Run, lost: int) -> None:
    """Raise RefusedError if `lost` is too large a share of the last run's records."""
    had = last_run.counts["records"]
    if lost > MOST_LOST * had:
        raise RefusedError(
            f"The input lacks {lost:,} of the {had:,} records of run {last_run.run_id} ({lost / had:.0%}), "
            f"as a cut-off extract would. {_ADVICE}"
        )


def refuse_blanked(last_run: Run, now: Configuration, records: int, filled: Mapping[str, int]) -> None:
    """Raise RefusedError if a column's share of `filled` values has fallen too far."""
    had = last_run.counts["records"]
    for column, count in last_run.filled.items():
        if not count or (column not in filled and not _has_vanished(column, last_run.configured, now)):
            continue
        expected, found = count / had * records, filled.get(column, 0)
        if expected - found > MOST_BLANKED * expected and expected - found >= FEWEST_BLANKED:
            raise RefusedError(
                f"The column `{column}` has gone blank: {found / records:.0%} of the records have a value, "
                f"against {count / had:.0%} in run {last_run.run_id}. {_ADVICE}"
            )


def _has_vanished(column: str, before: Configuration, now: Configuration) -> bool:
    """Say whether a column is really gone, and was not renamed or left out of the configuration."""
    if column not in before.columns.fields or before.settings.fields != now.settings.fields:
        return False
    had, has = (Counter(field.kind for field in side.columns.fields.values()) for side in (before, now))
    return before.columns.fields[column].kind in had - has
