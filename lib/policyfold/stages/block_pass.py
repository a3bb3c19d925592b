"""The block pass: a pandas UDF that is given many whole blocks at a time."""

import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame

from policyfold.arrays import as_array
from policyfold.clustering import leader_groups as algorithm
from policyfold.clustering.constraints import Overrides
from policyfold.scoring.model import Model
from policyfold.spark.batches import RecordBatches
from policyfold.spark.shuffle import Partition
from policyfold.spark.workspace import Workspace


def block_pass(work: Workspace, cleaned: RecordBatches, model: Model, overrides: Overrides) -> DataFrame:
    """Parcels of `records` by their leader, of `profiles` by their node, and of `keys` by themselves."""
    shuffle = work.shuffle

    def by_block(table: pa.Table) -> pa.Table:
        return shuffle.send(records=(table, algorithm.block_of(as_array(table["cleaned"]), model)))

    def deal(partition: Partition) -> pa.Table:
        dealt = algorithm.block_pass(partition["records"], model, overrides)
        leaders = dealt.select(["node", "profile", "keys"]).filter(pc.is_valid(dealt["profile"]))
        keys = as_array(leaders["keys"])
        held = pa.table({"key": keys.flatten(), "node": leaders["node"].take(pc.list_parent_indices(keys))})
        return shuffle.send(
            records=(dealt, dealt["leader"]),
            profiles=(leaders.select(["node", "profile"]), leaders["node"]),
            keys=(held, held["key"]),
        )

    blocked = cleaned.map(by_block, shuffle.schema("records"))
    return work.checkpoint(
        shuffle.deliver_to_pandas(deal, shuffle.schema("records", "profiles", "keys"), blocked), "dealt"
    )
