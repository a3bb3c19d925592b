"""Refusing an input that looks like a broken extract."""

from collections import Counter
from collections.abc import Mapping

from policyfold.config.errors import RefusedError
from policyfold.tables.run import Configuration, Run

MOST_LOST = 0.25
MOST_BLANKED = 0.5
# A sparse field, such as a suffix, may lose its few values by chance.
FEWEST_BLANKED = 5
_ADVICE = "Nothing was changed. If the input is right, run again with --allow-shrink."


def refuse_shrink(base: Run, lost: int) -> None:
    had = base.counts["records"]
    if lost > MOST_LOST * had:
        raise RefusedError(
            f"The input lacks {lost:,} of the {had:,} records of run {base.run_id} ({lost / had:.0%}), "
            f"as a cut-off extract would. {_ADVICE}"
        )


def refuse_blanked(base: Run, now: Configuration, records: int, filled: Mapping[str, int]) -> None:
    had = base.counts["records"]
    for column, count in base.filled.items():
        if not count or (column not in filled and not _has_vanished(column, base.configured, now)):
            continue
        expected, found = count / had * records, filled.get(column, 0)
        if expected - found > MOST_BLANKED * expected and expected - found >= FEWEST_BLANKED:
            raise RefusedError(
                f"The column `{column}` has gone blank: {found / records:.0%} of the records have a value, "
                f"against {count / had:.0%} in run {base.run_id}. {_ADVICE}"
            )


def _has_vanished(column: str, before: Configuration, now: Configuration) -> bool:
    """As opposed to having been renamed, or left out of the configuration on purpose."""
    if column not in before.columns.fields or before.settings.fields != now.settings.fields:
        return False
    had, has = (Counter(field.kind for field in side.columns.fields.values()) for side in (before, now))
    return before.columns.fields[column].kind in had - has
