"""Accuracy on labelled sets: python jobs/benchmarks/accuracy.py FOLDER

FOLDER holds a sub-folder for each set, with `policies` (or `customers`) and `truth` files as CSV or Parquet.
A set is run with its `config.toml` or with `FOLDER/<set>.toml` if there is one, and with none otherwise.
Where the truth covers only some clients, a pair counts if either of its records is in it.
Calibration is then measured on generated records. A few sets are known by name:

book        every CSV file but the truth is a source, and the truth has each record's `party_type`
exports     every file must give what `reference_plain.csv` gives, or be refused
golden      each file's golden records are shown
hard-cases  is planted in generated records
real-life   each file of cases is planted in generated records, with its SSNs and without
write-up    has no ids or truth, and is run with the weighted scorer
"""

import argparse
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from pyspark.sql import SparkSession

import policyfold
from pairwise import pairwise
from planted_cases import failures, planted, without_ssns
from policyfold.config.masking import mask_ssns
from policyfold.config.settings import Config
from policyfold.spark.session import spark_session
from policyfold.synthetic.store import generate_tables

WRITE_UP_KINDS = ("given_name", "middle_name", "surname", "street", "city", "state", "postcode", "ssn")
WRITE_UP_WEIGHTS = (0.18, 0.15, 0.20, 0.05, 0.05, 0.10, 0.02, 0.25)
BANDS = (0, 0.05, 0.2, 0.5, 0.8, 0.95, 0.99, 1)


class Bench:
    def __init__(self, spark: SparkSession, work: Path) -> None:
        self._spark, self._work = spark, work

    def run(self, name: str, source: Path | list[Path] | pd.DataFrame, config: Config = None) -> pd.DataFrame:
        if isinstance(source, pd.DataFrame):
            source.to_parquet(path := self._work / f"{name}.parquet", index=False)
            source = path
        policyfold.run(source, self._work / name, config)
        return self.table(name, "membership").set_index("record_id")

    def table(self, name: str, table: str) -> pd.DataFrame:
        return pd.DataFrame(self._spark.read.format("delta").load(str(self._work / name / table)).toPandas())


def read(path: Path) -> pd.DataFrame:
    return (
        pd.read_parquet(path) if path.suffix == ".parquet" else pd.read_csv(path, dtype=str, na_filter=False)
    )


def clients_of(truth: pd.DataFrame) -> "pd.Series[str]":
    return truth.set_index(truth.columns[0]).iloc[:, 0]


def show(name: str, client: "pd.Series[str]", group: "pd.Series[int]") -> None:
    # A truth that is by row does not know the second person of a joint name.
    group = group[group.index.isin(client.index) | ~group.index.str.contains("#")]
    found = pairwise(client.reindex(group.index), group)
    print(
        f"{name:12} {len(group):>9,} records  precision {found.precision:.4f}  recall {found.recall:.4f}  "
        f"F1 {found.f1:.4f}  false {found.false_pairs:,}  missed {found.missed_pairs:,}"
    )


def check_book(bench: Bench, folder: Path) -> None:
    truth = read(folder / "truth.csv").set_index("record_id")
    members = bench.run(folder.name, sorted(set(folder.glob("*.csv")) - {folder / "truth.csv"}))
    found = members.join(
        bench.table(folder.name, "groups").set_index("group_id")["party_type"], on="group_id"
    )
    unmatched, found = truth.index.symmetric_difference(found.index), found[found.index.isin(truth.index)]
    show(folder.name, truth["client"], found["group_id"])
    types = truth["party_type"][found.index]
    print(
        f"{'':12} {(types == found['party_type']).mean():.2%} of party types right; "
        f"{(types.groupby(found['group_id']).nunique() > 1).sum()} groups of mixed type; "
        f"{len(unmatched)} records missing or extra"
    )


def check_exports(bench: Bench, folder: Path) -> None:
    def result(path: Path) -> object:
        groups = bench.run(path.name, path)["group_id"].to_dict()
        values = bench.table(path.name, "clients").drop(columns="taken_from").sort_values("group_id")
        return groups, [sorted(map(str, row)) for row in values.to_numpy()]

    reference = result(folder / "reference_plain.csv")
    for path in sorted(set(folder.iterdir()) - {folder / "reference_plain.csv"}):
        try:
            verdict = "as the reference" if result(path) == reference else "DIFFERS from the reference"
        except policyfold.RefusedError as error:
            verdict = f"refused: {str(error).splitlines()[0]}"
        print(f"{folder.name:12} {path.name}: {verdict}")


def check_golden(bench: Bench, folder: Path) -> None:
    for path in sorted(folder.iterdir()):
        bench.run(path.name, path)
        for row in (
            bench.table(path.name, "clients").drop(columns=["group_id", "run_id", "taken_from"]).to_numpy()
        ):
            print(f"{folder.name:12} {path.name}: {mask_ssns(' | '.join(filter(None, row)))}")


