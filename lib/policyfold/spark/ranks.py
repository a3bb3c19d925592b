"""Numbers rows in order of a key, without bringing them all to one task."""

from collections.abc import Sequence
from itertools import accumulate

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from policyfold.spark.workspace import Workspace

ROWS_PER_RANGE = 500_000
MOST_RANGES = 512
SAMPLES_PER_RANGE = 200


def with_rank(work: Workspace, rows: DataFrame, key: str, per_range: int = ROWS_PER_RANGE) -> DataFrame:
    """Add `rank`, from 1, in order of the unique string column `key`. There are at most `work.rows` rows.

    Each range of keys is numbered by itself, after the count of those before it. Where the ranges are cut
    changes only how the work is shared.
    """
    ranges = min(-(-work.rows // per_range), MOST_RANGES)
    bounds = _bounds(rows, key, ranges, work.rows) if ranges > 1 else []
    # No key sorts before "", but Spark must not see a constant: it would warn of a window with no partition.
    ranged = rows.withColumn("range", _range_of(F.col(key), ["", *bounds], 0))
    sizes = {row[0]: row[1] for row in ranged.groupBy("range").count().collect()} if bounds else {}
    starts = accumulate((sizes.get(index, 0) for index in range(len(bounds) + 1)), initial=0)
    start = F.array(*(F.lit(count).cast("bigint") for count in starts))[F.col("range")]
    within = F.row_number().over(Window.partitionBy("range").orderBy(key))
    # More tasks than ranges, since two ranges may hash alike.
    return ranged.repartition(3 * len(bounds) + 1, "range").withColumn("rank", start + within).drop("range")


def _bounds(rows: DataFrame, key: str, ranges: int, at_most: int) -> list[str]:
    share = min(1.0, ranges * SAMPLES_PER_RANGE / at_most)
    sample = sorted(row[0] for row in rows.select(key).sample(share, seed=0).collect())
    return sorted({sample[len(sample) * index // ranges] for index in range(1, ranges)}) if sample else []


def _range_of(key: Column, bounds: Sequence[str], first: int) -> Column:
    """Return `first` plus the number of bounds that are not above the key, by bisection."""
    if not bounds:
        return F.lit(first)
    middle = len(bounds) // 2
    below = _range_of(key, bounds[:middle], first)
    above = _range_of(key, bounds[middle + 1 :], first + middle + 1)
    return F.when(key < F.lit(bounds[middle]), below).otherwise(above)
