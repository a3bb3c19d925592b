"""Stores with the hot values and long chains that stall a careless job."""

from collections.abc import Mapping
from string import ascii_lowercase, digits

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from night_changes import require_aligned
from policyfold.synthetic.draws import Numbers, seeded

SHARE_ONE_ADDRESS, SHARE_ONE_SSN, IDENTICAL, MOST_IDENTICAL = 0.30, 0.10, 0.05, 50_000
SHARED_ADDRESS = {"street": "1200 Commerce Parkway", "city": "Columbus", "state": "OH", "zip": "43215"}
SHARED_SSN = "287-46-5091"
IDENTICAL_CLIENT = "C-identical"
IDENTICAL_RECORD = {
    "first_name": "Thaddeus", "middle_name": "Q", "last_name": "Brightwater", "suffix": None,
    "ssn": "301-58-2764", "dob": "1964-05-21",
    "street": "77 Foundry Lane", "city": "Canton", "state": "OH", "zip": "44702",
}  # fmt: skip
CHAIN_CLIENT = "C-chain"
_CHAIN_SHARE = 0.1
# What a chain edits: each field's alphabet and length.
_CHAIN_FIELDS = {
    "first_name": (ascii_lowercase, 8),
    "last_name": (ascii_lowercase, 10),
    "ssn": (digits[1:], 9),
}


def skew(policies: pa.Table, truth: pa.Table, seed: int) -> tuple[pa.Table, pa.Table]:
    """The same ids, with one address on 30% of records, one SSN on 10%, and 5% (at most 50,000) identical.

    The address and the SSN fall independently of each other, and never on the identical records.
    """
    require_aligned(policies, truth)
    rng, rows = seeded(seed, "skew"), len(policies)
    identical, others = np.split(rng.permutation(rows), [min(round(rows * IDENTICAL), MOST_IDENTICAL)])
    for share, values in (
        (SHARE_ONE_ADDRESS, SHARED_ADDRESS),
        (SHARE_ONE_SSN, {"ssn": SHARED_SSN}),
    ):
        policies = _overwrite(policies, rng.choice(others, round(rows * share), replace=False), values)
    return _overwrite(policies, identical, IDENTICAL_RECORD), _overwrite(
        truth, identical, {"client": IDENTICAL_CLIENT}
    )


def one_surname(policies: pa.Table, truth: pa.Table) -> tuple[pa.Table, pa.Table]:
    """Everybody is a Smith, and with no SSN to block them by."""
    return _overwrite(policies, np.arange(len(policies)), {"last_name": "Smith", "ssn": None}), truth


def chained(policies: pa.Table, truth: pa.Table, seed: int) -> tuple[pa.Table, pa.Table]:
    """The first tenth of the records become one chain, each at most one character from the next."""
    require_aligned(policies, truth)
    rng, rows = seeded(seed, "chain"), np.arange(round(len(policies) * _CHAIN_SHARE))
    policies = _overwrite(policies, rows, IDENTICAL_RECORD)
    edited_field = rng.integers(len(_CHAIN_FIELDS), size=len(rows))
    for field, (name, (alphabet, length)) in enumerate(_CHAIN_FIELDS.items()):
        place = np.where(edited_field == field, rng.integers(length, size=len(rows)), -1)
        edited = place[:, None] == np.arange(length)
        last_edit = np.maximum.accumulate(edited * rows[:, None], axis=0)
        characters = rng.choice(list(alphabet), (len(rows), length))[last_edit, np.arange(length)]
        values = pa.array(list(map("".join, characters.tolist())), pa.string())
        column = pa.chunked_array([values, *policies[name].slice(len(rows)).chunks])
        policies = policies.set_column(policies.column_names.index(name), name, column)
    return policies, _overwrite(truth, rows, {"client": CHAIN_CLIENT})


def _overwrite(table: pa.Table, rows: Numbers, values: Mapping[str, str | None]) -> pa.Table:
    chosen = np.zeros(len(table), dtype=bool)
    chosen[rows] = True
    for name, value in values.items():
        column = pc.if_else(chosen, pa.scalar(value, pa.string()), table[name])
        table = table.set_column(table.column_names.index(name), name, column)
    return table
