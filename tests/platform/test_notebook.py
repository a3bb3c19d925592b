"""The notebook, cell by cell on real Spark, and the bundle that schedules it."""

import re
import sys
from pathlib import Path
from types import SimpleNamespace

import pyarrow.parquet as pq
import pytest

from policyfold.synthetic.demo import demo_store

ROOT = Path(__file__).parents[2]
NOTEBOOK = ROOT / "jobs/notebook.py"


class Widgets:
    """As on Databricks, a value that the user or the job gave wins over the default."""

    def __init__(self, given):
        self.given, self.defaults = given, {}

    def text(self, name, default, label):
        self.defaults[name] = default

    def dropdown(self, name, default, choices, label):
        assert default in choices
        self.defaults[name] = default

    def get(self, name):
        return self.given.get(name, self.defaults[name])


@pytest.fixture
def run_notebook(spark, monkeypatch):
    def run(**given):
        displayed, variables = [], {}
        runtime = SimpleNamespace(
            spark=spark,
            dbutils=SimpleNamespace(widgets=Widgets(given)),
            display=lambda rows: displayed.append(rows.collect()),
        )
        monkeypatch.setitem(sys.modules, "databricks.sdk.runtime", runtime)
        header, _, cells = NOTEBOOK.read_text().partition("\n")
        assert header == "# Databricks notebook source"
        for cell in cells.split("# COMMAND ----------"):
            text = cell.replace("# MAGIC", "").strip()
            if text.startswith("%sql"):
                runtime.display(spark.sql(text.removeprefix("%sql")))
            elif not text.startswith("%md"):
                exec(compile(text, NOTEBOOK.name, "exec"), variables)
        return displayed

    yield run
    for view in ("membership", "groups", "clients", "review"):
        spark.catalog.dropTempView(view)
    spark.sql("DROP SCHEMA IF EXISTS notebook CASCADE")


@pytest.mark.parametrize("output", ["{folder}/out", "table:spark_catalog.notebook"])
def test_the_notebook_runs_the_job_and_finds_a_client(run_notebook, output, tmp_path, capsys):
    source = tmp_path / "policies.parquet"
    pq.write_table(demo_store(), source)
    sizes, review, client, records = run_notebook(
        source=str(source), output=output.format(folder=tmp_path), record_id="P03"
    )
    assert "16 records in 7 groups" in capsys.readouterr().out
    assert dict(sizes) == {1: 1, 2: 4, 3: 1, 4: 1}
    assert all(case.reason for case in review)
    assert [row.last_name for row in client] == ["Okafor"]
    assert [row.record_id for row in records] == ["P01", "P02", "P03", "P04"]


def test_the_bundle_fills_the_notebooks_widgets_but_looks_nobody_up():
    bundle = (ROOT / "conf/databricks.yml").read_text()
    (path,) = re.findall(r"notebook_path: (\S+)", bundle)
    widgets = re.findall(r'widgets\.(?:text|dropdown)\("(\w+)"', (ROOT / "conf" / path).read_text())
    assert set(re.findall(r"- name: (\w+)", bundle)) == set(widgets) - {"record_id"}
