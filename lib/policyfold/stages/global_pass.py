"""The global pass: keys are shuffled with only their nodes, and profiles fetched for the pairs that meet."""

from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from policyfold.arrays import Strings, as_array, integers
from policyfold.clustering.components import MUST_LINK_SCORE
from policyfold.clustering.constraints import Overrides
from policyfold.clustering.edges import candidate_pairs, score_packed
from policyfold.scoring.model import Model
from policyfold.spark.arrow import DOUBLE, LONG, schema
from policyfold.spark.shuffle import Partition, Shuffle, only
from policyfold.spark.workspace import Workspace

_PAIRS_AT_A_TIME = 100_000


def global_pass(
    work: Workspace, dealt: DataFrame, model: Model, overrides: Overrides
) -> tuple[DataFrame, dict[str, int]]:
    """`left`, `right` and `strength`; and counts of the links, the comparisons and the oversized blocks."""
    shuffle = work.shuffle
    profiles, parcels = only(dealt, "profiles"), shuffle.schema("pairs")
    pairs = shuffle.deliver(partial(_meet, shuffle), parcels, only(dealt, "keys"))
    pairs = shuffle.deliver(partial(_fetch_left, shuffle), parcels, pairs, profiles)
    result = schema(left=LONG, right=LONG, oversized=LONG, strength=DOUBLE, comparisons=LONG)
    links = shuffle.deliver(partial(_link, model), result, pairs, profiles)
    if overrides.same:
        ends = zip(*(side.tolist() for side in overrides.must_link_hashes()), strict=True)
        links = links.union(
            work.spark.createDataFrame([(*end, 0, MUST_LINK_SCORE, 0) for end in ends], result)
        )
    links, counts = work.checkpoint_with_totals(
        links,
        "links",
        links=F.count("strength"),
        comparisons=F.sum("comparisons"),
        oversized_blocks=F.expr("count_if(oversized > 0)"),
        largest_oversized_block=F.max("oversized"),
    )
    return links.where("strength IS NOT NULL").select("left", "right", "strength"), counts


def _meet(shuffle: Shuffle, partition: Partition) -> pa.Table:
    pairs = candidate_pairs(integers(partition["keys"]["key"]), integers(partition["keys"]["node"]))
    return shuffle.send(pairs=(pairs, pairs["left"]))


def _fetch_left(shuffle: Shuffle, partition: Partition) -> pa.Table | None:
    if "pairs" not in partition:
        return None
    pairs = partition["pairs"].group_by(["left", "right", "oversized"], use_threads=False).aggregate([])
    return shuffle.send(
        pairs=(pairs.append_column("profile", _profiles(partition, pairs["left"])), pairs["right"])
    )


def _link(model: Model, partition: Partition) -> pa.Table | None:
    """The links; and with no `strength`, the oversized blocks and a row that counts the comparisons."""
    if "pairs" not in partition:
        return None
    is_report = pc.greater(partition["pairs"]["oversized"], 0)
    pairs = partition["pairs"].filter(pc.invert(is_report)).sort_by("right")
    found = [partition["pairs"].filter(is_report), pa.table({"comparisons": [len(pairs)]})]
    for start in range(0, len(pairs), _PAIRS_AT_A_TIME):
        part = pairs.slice(start, _PAIRS_AT_A_TIME)
        kept, scores = score_packed(as_array(part["profile"]), _profiles(partition, part["right"]), model)
        found.append(part.append_column("strength", pa.array(scores)).filter(pa.array(kept)))
    return pa.concat_tables([*found, pa.table({"strength": np.zeros(0)})], promote_options="default")


def _profiles(partition: Partition, nodes: pa.ChunkedArray) -> Strings:
    """Null for the key that stands in a report of an oversized block."""
    if "profiles" not in partition:
        return pa.nulls(len(nodes), pa.string())
    held = partition["profiles"]
    return as_array(held["profile"].take(pc.index_in(nodes, value_set=as_array(held["node"]))))
