"""The commands in docs/deploying.md, on a real master and two workers: `.ci/run standalone`."""

import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TypeVar

import psutil
import pytest

import policyfold
from policyfold.spark.jars import delta_jars, spark_home

T = TypeVar("T")
ROOT = Path(__file__).parents[2]
ROWS = 40_000
PATIENCE = 900


def documented(word: str) -> list[str | Path]:
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/deploying.md").read_text(), re.DOTALL)
    (block,) = (block for block in blocks if word in block)
    return ["bash", "-ec", block]


@contextmanager
def started(command: list[str | Path], log: Path, environment: dict[str, str]) -> Iterator[psutil.Popen]:
    """A process that runs beside its log, and ends with the block, as do all that it starts."""
    with log.open("wb") as output:
        process = psutil.Popen(
            command, env=environment, cwd=log.parent, stdout=output, stderr=output, start_new_session=True
        )
    try:
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def awaited(look: Callable[[], T], process: psutil.Popen, log: Path) -> T:
    deadline = time.monotonic() + PATIENCE
    while process.poll() is None and time.monotonic() < deadline:
        if found := look():
            return found
        time.sleep(0.05)
    pytest.fail(f"Gave up waiting. {log.name} ends:\n{log.read_text()[-3000:]}")


def busy_executor(workers: list[psutil.Popen]) -> psutil.Process | None:
    """An executor whose shipped Python is in the middle of a task."""
    for executor in (child for worker in workers for child in worker.children()):
        with suppress(psutil.NoSuchProcess):
            for python in executor.children(recursive=True):
                is_shipped = python.cmdline()[:1] == ["./shipped/bin/python"]
                if is_shipped and python.status() == psutil.STATUS_RUNNING:
                    return executor
    return None


@pytest.fixture
def node(plain_environment, tmp_path) -> dict[str, str]:
    """The environment on a machine of the cluster: Spark, and a Python with nothing installed."""
    bare = tmp_path / "bare"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", bare], check=True)
    environment = plain_environment | {
        "PATH": os.pathsep.join([str(bare / "bin"), str(spark_home() / "bin"), os.environ["PATH"]]),
        "SPARK_HOME": str(spark_home()),
        "SPARK_SCALA_VERSION": "2.13",  # The pip package lacks the layout that Spark infers this from.
        "SPARK_LOCAL_IP": "127.0.0.1",
        "SPARK_LOCAL_DIRS": str(tmp_path),
        "SPARK_MASTER_OPTS": "-Dspark.master.rest.enabled=false",
    }
    tried = subprocess.run(["python3", "-c", "import policyfold"], env=environment, capture_output=True)
    assert b"No module named 'policyfold'" in tried.stderr
    return environment


@pytest.fixture
def checkout(node, tmp_path) -> Path:
    """A copy of the project with its environment packed, and settings for a small cluster."""
    copy, events = tmp_path / "checkout", tmp_path / "events"
    shutil.copytree(ROOT, copy, ignore=shutil.ignore_patterns(".*", "__pycache__"))
    events.mkdir()
    settings = {
        "driver.host": "127.0.0.1",
        "ui.enabled": "false",
        "executor.cores": "1",
        "executor.memory": "1g",
        "eventLog.enabled": "true",
        "eventLog.dir": events.as_uri(),
        "eventLog.compress": "false",
        "eventLog.rolling.enabled": "false",
    }
    with (copy / "conf/spark-defaults.conf").open("a") as defaults:
        defaults.writelines(f"spark.{name} {value}\n" for name, value in settings.items())
    subprocess.run(documented("venv-pack"), cwd=copy, env=node, check=True)
    return copy


@contextmanager
def cluster(node: dict[str, str], folder: Path) -> Iterator[tuple[str, list[psutil.Popen]]]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = str(probe.getsockname()[1])
    address = f"spark://127.0.0.1:{port}"

    def daemon(name: str, kind: str, ready: str, *options: str | Path) -> psutil.Popen:
        log = folder / f"{name}.log"
        command = ["spark-class", f"org.apache.spark.deploy.{kind}", "--host", "127.0.0.1"]
        process = stack.enter_context(started([*command, "--webui-port", "0", *options], log, node))
        awaited(lambda: ready in log.read_text(), process, log)
        return process

    def worker(name: str) -> psutil.Popen:
        options = ("--cores", "1", "--memory", "1g", "--work-dir", folder / name, address)
        return daemon(name, "worker.Worker", "Successfully registered", *options)

    with ExitStack() as stack:
        daemon("master", "master.Master", "ALIVE", "--port", port)
        yield address, [worker("worker-1"), worker("worker-2")]


def test_a_cluster_that_loses_an_executor_gives_the_tables_of_a_local_run(
    node, checkout, run_locally, published_tables, tmp_path
):
    source, log = policyfold.generate(ROWS, 1, tmp_path / "store").policies, checkout / "driver.log"
    with cluster(node, tmp_path) as (master, workers):
        job = {"MASTER": master, "JARS": delta_jars(), "INPUT": source, "OUT": tmp_path / "cluster"}
        variables = {name: str(value) for name, value in job.items()}
        with started(documented("--archives"), log, node | variables) as driver:
            awaited(lambda: "global pass" in log.read_text() and busy_executor(workers), driver, log).kill()
            assert driver.wait(PATIENCE) == 0, log.read_text()[-3000:]

    (event_log,) = (tmp_path / "events").glob("app-*")
    events = map(json.loads, event_log.read_text().splitlines())
    tasks = [event for event in events if event["Event"] == "SparkListenerTaskEnd"]
    assert "ExecutorLostFailure" in {task["Task End Reason"]["Reason"] for task in tasks}
    assert len({task["Task Info"]["Executor ID"] for task in tasks}) > 1
    assert "resolving dependencies" not in log.read_text()

    run_locally(source, tmp_path / "local")
    tables = published_tables(tmp_path / "cluster")
    assert len(tables["membership"]) == ROWS
    assert tables == published_tables(tmp_path / "local")
