"""Whole runs, at the edges: odd inputs, odd places, and no place at all."""

import pytest

import policyfold
from policyfold.synthetic.demo import demo_store
from published import group_ids, rows

SCHEMA = ", ".join(f"{name} string" for name in demo_store().column_names)
RECORDS = [tuple(record.values()) for record in demo_store().to_pylist()]
GROUPS = [1, 1, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5, 6, 6, 6, 7]
EXPECTED = {record[0]: group for record, group in zip(RECORDS, GROUPS, strict=True)}


def ids_in(membership):
    return dict(membership.select("record_id", "group_id").collect())


def test_a_store_may_start_empty_and_be_emptied_again(spark, tmp_path):
    out = tmp_path / "out"
    assert policyfold.run(spark.createDataFrame([], SCHEMA), out).counts["records"] == 0
    assert rows(out, "membership", "record_id") == rows(out, "groups", "group_id") == []
    policyfold.run(spark.createDataFrame(RECORDS[:1], SCHEMA), out)
    assert rows(out, "groups", "group_id", "centroid_id", "size") == [(1, "P01", 1)]
    policyfold.run(spark.createDataFrame([], SCHEMA), out, allow_shrink=True)
    assert group_ids(out) == {}
    assert rows(out, "history", "event") == [("created",), ("retired",)]


def test_a_refused_first_run_leaves_not_even_a_folder(spark, tmp_path):
    with pytest.raises(policyfold.RefusedError, match="repeated"):
        policyfold.run(spark.createDataFrame(RECORDS[:2] * 2, SCHEMA), tmp_path / "a [b] `c` {d}" / "out")
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_a_catalog_schema_holds_the_tables_from_night_to_night(spark):
    address, schema = "table:spark_catalog.order", "spark_catalog.`order`"
    policyfold.run(spark.createDataFrame(RECORDS, SCHEMA), address)
    run = policyfold.run(spark.createDataFrame(RECORDS[:-1], SCHEMA), address)
    assert (run.run_id, run.mode, run.versions["membership"]) == (2, "incremental", 1)
    assert ids_in(spark.table(f"{schema}.membership")) | {"P16": 7} == EXPECTED
    assert [row.status for row in spark.table(f"{schema}.runs").collect()] == ["completed"] * 2
    assert {row.tableName for row in spark.sql(f"SHOW TABLES IN {schema}").collect()} == {
        *run.versions,
        "runs",
    }


def test_group_gives_the_same_ids_in_any_order_and_keeps_no_personal_data(spark, tmp_path):
    records = spark.createDataFrame(RECORDS[::-1], SCHEMA).repartition(3)
    with policyfold.group(records, scratch=tmp_path / "scratch") as result:
        assert ids_in(result.membership) == EXPECTED
        assert result.groups.count() == 7
        assert {file.parent.name for file in tmp_path.rglob("*.parquet")} == {"membership", "groups"}
    assert not list(tmp_path.iterdir())
