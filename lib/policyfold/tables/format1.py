"""Reads what 0.2.0 and earlier stored as if it were format 2. The next run then writes format 2.

Format 1 has one unnamed source, one record for each row, and raw values packed in the order of the header.
"""

import json
from math import log2
from typing import Any

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from policyfold.config.columns import UNNAMED, Columns
from policyfold.config.schema import Schema
from policyfold.config.settings import Settings
from policyfold.fields.headers.meanings import is_policy, schema_names
from policyfold.fields.layout import Layout
from policyfold.fields.recency import COUNTER, INSTANT
from policyfold.spark.sql import struct_hash, text_struct


def configuration(stored: str) -> dict[str, Any]:
    """Convert the JSON in `runs.configuration`."""
    settings, columns = _settings_and_columns(json.loads(stored))
    return {"settings": settings, "sources": {UNNAMED: columns}}


def model(stored: dict[str, Any]) -> dict[str, Any]:
    """Convert a stored model. Its schema has version 0, which keeps the layout of its cleaned records."""
    settings, columns = _settings_and_columns(stored)
    schema = Schema.of({UNNAMED: columns}).model_copy(update={"version": 0})
    # The comparison levels that format 1 lacks get their prior weights.
    for field in Layout(schema).fields if stored["weights"] else ():
        contexts = stored["weights"]["slots"][field.name]["contexts"]
        priors = {
            one.name: {"m": one.m, "u": one.u, "match_weight": log2(one.m / one.u)}
            for one in field.comparison.levels
        }
        contexts |= {name: priors | levels for name, levels in contexts.items()}
    return stored | {"settings": settings, "raw_schema": schema, "text_noise": {"shuffles": True}}


def records(stored: DataFrame, columns: Columns) -> DataFrame:
    """Convert `state_records`, given the columns of the run that wrote it."""
    names = [*columns.names.values(), *["recency"] * bool(columns.recency)]
    values = {name: f"get(split(typed, chr(31)), {at})" for at, name in enumerate(names)}
    if stored_time := values.get("recency"):
        # Format 1 has a counter's padded digits, or a time's microseconds with 10^17 added.
        instant = f"concat('{INSTANT}', try_cast({stored_time} AS bigint) - {10**17})"
        values["recency"] = f"if({stored_time} LIKE '%.%', concat('{COUNTER}', {stored_time}), {instant})"
    values |= {"policy": "record_id"} if columns.policy else {}
    raw = text_struct(Schema.of({UNNAMED: columns}).raw_names, values)
    added = {"source": F.lit(UNNAMED), "party": F.lit(1).cast("bigint"), "raw": raw}
    return stored.withColumns(added).withColumn("fingerprint", struct_hash("raw", values)).drop("typed")


def _settings_and_columns(stored: dict[str, Any]) -> tuple[Settings, Columns]:
    given, old = stored["settings"], stored["columns"]
    settings = Settings.model_validate(given | ({"encoding": None} if given["encoding"] == "utf-8" else {}))
    return settings, Columns(
        id=[old["id"]] if old["id"] else [],
        policy=old["id"] if is_policy(old["id"] or "") else None,
        recency=old["recency"],
        fields=old["fields"],
        names=schema_names({header: field["kind"] for header, field in old["fields"].items()}),
        ignored=old["ignored"],
        recency_day_first=settings.recency_day_first,
        settings=settings.of_source(UNNAMED),
    )
