"""From cleaned records to groups: the block pass, the global pass and settling."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from pyspark.sql import DataFrame
from pyspark.sql import functions as sf

from policyfold.clustering.outcome import settle_table
from policyfold.clustering.overrides import Overrides
from policyfold.clustering.whole_store import group_table
from policyfold.matching.model import Model
from policyfold.stages.batches import DOUBLE, FLAG, LONG, LONGS, TEXT, map_tables, schema, together
from policyfold.stages.block_pass import block_pass
from policyfold.stages.global_pass import meeting_pairs, plausible_links
from policyfold.stages.index import touched_neighbourhoods
from policyfold.stages.neighbourhoods import neighbourhoods
from policyfold.stages.workspace import Workspace, counting

__all__ = ["Resolution", "resolve", "touched_neighbourhoods"]

_INDEXED = {"leader_id": TEXT, "profile": TEXT, "keys": LONGS, "neighbourhood": LONG}
_SETTLED = {
    **{"first_id": TEXT, "is_centroid": FLAG, "score": DOUBLE, "size": LONG, "centroid_id": TEXT},
    **{"cohesion": DOUBLE, "golden": TEXT, "doubt_id": TEXT, "doubt_first_id": TEXT, "doubt_score": DOUBLE},
    **{"doubt_reason": TEXT, "doubt": DOUBLE},
}
_COUNTS = ("comparisons", "oversized_blocks", "largest_oversized_block", "cut_links")


@dataclass(frozen=True)
class Resolution:
    records: DataFrame
    _counts: Callable[[], dict[str, int]]

    @property
    def counts(self) -> dict[str, int]:
        """What was compared and what was cut. Read it only after an action on `records`."""
        return self._counts()


def resolve(
    work: Workspace,
    cleaned: DataFrame,
    model: Model,
    overrides: Overrides,
    on_stage: Callable[[str], None] = lambda stage: None,
) -> Resolution:
    """A row for each record: its own columns, its place in the centroid index, and its group.

    A group's label is `first_id`, its smallest record id. `profile` and `keys` are on the rows of the
    block pass's centroids, and `golden` on those of the final ones.
    """
    if work.rows <= work.one_task_rows:
        on_stage("group")
        return _in_one_task(work, cleaned, model, overrides)
    on_stage("block pass")
    dealt = block_pass(work, cleaned, model, overrides)
    on_stage("global pass")
    pairs, counts = meeting_pairs(work, dealt, model)
    placed, cuts = neighbourhoods(work, plausible_links(work, dealt, pairs, model, overrides))
    on_stage("settle")
    settle = partial(settle_table, model=model, overrides=overrides)
    result = schema(cleaned, **_INDEXED, **_SETTLED)
    return Resolution(
        map_tables(_gathered(work, dealt, placed), settle, result, key="neighbourhood"), lambda: counts | cuts
    )


def _gathered(work: Workspace, dealt: DataFrame, placed: DataFrame) -> DataFrame:
    """Each neighbourhood's records side by side. A group with no links is its own neighbourhood."""
    joined = dealt.join(placed.hint("shuffle_hash"), "leader", "left").withColumns(
        {
            "neighbourhood": sf.coalesce("neighbourhood", "leader"),
            "links": sf.when(sf.col("profile").isNotNull(), sf.col("links")),
        }
    )
    return together(joined, "neighbourhood", work.tasks)


def _in_one_task(work: Workspace, cleaned: DataFrame, model: Model, overrides: Overrides) -> Resolution:
    result = schema(cleaned, **_INDEXED, **_SETTLED, **dict.fromkeys(_COUNTS, LONG))
    step = partial(group_table, model=model, overrides=overrides)
    grouped = map_tables(cleaned.repartition(1), step, result, rows=2**31 - 1)
    observed, counts = counting(grouped, **{name: sf.sum(name) for name in _COUNTS})
    return Resolution(observed.drop(*_COUNTS), counts)
