"""Time policyfold and Splink as whole processes, one after another, on the same generated stores."""

import argparse
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import psutil
import pyarrow as pa
import pyarrow.parquet as pq
from deltalake import DeltaTable

from night_changes import next_night
from pairwise import pairwise
from policyfold.config.errors import PolicyfoldError
from policyfold.synthetic.clerk import FILLER_VALUES
from policyfold.synthetic.region import DIRECTIONS, STREET_TYPES
from policyfold.synthetic.store import ROW_GROUP_ROWS, generate
from skewed_stores import CHAIN_CLIENT, IDENTICAL_CLIENT, chained, one_surname, skew

CONTENDERS = ["policyfold", "splink-spark", "splink-duckdb"]
SPLINK_THRESHOLD = 0.95
SWEPT_THRESHOLDS = [0.02, 0.2, 0.5, 0.8, 0.9, 0.95, 0.99, 0.999, 0.9999, 0.99999, 0.999999]
# Splink is told every filler and abbreviation in the store. policyfold has most of them built in.
SPLINK_VOCABULARY = json.dumps({"fillers": FILLER_VALUES, "abbreviations": STREET_TYPES | DIRECTIONS})
RUN = (sys.executable, "-m", "policyfold", "run")
SAMPLE_SECONDS = 0.25
NIGHTLY_SHARE = 0.01
POLICIES, TRUTH = "policies.parquet", "truth.parquet"
PLANTED = {IDENTICAL_CLIENT: "identical_groups", CHAIN_CLIENT: "chain_groups"}
HOSTILE: dict[str, Callable[..., tuple[pa.Table, pa.Table]]] = {
    "skewed": skew,
    "one-surname": lambda policies, truth, seed: one_surname(policies, truth),
    "chain": chained,
}

Figures = dict[str, float]


@dataclass
class Result:
    rows: int
    store: str
    contender: str
    figures: Figures = field(default_factory=dict)
    error: str | None = None


def timed(command: list[str | Path], log: Path, **environment: str) -> Figures:
    """Seconds, and the peak resident memory of the largest process of each role."""
    figures: Figures = {}
    with log.open("w") as file:
        start = time.perf_counter()
        process = psutil.Popen(command, stdout=file, stderr=file, env=os.environ | environment)
        while True:
            for role, megabytes in memory_by_role(process):
                figures[role] = max(figures.get(role, 0), megabytes)
            with suppress(psutil.TimeoutExpired):
                status = process.wait(SAMPLE_SECONDS)
                break
    if status:
        raise subprocess.SubprocessError(f"exit status {status}\n{log.read_text(errors='replace')[-2000:]}")
    return {"seconds": round(time.perf_counter() - start, 1), **figures}


def memory_by_role(driver: psutil.Process) -> Iterator[tuple[str, int]]:
    with suppress(psutil.Error):
        yield "driver_mb", driver.memory_info().rss >> 20
        for child in driver.children(recursive=True):
            with suppress(psutil.Error):
                if child.name() == "java":
                    yield "jvm_mb", child.memory_info().rss >> 20
                elif {"policyfold.lake.daemon", "pyspark.daemon", "pyspark.worker"} & set(child.cmdline()):
                    yield "worker_mb", child.memory_info().rss >> 20


def graded(store: Path, membership: pd.DataFrame) -> Figures:
    truth = pd.read_parquet(store / TRUTH)
    both = truth.merge(membership, left_on="policy_id", right_on="record_id")
    if not len(truth) == len(membership) == len(both) == both["record_id"].nunique():
        raise subprocess.SubprocessError("the output does not hold every record exactly once")
    # The identical records, or the chain, make so many pairs that they would hide every error.
    planted = both["client"].isin(PLANTED)
    counted = both[~(planted & both.duplicated("client"))] if planted.any() else both
    accuracy = pairwise(counted["client"].to_numpy(), counted["group_id"].to_numpy())
    figures = {
        name: getattr(accuracy, name) for name in ("precision", "recall", "f1", "false_pairs", "missed_pairs")
    }
    groups = both[planted].groupby("client")["group_id"].nunique()
    return figures | {PLANTED[str(client)]: int(count) for client, count in groups.items()}


def read_table(path: Path, *columns: str) -> pd.DataFrame:
    return pd.DataFrame(DeltaTable(path).to_pyarrow_dataset().to_table(columns=list(columns)).to_pandas())


def recorded(output: Path) -> Figures:
    """The seconds of the last run's stages, what it cut, and the size of the tables."""
    run = read_table(output / "runs", "run_id", "timings", "cuts").sort_values("run_id").iloc[-1]
    size = sum(file.stat().st_size for file in output.rglob("*.parquet"))
    return (
        {f"{stage} s": seconds for stage, seconds in run["timings"]}
        | dict(run["cuts"])
        | {"tables_mb": size >> 20}
    )


def run_policyfold(store: Path, output: Path) -> Figures:
    figures = timed([*RUN, store / POLICIES, "--output", output], output.with_suffix(".log")) | recorded(
        output
    )
    return figures | graded(store, read_table(output / "membership", "record_id", "group_id"))


def run_splink(store: Path, backend: str, thresholds: list[float], scratch: Path) -> Figures:
    """The figures at whichever of the thresholds the truth favours. A sweep is not timed."""
    with TemporaryDirectory(dir=scratch) as folder:
        output = Path(folder, "groups")
        command: list[str | Path] = [
            sys.executable,
            Path(__file__).with_name("splink_peer.py"),
            store / POLICIES,
            "--output",
            output,
        ]
        command += [
            "--backend",
            backend,
            "--vocabulary",
            SPLINK_VOCABULARY,
            "--thresholds",
            *map(str, thresholds),
        ]
        figures = timed(command, output.with_suffix(".log"))
        grades = [
            graded(store, pd.read_parquet(output / f"{p}.parquet")) | {"threshold": p} for p in thresholds
        ]
    return (figures if len(thresholds) == 1 else {}) | max(grades, key=lambda grade: grade["f1"])


