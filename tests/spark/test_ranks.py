import pytest

from policyfold.spark.ranks import with_rank
from policyfold.spark.workspace import Workspace


@pytest.mark.parametrize(("per_range", "partitions"), [(10_000, 1), (70, 3)])
def test_ranks_follow_the_keys_however_the_work_is_shared(spark, per_range, partitions):
    rows = spark.range(600, numPartitions=partitions).selectExpr(
        "concat(chr(90 + id % 150), md5(string(id))) AS key"
    )
    ranked = with_rank(Workspace(spark, lambda frame, _: frame, 2, 600), rows, "key", per_range).collect()
    assert [row["rank"] for row in sorted(ranked)] == list(range(1, 601))
