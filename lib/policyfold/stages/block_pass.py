"""The block pass: shuffles records by block, and runs leader clustering in a pandas UDF."""

import pyarrow as pa
from pyspark.sql import DataFrame

from policyfold.clustering.constraints import Overrides
from policyfold.clustering.leader import block_of, cluster_blocks, profiles_and_keys
from policyfold.scoring.model import Model
from policyfold.spark.batches import RecordBatches
from policyfold.spark.shuffle import Shard, shuffle_schema
from policyfold.spark.workspace import Workspace

# The output is not rows of records. It is three Arrow tables, already split for the shuffles that follow:
#   records:  the cleaned records with KEY_INDEX_COLUMNS and LEADER_COLUMNS, shuffled by `leader_hash`;
#   profiles: `leader_hash` and `profile`, shuffled by `leader_hash`;
#   keys:     `key` and `leader_hash`, shuffled by `key`.
BLOCK_PASS_OUTPUT = shuffle_schema("records", "profiles", "keys")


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

    map_output = cleaned.map(by_block, shuffle_schema("records"))
    return work.checkpoint(shuffle.read_in_pandas(cluster, BLOCK_PASS_OUTPUT, map_output), "block_pass")