def derived_store(plain: Path, name: str, change: Callable[..., tuple[pa.Table, pa.Table]]) -> Path:
    folder = plain.with_name(f"{plain.name}-{name}")
    if not (folder / POLICIES).exists():
        policies, truth = change(pq.read_table(plain / POLICIES), pq.read_table(plain / TRUTH))
        folder.mkdir(exist_ok=True)
        pq.write_table(truth, folder / TRUTH)
        pq.write_table(policies, folder / "unfinished", row_group_size=ROW_GROUP_ROWS)
        (folder / "unfinished").rename(folder / POLICIES)
    return folder


def trials(
    rows: int, args: argparse.Namespace, scratch: Path
) -> Iterator[tuple[str, str, Callable[[], Figures]]]:
    """Each trial's store, contender and the call that runs it."""
    plain, output = (args.work or scratch) / f"{rows}-rows-seed-{args.seed}", scratch / "clients"
    if not (plain / POLICIES).exists():
        generate(rows, args.seed, plain)
    if "policyfold" in args.contenders:
        yield "plain", "policyfold", partial(run_policyfold, plain, output)
        if args.second_night:
            night = derived_store(plain, "night", partial(next_night, share=NIGHTLY_SHARE, seed=args.seed))
            yield "second night", "policyfold", partial(run_policyfold, night, output)
        for name in args.hostile:
            hostile = derived_store(plain, name, partial(HOSTILE[name], seed=args.seed))
            yield name, "policyfold", partial(run_policyfold, hostile, scratch / name)
    backends = [backend for backend in ("spark", "duckdb") if f"splink-{backend}" in args.contenders]
    for backend in backends:
        yield "plain", f"splink-{backend}", partial(run_splink, plain, backend, [SPLINK_THRESHOLD], scratch)
    if args.best_threshold:
        yield "plain", "splink-best", partial(run_splink, plain, "duckdb", SWEPT_THRESHOLDS, scratch)


def compare(rows: int, args: argparse.Namespace) -> list[Result]:
    results = []
    with TemporaryDirectory(dir=args.work) as scratch:
        for store, contender, run in trials(rows, args, Path(scratch)):
            print(f"{rows:,} rows, {store}: {contender}", file=sys.stderr)
            try:
                results.append(Result(rows, store, contender, run()))
            except subprocess.SubprocessError as error:
                results.append(Result(rows, store, contender, error=str(error)))
            print(f"  {results[-1].error or results[-1].figures}", file=sys.stderr)
    peer = next(
        (result.figures.get("seconds") for result in results if result.contender == "splink-spark"), None
    )
    for result in results:
        if peer and "seconds" in result.figures:
            result.figures["vs_splink_spark"] = round(peer / result.figures["seconds"], 2)
    return results


def flattened(result: Result) -> dict[str, object]:
    row = asdict(result)
    figures = row.pop("figures")
    return row | dict(figures)


def as_table(results: list[Result]) -> str:
    formats = {"seconds": "{:.1f}", "vs_splink_spark": "{:.2f}x", "threshold": "{:g}"}
    formats |= dict.fromkeys(["precision", "recall", "f1"], "{:.5f}")
    counts = ["false_pairs", "missed_pairs", *PLANTED.values(), "worker_mb", "driver_mb", "jvm_mb"]
    formats |= dict.fromkeys(counts, "{:,.0f}")
    table = pd.DataFrame(
        {"rows": f"{result.rows:,}", "store": result.store, "contender": result.contender}
        | {
            name: form.format(result.figures[name]) if name in result.figures else None
            for name, form in formats.items()
        }
        | {"error": result.error and result.error.splitlines()[0]}
        for result in results
    )
    return table.dropna(axis="columns", how="all").fillna("-").to_string(index=False)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--rows", type=int, action="append", help="size of a store; repeat for several (default: 1000000)")
    add("--seed", type=int, default=1)
    add("--work", type=Path, help="keep the generated stores here, and reuse them")
    add("--contenders", nargs="+", choices=CONTENDERS, default=CONTENDERS)
    add(
        "--best-threshold",
        action="store_true",
        help="add Splink at the threshold that the truth favours, untimed",
    )
    add(
        "--second-night",
        action="store_true",
        help="add policyfold on the same output after 1%% of records change",
    )
    parser.set_defaults(hostile=[])
    for name in HOSTILE:
        add(
            f"--{name}",
            dest="hostile",
            action="append_const",
            const=name,
            help=f"add policyfold on the {name} store",
        )
    add("--json", action="store_true", help="print JSON instead of a table")
    args = parser.parse_args()
    if (args.second_night or args.hostile) and "policyfold" not in args.contenders:
        parser.error("a second night and the hostile stores need policyfold among the contenders")
    return args


def main() -> int:
    args = parse_arguments()
    if args.work:
        args.work.mkdir(parents=True, exist_ok=True)
    try:
        results = [result for rows in args.rows or [1_000_000] for result in compare(rows, args)]
    except PolicyfoldError as error:
        print(error, file=sys.stderr)
        return error.exit_status
    print(json.dumps(list(map(flattened, results)), indent=2) if args.json else as_table(results))
    return int(any(result.error for result in results))


if __name__ == "__main__":
    sys.exit(main())
