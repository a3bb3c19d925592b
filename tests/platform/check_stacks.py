"""A first run and a second night, too large for one task, on each stack: `.ci/run stacks`."""

import os
from pathlib import Path

import pyarrow.parquet as pq
import pytest

import policyfold
from night_changes import next_night
from policyfold.spark.workspace import Workspace
from policyfold.synthetic.store import generate_tables

ROWS = Workspace.one_task_rows + 5_000


@pytest.fixture(scope="module")
def nights(tmp_path_factory):
    folder, store = tmp_path_factory.mktemp("nights"), generate_tables(ROWS, seed=1)
    pq.write_table(store[0], folder / "1.parquet")
    pq.write_table(next_night(*store, share=0.01, seed=2)[0], folder / "2.parquet")
    return sorted(folder.iterdir())


@pytest.fixture(scope="module")
def expected(nights, run_locally, published_tables, tmp_path_factory):
    out, after_each = tmp_path_factory.mktemp("newest"), []
    for night in nights:
        run_locally(night, out)
        after_each.append(published_tables(out))
    assert len(after_each[0]["groups"]) < len(after_each[0]["membership"]) == ROWS
    assert [mode for _, mode, _ in after_each[1]["runs"]] == ["first", "incremental"]
    return after_each


def test_the_oldest_stack_gives_the_same_tables(nights, expected, run_locally, published_tables, tmp_path):
    python = Path(os.environ["OLDEST_VENV"], "bin", "python")
    for night, tables in zip(nights, expected, strict=True):
        run_locally(night, tmp_path, python, JAVA_HOME=os.environ["OLDEST_JAVA_HOME"])
        assert published_tables(tmp_path) == tables


def test_a_borrowed_session_gives_the_same_tables(nights, expected, spark, published_tables, tmp_path):
    stages = []
    for night, tables in zip(nights, expected, strict=True):
        policyfold.run(night, tmp_path, on_stage=stages.append)
        assert published_tables(tmp_path) == tables
    assert "global pass" in stages
