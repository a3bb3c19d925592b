"""From cleaned records to groups: the block pass, the global pass and settling."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as sf

from policyfold.clustering.components import in_neighbourhoods
from policyfold.clustering.constraints import Overrides
from policyfold.clustering.groups import settle_table
from policyfold.clustering.one_table import group_table
from policyfold.scoring.model import Model
from policyfold.spark.arrow import DOUBLE, FLAG, LONG, LONGS, TEXT, map_tables, schema
from policyfold.spark.batches import Bundles
from policyfold.spark.shuffle import Delivery, Post, only
from policyfold.spark.workspace import Workspace, totals
from policyfold.stages.block_pass import block_pass
from policyfold.stages.connected_components import neighbourhoods
from policyfold.stages.global_pass import plausible_links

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
    # What was compared and what was cut, given `records` once they have been written.
    counts: Callable[[DataFrame], dict[str, int]]


def resolve(
    work: Workspace,
    cleaned: Bundles,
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
    links, counts = plausible_links(work, dealt, model, overrides)
    placed, cuts = neighbourhoods(work, links, counts.pop("links"))
    on_stage("settle")
    settled = work.post.deliver(
        lambda delivery: settle_table(delivery["records"], model, overrides),
        schema(cleaned.schema, **_INDEXED, **_SETTLED),
        _by_neighbourhood(work.post, dealt, placed),
    )
    return Resolution(settled, lambda _: counts | cuts)


def _by_neighbourhood(post: Post, dealt: DataFrame, placed: DataFrame) -> DataFrame:
    def forward(delivery: Delivery) -> pa.Table:
        records = in_neighbourhoods(delivery["records"], delivery.get("placed"))
        return post.send(records=(records, records["neighbourhood"]))

    places = map_tables(
        placed, lambda table: post.send(placed=(table, table["leader"])), post.schema("placed")
    )
    return post.deliver(forward, post.schema("records"), only(dealt, "records"), places)


def _in_one_task(work: Workspace, cleaned: Bundles, model: Model, overrides: Overrides) -> Resolution:
    result = schema(cleaned.schema, **_INDEXED, **_SETTLED, **dict.fromkeys(_COUNTS, LONG))
    step = partial(group_table, model=model, overrides=overrides)
    grouped = cleaned.in_one_task().map(step, result, rows=2**31 - 1)
    return Resolution(grouped, partial(totals, **{name: sf.sum(name) for name in _COUNTS}))