def check_real_life(bench: Bench, folder: Path, seed: int) -> None:
    policies = generate_tables(20_000, seed)[0].to_pandas()
    for path in sorted(folder.glob("*.csv")):
        given = read(path)
        if "ssn" not in given:
            groups = bench.run(path.name, path)["group_id"].nunique()
            print(f"{folder.name:12} {path.name}, alone: {len(given)} people in {groups} groups")
            continue
        for label, cases in (("with SSNs", given), ("without", without_ssns(given))):
            group = bench.run(f"{path.stem} {label}", planted(policies, cases))["group_id"]
            if "case" in cases:
                wrong, missed = failures(cases, group)
                result = f"{cases['case'].nunique()} cases; wrong merges {wrong}; misses {missed}"
            else:
                result = f"{len(cases)} people in {group[cases['policy_id']].nunique()} groups"
            print(f"{folder.name:12} {path.name}, {label}: {result}")


def check_set(bench: Bench, folder: Path, seed: int) -> None:
    checks: dict[str, Callable[[Bench, Path], None]] = {
        "book": check_book,
        "exports": check_exports,
        "golden": check_golden,
        "real-life": partial(check_real_life, seed=seed),
    }
    if check := checks.get(folder.name):
        check(bench, folder)
        return
    source = next((path for name in ("policies", "customers") for path in folder.glob(f"{name}.*")), None)
    if source is None:
        print(f"{folder.name:12} skipped: it has no file of policies")
        return
    if folder.name == "write-up":
        specs = zip(read(source).columns, WRITE_UP_KINDS, WRITE_UP_WEIGHTS, strict=True)
        fields = {column: {"kind": kind, "weight": weight} for column, kind, weight in specs}
        group = bench.run(folder.name, source, {"fields": fields, "threshold": 75})["group_id"]
        print(f"write-up     {group.nunique()} groups; rows 0 to 3 are in {group[list('0123')].nunique()}")
        return
    truth = read(next(folder.glob("truth.*")))
    if folder.name == "hard-cases":
        policies, others = (table.to_pandas() for table in generate_tables(20_000, seed))
        group = bench.run(folder.name, pd.concat([policies, read(source)]))["group_id"]
        group = group[group.isin(group[clients_of(truth).index])]
        show(folder.name, pd.concat([clients_of(others), clients_of(truth)]), group)
        return
    config = next(filter(Path.exists, (folder / "config.toml", folder.with_suffix(".toml"))), None)
    show(
        folder.name,
        clients_of(truth),
        bench.run(folder.name, source, config)["group_id"],
    )


def check_generated(bench: Bench, rows: int, seed: int, *, ssn: bool) -> None:
    policies, truth = (table.to_pandas() for table in generate_tables(rows, seed, ssn=ssn))
    name = "generated" if ssn else "no-ssn"
    client, members = clients_of(truth), bench.run(name, policies)
    members = members[members.index.isin(client.index)]
    show(name, client, members["group_id"])
    members["client"] = client
    review = bench.table(name, "review").sort_values("doubt", ascending=False)
    show_calibration(members, review)
    show_review(members, review[: rows // 100])


def show_calibration(members: pd.DataFrame, review: pd.DataFrame) -> None:
    """A member is right if most of the rest of its group is its client; a near miss, if the two are one."""
    size = members.groupby("group_id")["client"].transform("size")
    own = members.groupby(["group_id", "client"])["client"].transform("size")
    held = pd.DataFrame({"score": members["score"], "same": own - 1 >= (size - 1) / 2})[size > 1]
    near = review[review["reason"] == "near miss"]
    sides = [members["client"][near[column]].to_numpy() for column in ("record_id", "other_record_id")]
    scored = pd.concat([held, pd.DataFrame({"score": near["score"], "same": sides[0] == sides[1]})])
    bands = scored.groupby(pd.cut(scored["score"], BANDS, include_lowest=True), observed=True)
    print(
        bands.agg(cases=("same", "size"), mean_score=("score", "mean"), truly_same=("same", "mean")).round(4)
    )


def show_review(members: pd.DataFrame, first_rows: pd.DataFrame) -> None:
    """An error is a client in several groups, or a group of several clients."""
    groups, clients = members.groupby("client")["group_id"], members.groupby("group_id")["client"]
    errors = int((groups.nunique() > 1).sum() + (clients.nunique() > 1).sum())
    one, other = (
        members.loc[first_rows[column]].reset_index() for column in ("record_id", "other_record_id")
    )
    same_client, same_group = (np.equal(one[column], other[column]) for column in ("client", "group_id"))
    caught = (
        one["client"][same_client & ~same_group].nunique()
        + one["group_id"][same_group & ~same_client].nunique()
    )
    print(f"review's first {len(first_rows):,} rows name {caught:,} of {errors:,} errors")
    first_merge, among_first = (
        np.flatnonzero(same_group & ~same_client)[:1] + 1,
        (same_client != same_group)[:100],
    )
    print(f"{among_first.sum()} of its first 100 are errors; the first wrong merge is row {first_merge}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rows", type=int, default=100_000, help="generated records")
    parser.add_argument("--seed", type=int, default=101)
    parser.add_argument("--only", nargs="+", metavar="SET", help="check just these; one may be `generated`")
    arguments = parser.parse_args()
    with spark_session() as spark, tempfile.TemporaryDirectory() as work:
        bench = Bench(spark, Path(work))
        for folder in sorted(path for path in arguments.folder.iterdir() if path.is_dir()):
            if not arguments.only or folder.name in arguments.only:
                check_set(bench, folder, arguments.seed)
        if not arguments.only or "generated" in arguments.only:
            for ssn in (True, False):
                check_generated(bench, arguments.rows, arguments.seed, ssn=ssn)


if __name__ == "__main__":
    main()
