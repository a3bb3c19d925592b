"""Connected components of the links, with nothing collected to the driver."""

from itertools import count

from pyspark.sql import DataFrame
from pyspark.sql import functions as sf

from policyfold.clustering import components as algorithm
from policyfold.spark.arrow import LONG, LONGS, map_tables, schema, together
from policyfold.spark.workspace import Workspace


def neighbourhoods(work: Workspace, links: DataFrame, size: int) -> tuple[DataFrame, dict[str, int]]:
    """From `size` links, for each linked `leader`: its `neighbourhood` and its `links`."""
    if size <= work.one_task_links:
        rooted, kept = links.withColumn("root", sf.lit(0)).coalesce(1), size
    else:
        rooted, kept = _in_components_that_fit(work, links)
        rooted = together(rooted, "root", work.tasks)
    result = schema(leader=LONG, neighbourhood=LONG, links=LONGS, cut=LONG)
    placed = map_tables(rooted, algorithm.neighbourhoods, result, key="root", rows=work.one_task_links)
    placed, counts = work.cut_counting(placed, "neighbourhoods", cut_links=sf.sum("cut"))
    return placed.drop("cut"), {"cut_links": counts["cut_links"] + size - kept}


def _in_components_that_fit(work: Workspace, links: DataFrame) -> tuple[DataFrame, int]:
    """The links that stay, each with its `root`, and their number.

    A component too large for one task loses its weaker links, and again until its parts fit.
    """
    # Whole numbers add up alike in any order.
    level = sf.when(sf.col("strength") < algorithm.NEVER_CUT, sf.floor(sf.col("strength") * 1000))
    while True:
        roots = component_roots(work, links).withColumnRenamed("right", "root")
        rooted = links.join(roots, "left", "left").withColumn("root", sf.coalesce("root", "left"))
        rooted = work.cut(rooted, "rooted")
        sizes = rooted.groupBy("root").agg(sf.count(level).alias("size"), sf.sum(level).alias("total"))
        giants = work.cut(sizes.where(sf.col("size") > work.one_task_links), "giants")
        if giants.isEmpty():
            return rooted, rooted.count()
        is_weak = sf.coalesce(level <= sf.col("total") / sf.col("size"), sf.lit(False))
        links = rooted.join(sf.broadcast(giants), "root", "left").where(~is_weak).select(*links.columns)


def component_roots(work: Workspace, links: DataFrame) -> DataFrame:
    """Every node (`left`) but a component's smallest, linked to that one (`right`).

    Each round sends a link to the tasks of both its ends and contracts what each task holds. Chains shorten
    geometrically, and a round that changes nothing has left only stars.
    """
    before = None
    for number in count():
        at_ends = together(
            links.select("left", "right", sf.explode(sf.array("left", "right")).alias("end")),
            "end",
            work.tasks,
        )
        stars = map_tables(
            at_ends, algorithm.contract, schema(left=LONG, right=LONG), key="end", rows=work.one_task_links
        )
        digest = sf.expr("bit_xor(xxhash64(`left`, `right`))")
        links, after = work.cut_counting(
            stars.distinct(), f"stars_{number}", size=sf.count("*"), digest=digest
        )
        if after == before:
            break
        before = after
    return links
