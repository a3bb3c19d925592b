"""The `check_*` files here start whole processes and take minutes, so pytest runs them only when named."""

import os
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def plain_environment() -> dict[str, str]:
    """The environment without what a session in this process leaves there."""
    return {name: value for name, value in os.environ.items() if "SPARK" not in name and name != "PYTHONPATH"}


@pytest.fixture(scope="session")
def run_locally(plain_environment):
    def run(source: Path, out: Path, python: str | Path = sys.executable, **variables: str) -> None:
        command = [python, "-m", "policyfold", "run", source, "--output", out]
        subprocess.run(command, env=plain_environment | {"POLICYFOLD_TRACE": "1"} | variables, check=True)

    return run


@pytest.fixture(scope="session")
def published_tables():
    """What two runs on one input must agree on. Scores may differ in their last digits between numpys."""
    from deltalake import DeltaTable

    def read(out: Path) -> dict[str, list]:
        tables = {}
        for name in ("membership", "groups", "clients", "history", "review"):
            rows = DeltaTable(out / name).to_pyarrow_table().to_pandas().round(6)
            tables[name] = sorted(rows.astype(str).itertuples(index=False, name=None))
        runs = DeltaTable(out / "runs").to_pyarrow_table().sort_by("run_id").to_pylist()
        return tables | {"runs": [(run["status"], run["mode"], dict(run["counts"])) for run in runs]}

    return read
