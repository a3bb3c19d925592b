"""A store with the hot values that stall a careless job."""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from policyfold.synthetic import rates
from policyfold.synthetic.draws import Numbers, seeded
from policyfold.synthetic.store import require_aligned

SHARED_ADDRESS = {"street": "1200 Commerce Parkway", "city": "Columbus", "state": "OH", "zip": "43215"}
SHARED_SSN = "287-46-5091"
IDENTICAL_CLIENT = "C-identical"
IDENTICAL_RECORD = {
    "first_name": "Thaddeus", "middle_name": "Q", "last_name": "Brightwater", "suffix": None,
    "ssn": "301-58-2764", "dob": "1964-05-21",
    "street": "77 Foundry Lane", "city": "Canton", "state": "OH", "zip": "44702",
}  # fmt: skip


def skew(policies: pa.Table, truth: pa.Table, seed: int) -> tuple[pa.Table, pa.Table]:
    """The same ids, with one address on 30% of records, one SSN on 10%, and 5% (at most 50,000) identical.

    The address and the SSN fall independently of each other, and never on the identical records.
    """
    require_aligned(policies, truth)
    rng, rows = seeded(seed, "skew"), len(policies)
    identical, others = np.split(
        rng.permutation(rows), [min(round(rows * rates.IDENTICAL), rates.MOST_IDENTICAL)]
    )
    for share, values in (
        (rates.SHARE_ONE_ADDRESS, SHARED_ADDRESS),
        (rates.SHARE_ONE_SSN, {"ssn": SHARED_SSN}),
    ):
        policies = _overwrite(policies, rng.choice(others, round(rows * share), replace=False), values)
    return _overwrite(policies, identical, IDENTICAL_RECORD), _overwrite(
        truth, identical, {"client": IDENTICAL_CLIENT}
    )


def _overwrite(table: pa.Table, rows: Numbers, values: Mapping[str, str | None]) -> pa.Table:
    chosen = np.zeros(len(table), dtype=bool)
    chosen[rows] = True
    for name, value in values.items():
        column = pc.if_else(chosen, pa.scalar(value, pa.string()), table[name])
        table = table.set_column(table.column_names.index(name), name, column)
    return table
