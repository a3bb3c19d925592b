"""The global pass: keys are shuffled with only their nodes, and profiles fetched for the pairs that meet."""

from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame
from pyspark.sql import functions as sf

from policyfold.arrays import Strings, integers, whole
from policyfold.clustering.components import NEVER_CUT
from policyfold.clustering.constraints import Overrides
from policyfold.clustering.edges import link_packed, meet
from policyfold.scoring.model import Model
from policyfold.spark.arrow import DOUBLE, LONG, schema
from policyfold.spark.shuffle import Delivery, Post, only
from policyfold.spark.workspace import Workspace

_PAIRS_AT_A_TIME = 100_000


def plausible_links(
    work: Workspace, dealt: DataFrame, model: Model, overrides: Overrides
) -> tuple[DataFrame, dict[str, int]]:
    """`left`, `right` and `strength`; and counts of the links, the comparisons and the oversized blocks."""
    post = work.post
    profiles, parcels = only(dealt, "profiles"), post.schema("pairs")
    pairs = post.deliver(partial(_meet, post), parcels, only(dealt, "keys"))
    pairs = post.deliver(partial(_fetch_left, post), parcels, pairs, profiles)
    result = schema(left=LONG, right=LONG, oversized=LONG, strength=DOUBLE, comparisons=LONG)
    links = post.deliver(partial(_link, model), result, pairs, profiles)
    if overrides.same:
        ends = zip(*(side.tolist() for side in overrides.same_nodes()), strict=True)
        links = links.union(work.spark.createDataFrame([(*end, 0, NEVER_CUT, 0) for end in ends], result))
    links, counts = work.cut_counting(
        links,
        "links",
        links=sf.count("strength"),
        comparisons=sf.sum("comparisons"),
        oversized_blocks=sf.expr("count_if(oversized > 0)"),
        largest_oversized_block=sf.max("oversized"),
    )
    return links.where("strength IS NOT NULL").select("left", "right", "strength"), counts


def _meet(post: Post, delivery: Delivery) -> pa.Table:
    pairs = meet(integers(delivery["keys"]["key"]), integers(delivery["keys"]["node"]))
    return post.send(pairs=(pairs, pairs["left"]))


def _fetch_left(post: Post, delivery: Delivery) -> pa.Table | None:
    if "pairs" not in delivery:
        return None
    pairs = delivery["pairs"].group_by(["left", "right", "oversized"], use_threads=False).aggregate([])
    return post.send(
        pairs=(pairs.append_column("profile", _profiles(delivery, pairs["left"])), pairs["right"])
    )


def _link(model: Model, delivery: Delivery) -> pa.Table | None:
    """The links; and with no `strength`, the oversized blocks and a row that counts the comparisons."""
    if "pairs" not in delivery:
        return None
    is_report = pc.greater(delivery["pairs"]["oversized"], 0)
    pairs = delivery["pairs"].filter(pc.invert(is_report)).sort_by("right")
    found = [delivery["pairs"].filter(is_report), pa.table({"comparisons": [len(pairs)]})]
    for start in range(0, len(pairs), _PAIRS_AT_A_TIME):
        part = pairs.slice(start, _PAIRS_AT_A_TIME)
        kept, scores = link_packed(whole(part["profile"]), _profiles(delivery, part["right"]), model)
        found.append(part.append_column("strength", pa.array(scores)).filter(pa.array(kept)))
    return pa.concat_tables([*found, pa.table({"strength": np.zeros(0)})], promote_options="default")


def _profiles(delivery: Delivery, nodes: pa.ChunkedArray) -> Strings:
    """Null for the key that stands in a report of an oversized block."""
    if "profiles" not in delivery:
        return pa.nulls(len(nodes), pa.string())
    held = delivery["profiles"]
    return whole(held["profile"].take(pc.index_in(nodes, value_set=whole(held["node"]))))
