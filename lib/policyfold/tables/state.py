"""The private tables in which one run leaves its records and its model for the next."""

import pandas as pd
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F

from policyfold.scoring.model import Model
from policyfold.tables.location import Location

# What `state_records` holds beyond the columns of a cleaned record.
STATE_COLUMNS = ["fingerprint", "component", "keys", "profile", "leader_id", "run_id"]
# Table format 1 stores two of the columns under other names.
_STORED_NAMES = {"raw": "typed", "component": "neighbourhood"}


def fingerprint() -> Column:
    """Hash a record's raw values, so that a later run can tell whether it was edited."""
    return F.xxhash64("raw")


def to_stored(records: DataFrame) -> DataFrame:
    """Rename columns to the names that `state_records` stores them under."""
    return records.withColumnsRenamed(_STORED_NAMES)


def from_stored(records: DataFrame) -> DataFrame:
    """Undo `to_stored`."""
    return records.withColumnsRenamed({stored: name for name, stored in _STORED_NAMES.items()})


def read_records(out: Location) -> DataFrame:
    """Read `state_records`: every cleaned record, with STATE_COLUMNS."""
    return from_stored(out.read("state_records"))


def read_model(out: Location, version: int | None = None) -> Model:
    """Read the model from `state_model`, at that Delta version or the latest."""
    return Model.model_validate_json(out.read("state_model", version).select("model").collect()[0][0])


def model_row(spark: SparkSession, model: Model, run_id: int) -> DataFrame:
    """Return the one row of `state_model`."""
    # Not a literal: it holds personal values, and query plans end up in logs.
    row = pd.DataFrame({"run_id": [run_id], "model": [model.to_json()]})
    return spark.createDataFrame(row, "run_id bigint, model string").coalesce(1)
