from datetime import date
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from policyfold.config.errors import RefusedError
from policyfold.config.settings import Settings
from policyfold.fields.recency import sortable_recency
from policyfold.sources.checks import SourceCounts, refuse_repeated_ids, with_checks
from policyfold.sources.raw_records import MAX_VALUE_LENGTH
from policyfold.sources.reader import read_sources
from sources.reading import read, source_of

FEED = "id string, last string, zip string, _change_type string, _commit_version long"


def test_columns_of_any_type_become_text_without_loss(spark):
    frame = spark.createDataFrame(
        [
            (2**53 + 1, 41725518.0, 2134.0, date(1994, 3, 9), Decimal("7025550100.00"), 0),
            (2**53, float("nan"), 0.1, None, None, 0),
        ],
        "id long, `Social Security No.` double, zip float, dob date, phone decimal(20, 2), group_id int",
    )
    assert read(spark, frame) == {
        "9007199254740993": ["41725518", "2134", "1994-03-09", "7025550100"],
        "9007199254740992": ["", "0.1", "", ""],
    }


def test_parquet_as_pandas_writes_it(spark, tmp_path):
    columns = {"id": [1.0, 2.0], "dob": pd.to_datetime(["1954-03-09", None]), "email": [None, None]}
    pd.DataFrame(columns).to_parquet(tmp_path / "policies.parquet")
    assert read(spark, tmp_path) == {"1": ["1954-03-09", ""], "2": ["", ""]}


def test_a_string_of_digits_in_json_keeps_its_zeros(spark, tmp_path):
    (tmp_path / "policies.jsonl").write_text('{"id": "007", "last": "Ng", "zip": "04102"}\n')
    assert read(spark, tmp_path) == {"007": ["Ng", "04102"]}


def test_parquet_needs_no_extension_even_behind_a_uri(spark, tmp_path):
    pd.DataFrame({"id": ["1"], "last": ["Ng"], "zip": ["2"]}).to_parquet(tmp_path / "000000_0")
    assert read(spark, (tmp_path / "000000_0").as_uri()) == {"1": ["Ng", "2"]}


def test_a_named_sources_ids_are_its_name_and_their_encoded_parts(spark):
    frame = spark.sql(
        "SELECT * FROM VALUES ('a/b:c', 1, 'Ng', '1'), ('a/b:c', 2, 'Li', '1'), ('9%#2', 1, 'Wu', '1') "
        "AS t(pol_nbr, drvr_seq, last, zip)"
    )
    (source,) = read_sources(spark, {"auto": frame}, Settings())
    ids = sorted(row.record_id for row in source.rows.collect())
    assert ids == ["auto:9%25%232/1", "auto:a%2Fb%3Ac/1", "auto:a%2Fb%3Ac/2"]


def recencies(records):
    raw = pa.array([values[-1] for values in records.values()])
    return dict(zip(records, sortable_recency(raw, np.zeros(len(raw), bool)).to_pylist(), strict=True))


def test_a_change_is_refused_if_it_is_a_further_party_under_the_first_ones_id(spark):
    def driver(number):
        return {"auto": spark.sql(f"SELECT 7 AS policy_no, {number} AS driver_seq, 'Ng' AS last, '1' AS zip")}

    stored = {"auto": read_sources(spark, driver(1), Settings())[0].columns}
    rows, finish_checks = with_checks(read_sources(spark, driver(2), Settings(), stored, changes=True)[0])
    rows.collect()
    with pytest.raises(RefusedError, match=r'id = \["policy_no", "driver_seq"\]'):
        finish_checks()


def test_a_time_saved_as_a_number_compares_with_one_saved_as_a_date(spark):
    times = [
        recencies(read(spark, spark.sql(f"SELECT 1 AS id, 'Ng' AS last, '1' AS zip, {time} AS updated")))["1"]
        for time in ("20190102", "date'2020-01-01'", "timestamp'2021-01-01 10:00:00'", "1700000000000")
    ]
    assert times == sorted(set(times))


def test_json_lines_may_nest_and_omit_keys(spark, tmp_path):
    path = tmp_path / "policies.jsonl"
    path.write_text('{"id": 1, "insured": {"surname": "Ng"}}\n\n{"id": 2, "ssn": 41725518.0}\n')
    assert read(spark, path) == {"1": ["Ng", ""], "2": ["", "41725518"]}
    path.write_text('{"id": 1, "ssn": "341-72-5518"}\n{"id": 2, "ssn": "34')
    with pytest.raises(RefusedError, match="not JSON Lines"):
        read(spark, path)


def test_delta_is_read_at_one_version_by_path_uri_or_name(spark, tmp_path):
    def append(record_id):
        frame = spark.createDataFrame([(record_id, "Ng", "1")], "id string, last string, zip string")
        frame.coalesce(1).write.format("delta").mode("append").save(str(tmp_path))

    append("before")
    spark.sql(f"CREATE TABLE `2024_policies` USING delta LOCATION '{tmp_path}'")
    try:
        locations = (tmp_path, tmp_path.as_uri(), "table:default.2024_policies")
        sources = [source_of(spark, location) for location in locations]
        append("after")
        assert [[row.record_id for row in source.rows.collect()] for source in sources] == [["before"]] * 3
    finally:
        spark.sql("DROP TABLE `2024_policies`")


