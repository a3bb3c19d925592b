"""What one run leaves for the next, in the private tables."""

import pandas as pd
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F

from policyfold.scoring.model import Model
from policyfold.tables.location import Location

# The columns of `state_records` beyond those of a cleaned record.
PLACEMENT = ["fingerprint", "neighbourhood", "keys", "profile", "leader_id", "run_id"]


def fingerprint() -> Column:
    return F.xxhash64("typed")


def read_model(out: Location, version: int | None = None) -> Model:
    return Model.model_validate_json(out.read("state_model", version).select("model").collect()[0][0])


def model_row(spark: SparkSession, model: Model, run_id: int) -> DataFrame:
    # Not a literal: it holds personal values, and query plans end up in logs.
    return spark.createDataFrame(
        pd.DataFrame({"run_id": [run_id], "model": [model.model_dump_json(indent=1)]}),
        "run_id bigint, model string",
    ).coalesce(1)
