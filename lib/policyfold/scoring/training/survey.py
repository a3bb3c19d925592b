"""The one pass over all the records that training needs: it takes the sample and finds shared fillers.

It runs as a map and a reduce. It also notices repeated ids, since it is the first step to see them all.
"""

import numpy as np
import pyarrow as pa

from policyfold.arrays import as_array, hash_strings, integers, mix, run_starts, stack
from policyfold.fields.fillers import FILLERS, initials_by_value, shared_fillers
from policyfold.fields.layout import Layout
from policyfold.scoring.training.sample import SamplingRates, take_sample

# A row is a sampled record (`cleaned`), a filler, or a warning that two ids have the same hash. Its other
# columns are null or 0.
SURVEY = pa.schema([("cleaned", pa.string()), *FILLERS, ("has_repeated_id", pa.bool_())])


def survey_map(cleaned: pa.Table, layout: Layout, rates: SamplingRates) -> dict[str, pa.Table]:
    """Reduce some cleaned records to three small tables, each with a `shuffle_key`."""
    values, sample = initials_by_value(cleaned, layout), take_sample(cleaned, rates)
    block = np.asarray(sample["block_draw"]).view(np.int64)
    return {
        "ids": pa.table({"shuffle_key": hash_strings(as_array(cleaned["record_id"]))}),
        "values": values.append_column("shuffle_key", pa.array(mix(integers(values["value_hash"])))),
        "sample": sample.append_column("shuffle_key", pa.array(mix(block))),
    }


def survey_reduce(tables: dict[str, pa.Table], layout: Layout, rates: SamplingRates) -> pa.Table:
    """Return SURVEY rows from the tables of `survey_map`. All the rows of a `shuffle_key` must be there."""
    found = []
    if "sample" in tables:
        found.append(take_sample(tables["sample"], rates))
    if "values" in tables:
        found.append(shared_fillers(tables["values"], layout))
    ids = np.sort(integers(tables["ids"]["shuffle_key"] if "ids" in tables else []))
    if len(run_starts(ids)) < len(ids):
        found.append(pa.table({"has_repeated_id": [True]}))
    return stack(found, SURVEY)
