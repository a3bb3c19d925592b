"""Counts in Spark how labelled records agree with their groups. Pairs are counted, never listed."""

from dataclasses import dataclass

from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

# A client has a piece for each of its groups and leaders. Pieces are compared pair by pair, which a label
# such as "unknown" would make endless.
MAX_PIECES = 300


@dataclass(frozen=True)
class PairCounts:
    """The pairs that share a group (`found`), and those of them that are one client (`right`)."""

    right: int
    found: int


@dataclass(frozen=True)
class PairwiseAccuracy:
    precision: float
    recall: float
    f1: float
    false_pairs: int
    missed_pairs: int

    @classmethod
    def of(cls, right: int, found: int, true: int) -> "PairwiseAccuracy":
        """Compute it from the counts of `true` pairs, `found` pairs, and pairs that are both."""
        f1 = 2 * right / (found + true) if found + true else 1.0
        precision, recall = right / found if found else 1.0, right / true if true else 1.0
        return cls(precision, recall, f1, found - right, true - right)


@dataclass(frozen=True)
class Agreement:
    pairs: PairCounts
    true_pairs: int
    bcubed_precision: float
    bcubed_recall: float
    raised: dict[float, PairCounts]


def agreement(labelled: DataFrame, threshold: float, higher: list[float]) -> Agreement:
    """Count the pairs at the run's threshold, and at each `higher` one with weak members split off."""
    # A member that scores below the run's threshold is there by an override, which no threshold undoes.
    leaves = [(F.col("score") >= threshold) & (F.col("score") < level) for level in [threshold, *higher]]
    cells = labelled.groupBy("group_id", "client").agg(
        *(F.count(F.when(~leaving, 1)).alias(f"n{at}") for at, leaving in enumerate(leaves))
    )
    levels = range(len(leaves))
    sized = cells.selectExpr(
        "*",
        "sum(n0) OVER (PARTITION BY client) AS clients",
        *(f"sum(n{at}) OVER (PARTITION BY group_id) AS g{at}" for at in levels),
    )
    true, precision, recall, *sums = sized.selectExpr(
        "sum(n0 * (clients - 1)) div 2",
        "sum(n0 * n0 / g0) / sum(n0)",
        "sum(n0 * n0 / clients) / sum(n0)",
        *(f"sum(n{at} * ({size}{at} - 1)) div 2" for at in levels for size in "ng"),
    ).collect()[0]
    own, *raised = map(PairCounts, sums[::2], sums[1::2])
    return Agreement(own, true, precision, recall, dict(zip(higher, raised, strict=True)))


def gained_pairs(
    labelled: DataFrame, review: DataFrame, threshold: float, lower: list[float]
) -> dict[float, PairCounts]:
    """Count the pairs that each `lower` threshold would add, by joining the near misses that reach it."""
    if not lower:
        return {}
    near = review.where((F.col("group_id") != F.col("other_group_id")) & (F.col("score") < threshold))
    near = near.groupBy(
        F.least("group_id", "other_group_id").alias("one"),
        F.greatest("group_id", "other_group_id").alias("other"),
    ).agg(F.max("score").alias("score"))
    cells = labelled.groupBy("group_id", "client").count()
    met = near.join(cells.toDF("one", "client", "n"), "one", "inner").join(
        cells.toDF("other", "other_client", "m"), "other", "inner"
    )
    counted = F.expr("if(client = other_client, n * m, 0)"), F.expr("n * m")
    gains = (F.sum(F.when(F.col("score") >= level, pairs)) for level in lower for pairs in counted)
    sums = met.agg(*gains).collect()[0]
    totals = [total or 0 for total in sums]
    return dict(zip(lower, map(PairCounts, totals[::2], totals[1::2]), strict=True))


def misses_by_meeting(labelled: DataFrame, state: DataFrame) -> tuple[int, int]:
    """Count the missed pairs that shared a leader or a blocking key, and those that shared neither."""
    client = Window.partitionBy("client")
    pieces = labelled.groupBy("client", "group_id", "leader_id").count()
    is_split = F.min("group_id").over(client) != F.max("group_id").over(client)
    pieces = pieces.withColumn("wanted", is_split & (F.count("*").over(client) <= MAX_PIECES))
    index = state.where("keys IS NOT NULL").select("leader_id", "keys")
    pieces = pieces.where("wanted").join(index, "leader_id", "inner")
    pieces = pieces.select("client", F.struct("group_id", "leader_id", "keys", "count"))
    pairs = pieces.toDF("client", "a").join(pieces.toDF("client", "b"), "client", "inner")
    missed = pairs.where("a.group_id < b.group_id").selectExpr(
        "a.count * b.count AS n", "a.leader_id = b.leader_id OR arrays_overlap(a.keys, b.keys) AS met"
    )
    met, never = missed.selectExpr("sum(if(met, n, 0))", "sum(if(met, 0, n))").collect()[0]
    return met or 0, never or 0


def mixed_pairs(labelled: DataFrame, alike: str, unlike: str, most: int) -> list[tuple[str, str]]:
    """Return the ids of up to `most` pairs that agree in the column `alike` and differ in `unlike`."""
    member = F.struct(unlike, "record_id")
    ends = labelled.groupBy(alike).agg(F.min(member).alias("one"), F.max(member).alias("other"))
    mixed = ends.where(f"one.{unlike} != other.{unlike}").orderBy(F.xxhash64("one.record_id"))
    return [(row.one.record_id, row.other.record_id) for row in mixed.limit(most).collect()]