def test_a_missing_table_is_refused(spark):
    with pytest.raises(RefusedError, match="no such table"):
        read(spark, "table:no-such; table")


def test_a_recency_that_must_have_the_day_first_is_refused_until_the_order_is_set(spark):
    rows = [(9, "Ng", "12/31/69"), (10, "Ng", "25.12.2019")]
    frame = spark.createDataFrame(rows, "id int, last string, seen string")
    assert read(spark, frame, recency="seen", recency_day_first=False)["10"][-1] == "25.12.2019"
    with pytest.raises(RefusedError, match=r"record 10 .* recency_day_first"):
        read(spark, frame, recency="seen")


@pytest.mark.parametrize(("older", "newer"), [("9", "10"), ("date'1969-12-31'", "date'2020-01-01'")])
def test_typed_recency_sorts_too(spark, older, newer):
    frame = spark.sql(f"SELECT * FROM VALUES (1, 'Ng', {older}), (2, 'Ng', {newer}) AS t(id, last, seen)")
    found = recencies(read(spark, frame, recency="seen"))
    assert "" < found["1"] < found["2"]


def test_the_latest_change_of_each_record_wins(spark):
    feed = [
        ("edited", "Old", "1", "update_preimage", 10),
        ("edited", "New", "1", "update_postimage", 10),
        ("edited", "Old", "1", "insert", 9),
        ("gone", "Ng", "1", "insert", 9),
        ("gone", "Ng", "1", "delete", 10),
        ("overwritten", "Old", "1", "delete", 10),
        ("overwritten", "New", "1", "insert", 10),
    ]
    records, finish_checks = with_checks(source_of(spark, spark.createDataFrame(feed, FEED), changes=True))
    assert sorted(map(tuple, records.select("record_id", "v0", "deleted").collect())) == [
        ("edited", "New", False),
        ("gone", "Ng", True),
        ("overwritten", "New", False),
    ]
    assert finish_checks().rows == 3


@pytest.mark.parametrize(("kind", "cause"), [("delete", "more than once"), ("remove", "is none of")])
def test_changes_that_cannot_be_understood_are_refused(spark, kind, cause):
    feed = spark.createDataFrame([("P1", "Ng", "1", None, None), ("P1", "Ng", "1", kind, None)], FEED)
    records, finish_checks = with_checks(source_of(spark, feed, changes=True))
    records.collect()
    with pytest.raises(RefusedError, match=cause):
        finish_checks()


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ("'Ng' AS last, '1' AS zip", "needs an id column"),
        ("' ' AS id, 'Ng' AS last", "`id` is blank"),
        ("1e17 AS id, 'Ng' AS last", "too large to be exact"),
        ("1 AS id, 'Ng' AS last, float(412557305) AS ssn", "`ssn` holds floating-point"),
        ("1 AS id, string(X'4D75F16F7A') AS last, '1' AS zip", "record 1 holds bytes that are not UTF-8"),
        ("1 AS id, array('Ng') AS last", "`last` has the type array"),
        ("1 AS id, 'Ng' AS last, 'delete' AS _change_type", "--changes"),
    ],
)
def test_unusable_frames_are_refused(spark, columns, cause):
    with pytest.raises(RefusedError, match=cause):
        read(spark, spark.sql(f"SELECT {columns}"))


def test_an_oversize_value_is_refused_and_never_handed_on(spark):
    rows = [("P1", "é" * MAX_VALUE_LENGTH, "1"), ("P2", "x" * (MAX_VALUE_LENGTH + 1), "2")]
    records, finish_checks = with_checks(
        source_of(spark, spark.createDataFrame(rows, "id string, last string, zip string"))
    )
    assert dict(records.select("record_id", "v0").collect()) == {"P1": "é" * MAX_VALUE_LENGTH}
    with pytest.raises(RefusedError, match="`last` of record P2 holds more than 2,000"):
        finish_checks()


@pytest.mark.parametrize(("keep", "counts"), [("true", (2, 2, 0)), ("false", (0, 0, 0))])
def test_one_write_also_counts_the_filled_values(spark, tmp_path, keep, counts):
    frame = spark.sql(
        f"SELECT * FROM VALUES (1, 'Ng', NULL), (2, 'Li', ' ') AS t(id, last, zip) WHERE {keep}"
    )
    records, finish_checks = with_checks(source_of(spark, frame))
    records.repartition(2, "record_id").write.parquet(str(tmp_path / "out"))
    assert finish_checks() == SourceCounts(counts[0], {"last": counts[1], "zip": counts[2]})


def test_repeated_ids_are_named_unless_they_are_ssns(spark):
    ids = spark.createDataFrame([("007",), ("7",), ("341725518",), ("341725518",)], "record_id string")
    refuse_repeated_ids(ids.distinct())
    with pytest.raises(RefusedError, match=r"repeated: \*\*\*-\*\*-5518 \(2 times\)\."):
        refuse_repeated_ids(ids)
