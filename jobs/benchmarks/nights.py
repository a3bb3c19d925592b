"""Check that incremental nights agree with `--full`, and that untouched clients keep their ids.

python jobs/benchmarks/nights.py [--rows 100000] [--nights 10] [--share 0.01] [--seed 1]
"""

import argparse
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import SparkSession

import policyfold
from night_changes import next_night
from pairwise import pairwise
from policyfold.spark.session import spark_session
from policyfold.synthetic.store import generate_tables

LEAST_AGREEMENT = 0.9999


def publish(spark: SparkSession, policies: pa.Table, folder: Path, *, full: bool = False) -> pd.DataFrame:
    """Run on a snapshot, and give its records with their `group_id`, by record id."""
    pq.write_table(policies, folder / "policies.parquet")
    run = policyfold.run(folder / "policies.parquet", folder / "out", full=full)
    print(f"{str(run).splitlines()[0]} Regrouped {run.counts['regrouped']:,}.", flush=True)
    membership = spark.read.format("delta").load(str(folder / "out" / "membership"))
    ids = pd.DataFrame(
        membership.select("record_id", "group_id").collect(), columns=["policy_id", "group_id"]
    )
    records: pd.DataFrame = policies.to_pandas().fillna("")
    return records.merge(ids, on="policy_id").set_index("policy_id").sort_index()


def untouched_clients(before: pd.DataFrame, after: pd.DataFrame) -> tuple[int, int]:
    """How many groups hold exactly the records that they held, unedited, and how many kept their id."""
    old, new = _ids_by_content(before), _ids_by_content(after)
    same = old.keys() & new.keys()
    return len(same), sum(old[content] == new[content] for content in same)


def _ids_by_content(records: pd.DataFrame) -> dict[int, int]:
    hashes = pd.util.hash_pandas_object(records.drop(columns="group_id"))
    return {
        int(content): int(str(group)) for group, content in hashes.groupby(records["group_id"]).sum().items()
    }


def simulate(spark: SparkSession, folder: Path, rows: int, nights: int, share: float, seed: int) -> bool:
    policies, truth = generate_tables(rows, seed)
    tonight, lost = publish(spark, policies, folder), 0
    for night in range(1, nights + 1):
        policies, truth = next_night(policies, truth, share, seed + night)
        last_night, tonight = tonight, publish(spark, policies, folder)
        untouched, kept = untouched_clients(last_night, tonight)
        print(f"  {kept:,} of {untouched:,} untouched clients kept their id.")
        lost += untouched - kept
    full = publish(spark, policies, folder, full=True)
    untouched, kept = untouched_clients(tonight, full)
    agreement = pairwise(full["group_id"], tonight["group_id"]).f1
    print(f"  {kept:,} of {untouched:,} untouched clients kept their id.")
    print(f"Pairwise F1 between {nights} nights and --full: {agreement:.6f} (at least {LEAST_AGREEMENT}).")
    return agreement >= LEAST_AGREEMENT and not lost and kept == untouched


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--nights", type=int, default=10)
    parser.add_argument("--share", type=float, default=0.01, help="of the records, changed each night")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    with spark_session() as spark, TemporaryDirectory(prefix="policyfold-nights-") as folder:
        passed = simulate(spark, Path(folder), **vars(options))
    sys.exit(0 if passed else 1)


if __name__ == "__main__":
    main()
