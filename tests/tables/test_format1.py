"""Tables that the released 0.2.0 wrote, read and carried on by this code."""

import io
import os
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import pandas as pd
import pytest
from deltalake import DeltaTable

import policyfold
from published import group_ids, rows

RELEASED = "3dcace6"
# The release generates the store. Today's generator plants cases that it got wrong, whose ids must change.
TWO_NIGHTS = """
import policyfold
from policyfold.lake.session import spark_session
from policyfold.synthetic.store import generate_tables

store = generate_tables(3_000, 17)[0].to_pandas().assign(updated_at="2024-01-02")
store.loc[30, ["first_name", "middle_name"]] = "Ann & Raj", None
store.to_parquet("first.parquet")
store[10:].to_parquet("second.parquet")
with spark_session(is_brief=True):
    policyfold.run("first.parquet", "out")
    policyfold.override("out", "same", "P0000000020", "P0000000021", "by phone")
    policyfold.run("second.parquet", "out")
"""


@pytest.fixture(scope="module")
def released(spark, tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    code = subprocess.run(
        ["git", "archive", RELEASED, "lib", "conf"], cwd=Path(__file__).parents[2], capture_output=True
    )
    if code.returncode:
        pytest.skip(f"This copy of the project lacks the history back to {RELEASED}.")
    with tarfile.open(fileobj=io.BytesIO(code.stdout)) as archive:
        archive.extractall(folder, filter="data")
    ours = ("PYSPARK_", "SPARK_")
    environment = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
    command = [sys.executable, "-c", TWO_NIGHTS]
    subprocess.run(command, cwd=folder, env=environment | {"PYTHONPATH": str(folder / "lib")}, check=True)
    assert rows(folder / "out", "runs", "format_version") == [(1,), (1,)]
    return folder


def test_the_stewards_commands_read_them_as_they_are(released, tmp_path):
    out, ids = released / "out", group_ids(released / "out")
    assert policyfold.explain(out, "P0000000020", "P0000000021").decided_by == "override"
    pd.read_parquet(released / "second.parquet")[40:45].to_parquet(tmp_path / "new.parquet")
    verdicts = policyfold.match(tmp_path / "new.parquet", out).rows
    assert [row["group_id"] for row in verdicts] == [ids[row["record_id"]] for row in verdicts]
    policyfold.report(out, tmp_path / "report.html")
    assert "first_name" in (tmp_path / "report.html").read_text()


def test_the_same_command_carries_them_on_with_their_ids_history_and_overrides(released, tmp_path):
    before, out = released / "out", shutil.copytree(released / "out", tmp_path / "out")
    run = policyfold.run(released / "second.parquet", out)
    assert (run.run_id, run.mode, run.format_version) == (3, "full", 2)
    assert "cleans and scores differently" in str(run)

    old, new = group_ids(before), group_ids(out)
    kept = sum(new[key] == group for key, group in old.items()) / len(old)
    print(f"{kept:.4%} of the records kept their group ids")
    assert kept >= 0.995
    assert new.keys() - old.keys() == {"P0000000030#2"}
    assert new["P0000000020"] == new["P0000000021"]
    for table, columns in (
        ("history", ("run_id", "group_id", "event")),
        ("overrides", ("record_id", "reason")),
    ):
        assert set(rows(before, table, *columns)) <= set(rows(out, table, *columns))
    assert rows(out, "runs", "run_id", "format_version") == [(1, 1), (2, 1), (3, 2)]

    assert ("P0000000030#2", "P0000000030") in rows(out, "membership", "record_id", "policy_id")
    assert set(rows(out, "groups", "party_type")) == {("person",)}
    columns = [DeltaTable(side / "clients").to_pyarrow_dataset().schema.names for side in (before, out)]
    assert columns[1] == [*columns[0], "taken_from"]
    assert {
        DeltaTable(out / name).protocol().min_reader_version for name in ("membership", "groups", "clients")
    } == {1}
    assert policyfold.run(released / "second.parquet", out).mode == "unchanged"
