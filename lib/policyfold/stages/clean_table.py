"""From typed records to cleaned ones."""

import pyarrow as pa

from policyfold.arrays import as_array
from policyfold.fields.fillers import initials, value_hashes
from policyfold.fields.layout import Layout
from policyfold.fields.profiles import Profiles
from policyfold.scoring.training.sample import block_draws, single_draws


def clean_table(table: pa.Table, layout: Layout) -> pa.Table:
    """To a table with `typed` it adds `cleaned`, the two draws of the sample, `initials` and the marks."""
    cleaned = layout.clean(as_array(table["typed"]))
    records = Profiles.parse(cleaned)
    added = {
        "cleaned": cleaned,
        "single_draw": single_draws(cleaned),
        "block_draw": block_draws(records, layout),
        "initials": initials(records, layout),
        **value_hashes(records, layout),
    }
    return pa.table({name: table[name] for name in table.column_names} | added)
