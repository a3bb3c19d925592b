"""The whole method on a pandas frame, with no JVM."""

from functools import cache

import pandas as pd
import pyarrow as pa

from policyfold.clustering.constraints import Overrides
from policyfold.clustering.one_table import cluster_table
from policyfold.config.columns import FIELD_SEPARATOR
from policyfold.config.settings import load_settings
from policyfold.fields.fillers import filler_hashes, shared_values
from policyfold.fields.kinds import HEADERS
from policyfold.fields.layout import Layout
from policyfold.scoring.model import Model
from policyfold.scoring.training.sample import Sample, SamplingRates, drawn
from policyfold.scoring.training.train import train_model
from policyfold.sources.inference import resolve_columns
from policyfold.stages.clean_table import clean_table
from policyfold.synthetic.store import generate_tables


def cleaned_table(frame, columns):
    ids = frame[columns.id] if columns.id else pd.Series(range(len(frame))).astype(str)
    names = [*columns.fields, *filter(None, [columns.recency])]
    typed = [FIELD_SEPARATOR.join(row) for row in frame[names].fillna("").to_numpy().tolist()]
    return clean_table(pa.table({"record_id": ids.tolist(), "typed": typed}), Layout.of(columns))


def fit(frame, config=None):
    """The cleaned table and its model."""
    settings = load_settings(config)
    columns = resolve_columns(list(frame.columns), settings, HEADERS)
    table, layout = cleaned_table(frame, columns), Layout.of(columns)
    shares = SamplingRates.of(len(table), layout)
    sample = Sample.of(drawn(table, shares)["cleaned"].combine_chunks(), shares)
    fillers = filler_hashes(shared_values(table, layout), layout)["mark"].to_pylist()
    return table, train_model(
        Model(columns=columns, settings=settings, learned_from=len(table), fillers=fillers),
        sample,
    )


def group(frame, config=None, overrides=None):
    """A row for each record, indexed by id. `first_id` labels its group."""
    table, model = fit(frame, config)
    return cluster_table(table, model, overrides or Overrides()).to_pandas().set_index("record_id")


def clusters(grouped):
    return {frozenset(ids) for ids in grouped.groupby("first_id").groups.values()}


def people(*rows, columns="first_name middle_name last_name suffix ssn dob street city zip"):
    """From lines of values parted by `|`. Ids are row numbers."""
    return pd.DataFrame([row.split("|") for row in rows], columns=columns.split())


@cache
def generated(rows, seed):
    """A generated store and its true clients. Callers must not change them."""
    policies, truth = generate_tables(rows, seed)
    return policies.to_pandas(), truth.to_pandas()["client"]
