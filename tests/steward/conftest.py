"""One published store for all the steward's tests, made by the walk-through in the docs."""

import re
import shutil
from contextlib import chdir
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import pytest

import policyfold
from policyfold.synthetic.demo import demo_store, demo_truth
from policyfold.synthetic.store import generate_tables

PAGE = Path(__file__).parents[2] / "docs" / "steward.md"
MARKUP = "<img src=x onerror=alert(1)>[red]\x1b[2J"
PLANTED = {
    # The largest group, so that the report shows it: markup, and SSNs where none should be.
    **{
        record_id: ("Zelda", "", "Quist", "", "512-34-8871", "1971-05-06", street, city, "OH", postcode)
        for record_id, street, city, postcode in [
            ("512-34-8871", "9 Fir Way", MARKUP, "44101"),
            ("x' OR '1'='1 ${a}", "SSN512348871", "Lorain", "44101"),
            ("Z2", "9 Fir Way", "Lorain", "512348871"),
            *((f"Z{number}", "9 Fir Way", "Lorain", "44101") for number in range(3, 40)),
        ]
    },
    # Namesakes at one address, whom a record with only the name and the address fits equally.
    "N1": (
        "Ignatius",
        "",
        "Pemberwick",
        "",
        "401-22-9134",
        "1950-02-11",
        "3 Quay St",
        "Berea",
        "OH",
        "44017",
    ),
    "N2": (
        "Ignatius",
        "",
        "Pemberwick",
        "",
        "633-70-2758",
        "1979-10-23",
        "3 Quay St",
        "Berea",
        "OH",
        "44017",
    ),
}


@dataclass(frozen=True)
class Store:
    folder: Path
    records: pd.DataFrame
    truth: pd.DataFrame

    @property
    def out(self) -> Path:
        return self.folder / "out"


def _steps() -> list[str]:
    return re.findall(r"```python\n(.*?)```", PAGE.read_text(), re.DOTALL)


@pytest.fixture(scope="session")
def store(spark, tmp_path_factory) -> Store:
    policies, truth = (table.to_pandas() for table in generate_tables(1000, 3))
    planted = pd.DataFrame([(name, *values) for name, values in PLANTED.items()], columns=policies.columns)
    clients = planted[["policy_id"]].assign(client=planted["ssn"].str[-4:])
    records = pd.concat([policies, demo_store().to_pandas(), planted], ignore_index=True)
    folder = tmp_path_factory.mktemp("steward")
    records.to_parquet(folder / "policies.parquet")
    with chdir(folder):
        exec(_steps()[0], {})
    return Store(folder, records, pd.concat([truth, demo_truth().to_pandas(), clients], ignore_index=True))


@pytest.fixture(scope="session")
def walked(spark, store, tmp_path_factory) -> dict:
    """The walk-through's variables at its end, in a copy of the store with two more overrides."""
    folder = shutil.copytree(store.folder, tmp_path_factory.mktemp("walk") / "copy")
    policyfold.override(folder / "out", "different", "P05", "P06")
    policyfold.override(folder / "out", "same", "P01", "P16")
    names = {"spark": spark, "policyfold": policyfold, "out": folder / "out"}
    with chdir(folder):
        exec("\n".join(_steps()[1:]), names)
    return names | {"page": folder / "report.html"}
