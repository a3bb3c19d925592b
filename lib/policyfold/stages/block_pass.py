"""The block pass: shuffles records by block, and runs leader clustering in a pandas UDF."""

import pyarrow as pa
from pyspark.sql import DataFrame

from policyfold.clustering.constraints import Overrides
from policyfold.clustering.leader import block_of, cluster_blocks, profiles_and_keys
from policyfold.scoring.model import Model
from policyfold.spark.batches import RecordBatches
from policyfold.spark.shuffle import Shard, shuffle_blocks
from policyfold.spark.workspace import Workspace

# The output, ready for the shuffles of later stages: `records` and `profiles` by leader, `keys` by key.
LEADER_GROUPS = shuffle_blocks("records", "profiles", "keys")


def block_pass(work: Workspace, cleaned: RecordBatches, model: Model, overrides: Overrides) -> DataFrame:
    """Group the cleaned records within their blocks, and checkpoint the result as LEADER_GROUPS."""
    shuffle = work.shuffle

    def by_block(records: pa.Table) -> pa.Table:
        return shuffle.write(records=(records, block_of(records, model)))

    def cluster(shard: Shard) -> pa.Table:
        records = cluster_blocks(shard["records"], model, overrides)
        profiles, keys = profiles_and_keys(records)
        return shuffle.write(
            records=(records, records["leader_hash"]),
            profiles=(profiles, profiles["leader_hash"]),
            keys=(keys, keys["key"]),
        )

    blocks = cleaned.map(by_block, shuffle_blocks("records"))
    return work.checkpoint(shuffle.read_in_pandas(cluster, LEADER_GROUPS, blocks), "leader_groups")
