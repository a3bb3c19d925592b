"""The refine stage: shuffles records by connected component, and decides their final groups."""

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame

from policyfold.arrays import with_columns
from policyfold.clustering.components import COMPONENT_COLUMNS, with_components
from policyfold.clustering.constraints import Overrides
from policyfold.clustering.groups import GROUP_COLUMNS, final_groups
from policyfold.clustering.leader import KEY_INDEX_COLUMNS
from policyfold.clustering.one_table import PASS_COUNTS, cluster_table
from policyfold.scoring.model import Model
from policyfold.spark.arrow import map_tables
from policyfold.spark.batches import RecordBatches
from policyfold.spark.shuffle import Shard, only, shuffle_schema
from policyfold.spark.workspace import Counted, Workspace
from policyfold.stages.clean import cleaned_schema


def grouped_schema(model: Model) -> pa.Schema:
    """Return the columns of a record that has been through all of clustering."""
    component = COMPONENT_COLUMNS.field("component")
    return pa.schema([*cleaned_schema(model.layout), *KEY_INDEX_COLUMNS, component, *GROUP_COLUMNS])


def refine(
    work: Workspace, block_pass_output: DataFrame, components: Counted, model: Model, overrides: Overrides
) -> Counted:
    """Return every record with its final group, as `grouped_schema`, and the counts of `components`."""
    shuffle = work.shuffle

    def by_leader(table: pa.Table) -> pa.Table:
        return shuffle.write(components=(table, table["leader_hash"]))

    def by_component(shard: Shard) -> pa.Table:
        records = with_components(shard["records"], shard.get("components"))
        return shuffle.write(records=(records, records["component"]))

    found = map_tables(components.rows, by_leader, shuffle_schema("components"))
    records = only(block_pass_output, "records")
    map_output = shuffle.read(by_component, shuffle_schema("records"), records, found)
    grouped = shuffle.read(
        lambda shard: final_groups(shard["records"], model, overrides), grouped_schema(model), map_output
    )
    return Counted(grouped, components.counts)


def cluster_in_one_task(cleaned: RecordBatches, model: Model, overrides: Overrides) -> Counted:
    """Give the same groups as the block pass, the global pass and `refine`, with no shuffle.

    Nothing has run yet, so the counts come as further columns, PASS_COUNTS, on the first row.
    """

    def step(table: pa.Table) -> pa.Table:
        records, counts = cluster_table(table, model, overrides)
        is_first = np.arange(len(records)) == 0
        return with_columns(records, PASS_COUNTS, **{name: is_first * counts[name] for name in counts})

    result = pa.schema([*grouped_schema(model), *PASS_COUNTS])
    one_task = RecordBatches(cleaned.frame.coalesce(1), cleaned.schema)
    return Counted(one_task.map(step, result, rows=2**31 - 1), {})
