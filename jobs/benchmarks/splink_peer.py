"""Splink 5, set up for a generated store as a careful user would: clean, train, predict, cluster, write.

Writes OUTPUT/<threshold>.parquet (record_id, group_id) for each threshold. The benchmark runs this.
"""

import argparse
import json
import logging
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq
import splink
import splink.comparison_level_library as levels
import splink.comparison_library as comparisons

KEYS = [
    "ssn",
    "last_name dob",
    "first_name dob",
    "dob zip",
    "first_name last_name zip",
    "street zip",
    "street first_name",
    "street last_name",
]
# These make a number of pairs that grows with the square of the store.
SMALL_STORE_KEYS = [
    "first_name last_name",
    "dob",
    "first_name substr(last_name,1,2) zip",
    "substr(first_name,1,2) last_name zip",
]
SMALL_STORE_ROWS = 200_000


def cleaning_query(source: str, vocabulary: dict[str, Any], replace_all: str) -> str:
    def without(column: str, pattern: str, replacement: str = "") -> str:
        return f"regexp_replace({column}, '{pattern}', '{replacement}'{replace_all})"

    names = ("first_name", "middle_name", "last_name", "suffix", "dob", "street")
    plain = {name: f"upper(trim({name}))" for name in names}
    plain |= {"ssn": without("ssn", "[^0-9]"), "zip": without("zip", "-.*")}
    for name, fillers in vocabulary["fillers"].items():
        listed = ", ".join(f"'{filler.upper()}'" for filler in fillers)
        plain[name] = f"case when {plain[name]} not in ({listed}) then {plain[name]} end"
    street = without(plain["street"], " #| UNIT ", " APT ")
    for word, short in vocabulary["abbreviations"].items():
        street = f"replace({street}, ' {word.upper()}', ' {short.upper()}')"
    columns = plain | {
        "street": street,
        "middle_name": f"substr({plain['middle_name']}, 1, 1)",
        "dob": f"replace({plain['dob']}, '-', '')",
        "ssn": f"case when length({plain['ssn']}) > 4 then {plain['ssn']} end",
        "ssn_end": f"right({plain['ssn']}, 4)",
    }
    cleaned = ", ".join(f"nullif({value}, '') as {name}" for name, value in columns.items())
    return f"select policy_id as unique_id, {cleaned} from {source}"


def load_into_duckdb(source: Path, vocabulary: dict[str, Any], scratch: Path) -> Any:
    import duckdb

    connection = duckdb.connect(config={"temp_directory": str(scratch)})
    connection.read_parquet(str(source)).create_view("policies")
    connection.execute("create table records as " + cleaning_query("policies", vocabulary, ", 'g'"))
    return splink.DuckDBAPI(connection).register("records")


def load_into_spark(source: Path, vocabulary: dict[str, Any], scratch: Path) -> Any:
    import psutil
    from pyspark.sql import SparkSession
    from splink.backends.spark import similarity_jar_location

    partitions = 4 * psutil.cpu_count()
    settings = {
        "spark.master": "local[*]",
        "spark.driver.memory": f"{psutil.virtual_memory().total // 2**21}m",  # half of the machine
        "spark.jars": similarity_jar_location(),
        "spark.default.parallelism": partitions,
        "spark.sql.shuffle.partitions": partitions,
        "spark.sql.warehouse.dir": str(scratch / "warehouse"),
        "spark.ui.enabled": False,
        "spark.ui.showConsoleProgress": False,
    }
    spark = SparkSession.builder.config(map=settings).getOrCreate()
    spark.sparkContext.setLogLevel("ERROR")
    spark.sparkContext.setCheckpointDir(str(scratch / "checkpoints"))
    spark.read.parquet(str(source)).createTempView("policies")
    records = spark.sql(cleaning_query("policies", vocabulary, "")).cache()
    return splink.SparkAPI(spark_session=spark).register(records)


def field_comparisons() -> list[Any]:
    ssn = [
        levels.NullLevel("ssn_end"),
        levels.ExactMatchLevel("ssn"),
        levels.DamerauLevenshteinLevel("ssn", 1),
        levels.DamerauLevenshteinLevel("ssn", 2),
        levels.ExactMatchLevel("ssn_end"),
        levels.ElseLevel(),
    ]
    # One comparison, or a shared home would count once for its street and again for its ZIP.
    address = [
        levels.And(levels.NullLevel("street"), levels.NullLevel("zip")),
        levels.ExactMatchLevel("street", term_frequency_adjustments=True),
        levels.LevenshteinLevel("street", 2),
        levels.And(levels.ExactMatchLevel("zip"), levels.LevenshteinLevel("street", 9)),
        levels.ExactMatchLevel("zip", term_frequency_adjustments=True),
        levels.ElseLevel(),
    ]
    return [
        comparisons.NameComparison("first_name"),
        comparisons.NameComparison("last_name"),
        comparisons.ExactMatch("middle_name").configure(term_frequency_adjustments=True),
        comparisons.ExactMatch("suffix"),
        comparisons.DamerauLevenshteinAtThresholds("dob", [1, 2]),
        comparisons.CustomComparison(ssn, "ssn"),
        comparisons.CustomComparison(address, "address"),
    ]


def trained_linker(records: Any, rows: int) -> Any:
    keys = KEYS + SMALL_STORE_KEYS if rows <= SMALL_STORE_ROWS else KEYS
    settings = splink.SettingsCreator(
        link_type="dedupe_only",
        comparisons=field_comparisons(),
        blocking_rules_to_generate_predictions=[splink.block_on(*key.split()) for key in keys],
        retain_matching_columns=False,
    )
    linker = splink.Linker(records, settings, log_level=logging.ERROR)
    near_certain = [splink.block_on("ssn"), splink.block_on("first_name", "last_name", "dob")]
    linker.training.estimate_probability_two_random_records_match(near_certain, recall=0.85)
    linker.training.estimate_u_using_random_sampling(max_pairs=1e6, seed=1)
    for rule in near_certain:
        linker.training.estimate_parameters_using_expectation_maximisation(
            rule, estimate_without_term_frequencies=True
        )
    return linker


def write_groups(groups: Any, backend: str, path: Path) -> None:
    columns = ("unique_id as record_id", "cluster_id as group_id")
    if backend == "duckdb":
        groups.as_duckdbpyrelation().select(", ".join(columns)).write_parquet(str(path))
    else:
        groups.as_spark_dataframe().selectExpr(*columns).write.parquet(str(path))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("input", type=Path)
    parser.add_argument("--backend", choices=["duckdb", "spark"], required=True)
    parser.add_argument("--output", type=Path, required=True)
    parser.add_argument("--thresholds", type=float, nargs="+", required=True)
    parser.add_argument(
        "--vocabulary",
        type=json.loads,
        default={"fillers": {}, "abbreviations": {}},
        help='JSON: {"fillers": {column: [value]}, "abbreviations": {word: short form}}',
    )
    args = parser.parse_args()
    args.output.mkdir(parents=True)
    load = load_into_duckdb if args.backend == "duckdb" else load_into_spark
    records = load(args.input.resolve(), args.vocabulary, args.output.resolve() / "scratch")
    linker = trained_linker(records, pq.read_metadata(args.input).num_rows)
    links = linker.inference.predict(threshold_match_probability=min(args.thresholds), warning_mode="never")
    for threshold in args.thresholds:
        groups = linker.clustering.cluster_pairwise_predictions_at_threshold(
            links, threshold_match_probability=threshold
        )
        write_groups(groups, args.backend, args.output / f"{threshold}.parquet")


if __name__ == "__main__":
    main()
