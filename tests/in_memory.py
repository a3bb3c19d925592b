"""The whole method on a pandas frame, with no JVM."""

from functools import cache

import pandas as pd
import pyarrow as pa

from policyfold.clustering.one_table import cluster_table
from policyfold.config.columns import FIELD_SEPARATOR
from policyfold.config.settings import load_settings
from policyfold.fields.kinds import HEADERS
from policyfold.fields.layout import Layout
from policyfold.scoring.training.sample import SamplingRates
from policyfold.scoring.training.survey import survey_map, survey_reduce
from policyfold.scoring.training.train import train_model
from policyfold.sources.inference import resolve_columns
from policyfold.stages.clean import clean_table
from policyfold.synthetic.store import generate_tables


def cleaned_table(frame, columns):
    ids = frame[columns.id] if columns.id else pd.Series(range(len(frame))).astype(str)
    names = [*columns.fields, *filter(None, [columns.recency])]
    raw = [FIELD_SEPARATOR.join(row) for row in frame[names].fillna("").to_numpy().tolist()]
    return clean_table(pa.table({"record_id": ids.tolist(), "raw": raw}), Layout(columns))


def fit(frame, config=None):
    """Return the cleaned table and its model."""
    settings = load_settings(config)
    layout = Layout(resolve_columns(list(frame.columns), settings, HEADERS))
    table, rates = cleaned_table(frame, layout.columns), SamplingRates.of(len(frame), layout)
    survey = survey_reduce(survey_map(table, layout, rates), layout, rates)
    return table, train_model(survey, layout, settings, len(frame))


def group(frame, config=None, overrides=()):
    """Return a row for each record, indexed by id. `first_id` labels its group."""
    return cluster_table(*fit(frame, config), overrides)[0].to_pandas().set_index("record_id")


def clusters(grouped):
    return {frozenset(ids) for ids in grouped.groupby("first_id").groups.values()}


def people(*rows, columns="first_name middle_name last_name suffix ssn dob street city zip"):
    """Make a frame from lines with `|` between their values. Ids are row numbers."""
    return pd.DataFrame([row.split("|") for row in rows], columns=columns.split())


@cache
def generated(rows, seed):
    """Return a generated store and its true clients. Callers must not change them."""
    policies, truth = generate_tables(rows, seed)
    return policies.to_pandas(), truth.to_pandas()["client"]
