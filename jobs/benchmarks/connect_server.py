"""A local Spark Connect server, for the tests and the timings. The pip package has no start script."""

import os
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from policyfold.spark.jars import launch_environment, spark_submit

_SERVER = "org.apache.spark.sql.connect.service.SparkConnectServer"
_MOST_SECONDS_TO_START = 180


@contextmanager
def connect_server(folder: Path, *options: str | Path) -> Iterator[str]:
    """Gives the address. `options` are those of spark-submit, and `folder` takes the server's files."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    binding = [f"--conf=spark.connect.grpc.binding.{part}" for part in ("address=127.0.0.1", f"port={port}")]
    command = [spark_submit(), *options, *binding, "--class", _SERVER, "spark-internal"]
    with (folder / "server.log").open("wb") as log:
        server = subprocess.Popen(
            command, env=os.environ | launch_environment(), cwd=folder, stdout=log, stderr=log
        )
    try:
        _await(server, port, folder / "server.log")
        yield f"sc://127.0.0.1:{port}"
    finally:
        server.kill()
        server.wait()


def _await(server: subprocess.Popen[bytes], port: int, log: Path) -> None:
    deadline = time.monotonic() + _MOST_SECONDS_TO_START
    while server.poll() is None and time.monotonic() < deadline:
        with socket.socket() as client:
            if client.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.2)
    raise subprocess.SubprocessError(f"The Spark Connect server did not start:\n{log.read_text()[-2000:]}")
