import pytest

from policyfold.config.errors import RefusedError
from policyfold.tables.catalog import Catalog
from policyfold.tables.output import open_location
from policyfold.tables.runs import idempotent
from policyfold.tables.scratch import Scratch


@pytest.mark.parametrize("address", ["table:", "table:a.b.c", "table:`a", "", "out/${HOME}"])
def test_an_address_that_names_no_location_is_refused(spark, address):
    with pytest.raises(RefusedError):
        open_location(spark, address)


@pytest.mark.slow
def test_a_schema_made_only_for_scratch_goes_with_it(spark):
    scratch = Scratch.new(Catalog(spark, "table:spark_catalog.`select`"), 0)
    assert scratch.checkpoint(spark.range(3), "records").count() == 3
    scratch.drop()
    assert not spark.catalog.databaseExists("`select`")


def test_a_schema_may_be_shared_but_not_a_table_name(spark):
    spark.sql("CREATE SCHEMA shared")
    for table in ("policies", "clients"):
        spark.sql(f"CREATE TABLE shared.{table} (id int) USING parquet")
    assert Catalog(spark, "table:shared").occupants(["clients", "groups"]) == ["clients"]


def test_a_write_that_is_repeated_or_late_is_skipped(spark):
    spark.sql("CREATE SCHEMA repeats")
    out = Catalog(spark, "table:repeats")
    for step, mode in [(1, "append"), (1, "append"), (2, "overwrite"), (1, "overwrite"), (2, "append")]:
        out.write("runs", spark.range(step), mode, idempotent(step), {})
        assert out.version("runs") == (1 if step == 2 or mode == "overwrite" else 0)
    assert out.read("runs").count() == 2
