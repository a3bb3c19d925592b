"""The block pass: a pandas UDF that is given many whole blocks at a time."""

import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame

from policyfold.arrays import whole
from policyfold.clustering import leader_groups as algorithm
from policyfold.clustering.constraints import Overrides
from policyfold.scoring.model import Model
from policyfold.spark.batches import Bundles
from policyfold.spark.shuffle import Delivery
from policyfold.spark.workspace import Workspace


def block_pass(work: Workspace, cleaned: Bundles, model: Model, overrides: Overrides) -> DataFrame:
    """Parcels of `records` by their leader, of `profiles` by their node, and of `keys` by themselves."""
    post = work.post

    def by_block(table: pa.Table) -> pa.Table:
        return post.send(records=(table, algorithm.block_of(whole(table["cleaned"]), model)))

    def deal(delivery: Delivery) -> pa.Table:
        dealt = algorithm.block_pass(delivery["records"], model, overrides)
        leaders = dealt.select(["node", "profile", "keys"]).filter(pc.is_valid(dealt["profile"]))
        keys = whole(leaders["keys"])
        held = pa.table({"key": keys.flatten(), "node": leaders["node"].take(pc.list_parent_indices(keys))})
        return post.send(
            records=(dealt, dealt["leader"]),
            profiles=(leaders.select(["node", "profile"]), leaders["node"]),
            keys=(held, held["key"]),
        )

    blocked = cleaned.map(by_block, post.schema("records"))
    return work.cut(
        post.deliver_to_pandas(deal, post.schema("records", "profiles", "keys"), blocked), "dealt"
    )
