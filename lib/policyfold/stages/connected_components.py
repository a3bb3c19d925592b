"""Connected components of the links, with nothing collected to the driver."""

from itertools import count

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from policyfold.clustering import components as algorithm
from policyfold.spark.arrow import LONG, LONGS, map_tables, partition_by, schema
from policyfold.spark.workspace import Workspace


def neighbourhoods(work: Workspace, links: DataFrame, size: int) -> tuple[DataFrame, dict[str, int]]:
    """From `size` links, for each linked `leader`: its `neighbourhood` and its `links`."""
    if size <= work.one_task_edges:
        rooted, kept = links.withColumn("root", F.lit(0)).coalesce(1), size
    else:
        rooted, kept = _in_components_that_fit(work, links)
        rooted = partition_by(rooted, "root", work.tasks)
    result = schema(leader=LONG, neighbourhood=LONG, links=LONGS, cut=LONG)
    placed = map_tables(rooted, algorithm.neighbourhoods, result, key="root", rows=work.one_task_edges)
    placed, counts = work.checkpoint_with_totals(placed, "neighbourhoods", cut_links=F.sum("cut"))
    return placed.drop("cut"), {"cut_links": counts["cut_links"] + size - kept}


def _in_components_that_fit(work: Workspace, links: DataFrame) -> tuple[DataFrame, int]:
    """The links that stay, each with its `root`, and their number.

    A component too large for one task loses its weaker links, and again until its parts fit.
    """
    # Whole numbers add up alike in any order.
    level = F.when(F.col("strength") < algorithm.MUST_LINK_SCORE, F.floor(F.col("strength") * 1000))
    while True:
        roots = component_roots(work, links).withColumnRenamed("right", "root")
        rooted = links.join(roots, "left", "left").withColumn("root", F.coalesce("root", "left"))
        rooted = work.checkpoint(rooted, "rooted")
        sizes = rooted.groupBy("root").agg(F.count(level).alias("size"), F.sum(level).alias("total"))
        giants = work.checkpoint(sizes.where(F.col("size") > work.one_task_edges), "giants")
        if giants.isEmpty():
            return rooted, rooted.count()
        is_weak = F.coalesce(level <= F.col("total") / F.col("size"), F.lit(False))
        links = rooted.join(F.broadcast(giants), "root", "left").where(~is_weak).select(*links.columns)


def component_roots(work: Workspace, links: DataFrame) -> DataFrame:
    """Every node (`left`) but a component's smallest, linked to that one (`right`).

    Each round sends a link to the tasks of both its ends and contracts what each task holds. Chains shorten
    geometrically, and a round that changes nothing has left only stars.
    """
    before = None
    for number in count():
        at_ends = partition_by(
            links.select("left", "right", F.explode(F.array("left", "right")).alias("end")),
            "end",
            work.tasks,
        )
        stars = map_tables(
            at_ends, algorithm.contract, schema(left=LONG, right=LONG), key="end", rows=work.one_task_edges
        )
        digest = F.expr("bit_xor(xxhash64(`left`, `right`))")
        links, after = work.checkpoint_with_totals(
            stars.distinct(), f"stars_{number}", size=F.count("*"), digest=digest
        )
        if after == before:
            break
        before = after
    return links
