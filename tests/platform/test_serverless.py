"""Serverless compute refuses more than a local Connect server does, so the source is read for it."""

import ast
import re
from collections.abc import Iterator
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
LIBRARY = ROOT / "lib/policyfold"
STARTS_OUR_OWN_SESSION = LIBRARY / "spark/local.py"
# Reached only on a session that is not Connect's, as the tests run with --connect show.
GUARDED = {LIBRARY / "spark/session.py": {"sparkContext", "SparkContext", "_gateway"}}

REFUSED_ATTRIBUTES = {
    *("sparkContext", "_sc", "_gateway", "_jvm", "_jsc", "_jdf", "_jc", "_jsparkSession", "rdd", "toJSON"),
    *("cache", "persist", "unpersist", "checkpoint", "localCheckpoint"),
    *("cacheTable", "uncacheTable", "clearCache", "isCached", "refreshTable", "refreshByPath"),
    *("createGlobalTempView", "createOrReplaceGlobalTempView", "newSession"),
}
# Scratch and Workspace have a `checkpoint` of their own, which writes files and reads them back.
OUR_CHECKPOINT = re.compile(r"(scratch|^work|^self)\.checkpoint$")
REFUSED_IMPORTS = {"SparkContext", "SQLContext", "SparkFiles", "RDD", "Accumulator", "Broadcast"}
REFUSED_PACKAGES = {"delta"}  # Its Python tables need a plug-in on a Connect server.
# Serverless allows a few of these, but the session is the user's.
SESSION_CHANGES = re.compile(
    r"(conf\.(set|unset)|builder\b.*\.config|(spark|[sS]ession)\.stop|setCurrent(Catalog|Database))$"
)
REFUSED_TEXT = re.compile(
    r"\s*((UN)?CACHE |CLEAR CACHE|REFRESH |RESET\b|USE |SET (spark\.|TIME ZONE)|(?i:errorifexists)$)"
)


def refusals(source: str) -> Iterator[str]:
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Attribute(attr="checkpoint") if OUR_CHECKPOINT.search(ast.unparse(node)):
                pass
            case ast.Attribute(attr=name) if name in REFUSED_ATTRIBUTES:
                yield name
            case ast.Attribute() if found := SESSION_CHANGES.search(ast.unparse(node)):
                yield found[0]
            case ast.Constant(value=str(text)) if REFUSED_TEXT.match(text):
                yield text
            case ast.Import(names=names):
                yield from {alias.name.partition(".")[0] for alias in names} & REFUSED_PACKAGES
            case ast.ImportFrom(module=str(module), names=names):
                yield from {module.partition(".")[0]} & REFUSED_PACKAGES
                if module.startswith("pyspark"):
                    yield from {alias.name for alias in names} & REFUSED_IMPORTS


def test_nothing_that_serverless_refuses_or_that_changes_the_session_is_used():
    files = {*LIBRARY.rglob("*.py"), ROOT / "jobs/notebook.py"}
    found = {file: set(refusals(file.read_text("utf-8"))) - GUARDED.get(file, set()) for file in files}
    assert found.pop(STARTS_OUR_OWN_SESSION)
    assert {file: names for file, names in found.items() if names} == {}


@pytest.mark.parametrize(
    "source",
    [
        "rows.select('a').cache()",
        "scratch.read('a').checkpoint()",
        "rows.rdd.getNumPartitions()",
        "spark.sparkContext.broadcast(model)",
        "self.spark.conf.set('spark.sql.adaptive.enabled', 'false')",
        "SparkSession.builder.appName('a').config('b', 'c')",
        "out.spark.stop()",
        "spark.sql(f'CACHE TABLE {name}')",
        "spark.sql('SET spark.databricks.delta.write.txnVersion = 1')",
        "rows.write.mode('errorifexists')",
        "from delta.tables import DeltaTable",
        "from pyspark import SparkContext",
    ],
)
def test_each_kind_of_refused_call_is_noticed(source):
    assert list(refusals(source))
