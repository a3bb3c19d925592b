"""Finds the connected components of the global pass's edges, with nothing collected to the driver."""

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from policyfold.clustering.components import COMPONENTS, contract, find_components
from policyfold.clustering.edges import EDGES, MUST_LINK_SCORE
from policyfold.spark.arrow import map_tables, partition_by
from policyfold.spark.sql import totals
from policyfold.spark.workspace import Counted, Workspace

_STARS = pa.schema([EDGES.field("left"), EDGES.field("right")])


def connected_components(work: Workspace, edges: Counted) -> Counted:
    """Return COMPONENTS from the result of `global_pass`. To its counts it adds `cut_links`."""
    counts = dict(edges.counts)
    total = counts.pop("edges")
    if total <= work.one_task_edges:
        rooted, kept = edges.rows.withColumn("root", F.lit(0)).coalesce(1), total
    else:
        rooted, kept = _with_roots(work, edges.rows)
        rooted = partition_by(rooted, "root", work.tasks)
    components = map_tables(rooted, find_components, COMPONENTS, key="root", rows=work.one_task_edges)
    components = work.checkpoint(components, "components")
    dropped = totals(components, dropped=F.sum("cut_links"))["dropped"] + total - kept
    return Counted(components, counts | {"cut_links": dropped})


def component_roots(work: Workspace, edges: DataFrame) -> DataFrame:
    """Replace the edges with one from each node (`left`) to the smallest in its component (`right`).

    Each round sends an edge to the tasks of both its ends, and contracts what each task holds. Paths
    shorten geometrically, and a round that changes nothing has left only stars.
    """
    before = None
    while True:
        at_both_ends = edges.select("left", "right", F.explode(F.array("left", "right")).alias("end"))
        by_end = partition_by(at_both_ends, "end", work.tasks)
        stars = map_tables(by_end, contract, _STARS, key="end", rows=work.one_task_edges)
        edges = work.checkpoint(stars.distinct(), "stars")
        after = totals(edges, size=F.count("*"), checksum=F.expr("bit_xor(xxhash64(`left`, `right`))"))
        if after == before:
            return edges
        before = after


def _with_roots(work: Workspace, edges: DataFrame) -> tuple[DataFrame, int]:
    """Add each edge's component as `root`, and count the edges that remain.

    A component that is too large for one task loses its weaker edges, again and again until its parts fit.
    """
    # Scores are made whole numbers, which add up alike in any order.
    strength = F.when(F.col("score") < MUST_LINK_SCORE, F.floor(F.col("score") * 1000))
    while True:
        roots = component_roots(work, edges).withColumnRenamed("right", "root")
        rooted = edges.join(roots, "left", "left").withColumn("root", F.coalesce("root", "left"))
        rooted = work.checkpoint(rooted, "rooted")
        sizes = rooted.groupBy("root").agg(F.count(strength).alias("size"), F.sum(strength).alias("total"))
        giants = work.checkpoint(sizes.where(F.col("size") > work.one_task_edges), "giants")
        if giants.isEmpty():
            return rooted, rooted.count()
        is_weak = F.coalesce(strength <= F.col("total") / F.col("size"), F.lit(False))
        edges = rooted.join(F.broadcast(giants), "root", "left").where(~is_weak).select(*EDGES.names)
