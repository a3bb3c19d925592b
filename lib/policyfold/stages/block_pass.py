"""The block pass: a pandas UDF that is given many whole blocks at a time."""

from functools import partial

import pyarrow as pa
from pyspark.sql import DataFrame

from policyfold.clustering import block_pass as algorithm
from policyfold.clustering.overrides import Overrides
from policyfold.matching.arrays import whole
from policyfold.matching.model import Model
from policyfold.stages.batches import BYTES, FLAG, LONG, TEXT, map_tables, map_with_pandas, schema, together
from policyfold.stages.workspace import Workspace

DEALT = {"node": LONG, "leader": LONG, "leader_id": TEXT, "loose": FLAG, "profile": TEXT, "keys": BYTES}


def block_pass(work: Workspace, cleaned: DataFrame, model: Model, overrides: Overrides) -> DataFrame:
    def with_block(table: pa.Table) -> pa.Table:
        return table.append_column("block", pa.array(algorithm.block_of(whole(table["cleaned"]), model)))

    blocked = together(map_tables(cleaned, with_block, schema(cleaned, block=LONG)), "block", work.tasks)
    deal = partial(algorithm.block_pass, model=model, overrides=overrides)
    return work.cut(map_with_pandas(blocked, deal, schema(cleaned, **DEALT), key="block"), "dealt")
