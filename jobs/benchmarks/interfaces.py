"""Time a first run through each interface, input format and scorer, as whole processes, one after another."""

import argparse
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import pyarrow.csv
import pyarrow.parquet as pq

from benchmark import POLICIES, RUN, Figures, recorded, timed
from connect_server import connect_server
from policyfold.spark.jars import spark_submit
from policyfold.synthetic.store import generate

ROOT = Path(__file__).parents[2]
CONNECT = "Spark Connect"
DEFAULTS = ("--properties-file", ROOT / "conf/spark-defaults.conf")
Command = list[str | Path]
# As in a notebook: the user's own session, and a DataFrame.
FROM_PYTHON = """
import sys, policyfold
from pyspark.sql import SparkSession
policyfold.run(SparkSession.builder.getOrCreate().read.parquet(sys.argv[1]), sys.argv[3])
"""


def commands(store: Path) -> dict[str, Command]:
    """Each lacks only its output."""
    parquet, csv, text, script = (store / name for name in (POLICIES, "all.csv", "text.csv", "script.py"))
    policies = pq.read_table(parquet)
    pyarrow.csv.write_csv(policies, csv)
    lines = policies.to_pandas().set_index("policy_id").fillna("")
    (lines["first_name"] + " " + lines["last_name"] + ", " + lines["street"]).rename("line").to_csv(text)
    (store / "text.toml").write_text('id = "policy_id"\n[fields]\nline = { kind = "text" }\n')
    script.write_text(FROM_PYTHON)
    submit: Command = [spark_submit(), *DEFAULTS]
    submit += ["--conf", f"spark.pyspark.python={sys.executable}"]
    return {
        "command line, Parquet": [*RUN, parquet],
        "command line, CSV": [*RUN, csv],
        "command line, weighted scorer": [*RUN, parquet, "--config", ROOT / "conf/weighted.toml"],
        "command line, one text column": [*RUN, text, "--config", store / "text.toml"],
        "spark-submit": [*submit, ROOT / "jobs/nightly.py", parquet],
        "Python, DataFrame": [*submit, script, parquet],
        CONNECT: [*RUN, parquet],
    }


def trial(name: str, command: Command, output: Path) -> Figures:
    """A Connect server is fresh, but its start is not timed."""
    command, log = [*command, "--output", output], output.with_suffix(".log")
    if name != CONNECT:
        return timed(command, log) | recorded(output)
    with connect_server(output.parent, *DEFAULTS) as address:
        return timed(command, log, SPARK_REMOTE=address) | recorded(output)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[10_000, 300_000])
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", default="", help="a word in the names of the trials to run")
    args = parser.parse_args()
    results = []
    for rows in args.rows:
        with TemporaryDirectory(prefix="policyfold-interfaces-") as folder:
            store = Path(folder)
            generate(rows, args.seed, store)
            for number, (name, command) in enumerate(commands(store).items()):
                if args.only in name:
                    figures = trial(name, command, store / f"out{number}")
                    results.append({"rows": rows, "trial": name} | figures)
                    print(results[-1], file=sys.stderr)
    print(pd.DataFrame(results).pivot_table("seconds", "trial", "rows", sort=False).to_string())


if __name__ == "__main__":
    main()
