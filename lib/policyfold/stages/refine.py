"""From cleaned records to groups: the block pass, the global pass and settling."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from policyfold.clustering.components import with_components
from policyfold.clustering.constraints import Overrides
from policyfold.clustering.groups import refine_table
from policyfold.clustering.one_table import cluster_table
from policyfold.scoring.model import Model
from policyfold.spark.arrow import DOUBLE, FLAG, LONG, LONGS, TEXT, map_tables, schema
from policyfold.spark.batches import RecordBatches
from policyfold.spark.shuffle import Partition, Shuffle, only
from policyfold.spark.workspace import Workspace, totals
from policyfold.stages.block_pass import block_pass
from policyfold.stages.connected_components import neighbourhoods
from policyfold.stages.global_pass import global_pass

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
    cleaned: RecordBatches,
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
    links, counts = global_pass(work, dealt, model, overrides)
    placed, cuts = neighbourhoods(work, links, counts.pop("links"))
    on_stage("settle")
    settled = work.shuffle.deliver(
        lambda partition: refine_table(partition["records"], model, overrides),
        schema(cleaned.schema, **_INDEXED, **_SETTLED),
        _by_neighbourhood(work.shuffle, dealt, placed),
    )
    return Resolution(settled, lambda _: counts | cuts)


def _by_neighbourhood(shuffle: Shuffle, dealt: DataFrame, placed: DataFrame) -> DataFrame:
    def forward(partition: Partition) -> pa.Table:
        records = with_components(partition["records"], partition.get("placed"))
        return shuffle.send(records=(records, records["neighbourhood"]))

    places = map_tables(
        placed, lambda table: shuffle.send(placed=(table, table["leader"])), shuffle.schema("placed")
    )
    return shuffle.deliver(forward, shuffle.schema("records"), only(dealt, "records"), places)


def _in_one_task(work: Workspace, cleaned: RecordBatches, model: Model, overrides: Overrides) -> Resolution:
    result = schema(cleaned.schema, **_INDEXED, **_SETTLED, **dict.fromkeys(_COUNTS, LONG))
    step = partial(cluster_table, model=model, overrides=overrides)
    grouped = cleaned.in_one_task().map(step, result, rows=2**31 - 1)
    return Resolution(grouped, partial(totals, **{name: F.sum(name) for name in _COUNTS}))
