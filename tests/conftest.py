"""One Spark session for all tests, started by the first that asks for it."""

from __future__ import annotations

import os
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

from policyfold.lake.session import spark_session

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

CONNECT_SERVER = "org.apache.spark.sql.connect.service.SparkConnectServer"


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

    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    server = _start_server(folder, port)
    try:
        _await_server(server, port, folder / "server.log")
        session = SparkSession.builder.remote(f"sc://127.0.0.1:{port}").getOrCreate()
        yield session
        session.stop()
    finally:
        server.kill()
        server.wait()


def _start_server(folder: Path, port: int) -> subprocess.Popen[bytes]:
    from policyfold.lake.jars import launch_environment, spark_submit
    from policyfold.lake.local import local_settings

    settings = local_settings(folder, is_brief=True) | {
        "spark.connect.grpc.binding.address": "127.0.0.1",
        "spark.connect.grpc.binding.port": str(port),
        "spark.default.parallelism": "2",
        "spark.sql.shuffle.partitions": "4",
    }
    options = [f"--conf={name}={value}" for name, value in settings.items()]
    with (folder / "server.log").open("wb") as log:
        return subprocess.Popen(
            [spark_submit(), *options, "--class", CONNECT_SERVER, "spark-internal"],
            env=os.environ | launch_environment(),
            cwd=folder,
            stdout=log,
            stderr=log,
        )


def _await_server(server: subprocess.Popen[bytes], port: int, log: Path) -> None:
    deadline = time.monotonic() + 180
    while server.poll() is None and time.monotonic() < deadline:
        with socket.socket() as client:
            if client.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.2)
    pytest.fail(f"The Spark Connect server did not start:\n{log.read_text()[-2000:]}")
