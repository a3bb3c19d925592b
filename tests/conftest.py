"""One Spark session for all tests, started by the first that asks for it."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

from policyfold.spark.session import spark_session

if TYPE_CHECKING:
    from pyspark.sql import SparkSession


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--connect", action="store_true", help="run Spark tests through a local Connect server")
    parser.addoption("--ansi", choices=["on", "off"], help="ANSI mode (default: Spark's own)")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers", "spark: needs a JVM; given to every test that uses the `spark` fixture"
    )


@pytest.hookimpl(tryfirst=True)  # Before `-m` selects by mark.
def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    for item in items:
        if "spark" in getattr(item, "fixturenames", ()):
            item.add_marker(pytest.mark.spark)


@pytest.fixture(scope="session")
def spark(pytestconfig: pytest.Config, tmp_path_factory: pytest.TempPathFactory) -> Iterator[SparkSession]:
    connect, ansi = pytestconfig.getoption("connect"), pytestconfig.getoption("ansi")
    started = (
        _connect_session(tmp_path_factory.mktemp("connect")) if connect else spark_session(is_brief=True)
    )
    with started as session:
        if ansi:
            session.conf.set("spark.sql.ansi.enabled", str(ansi == "on").lower())
        yield session


@contextmanager
def _connect_session(folder: Path) -> Iterator[SparkSession]:
    from pyspark.sql import SparkSession

    from connect_server import connect_server
    from policyfold.spark.tuning import local_settings

    settings = local_settings(folder, is_brief=True) | {
        "spark.default.parallelism": "2",
        "spark.sql.shuffle.partitions": "4",
    }
    with connect_server(folder, *(f"--conf={name}={value}" for name, value in settings.items())) as address:
        session = SparkSession.builder.remote(address).getOrCreate()
        yield session
        session.stop()
