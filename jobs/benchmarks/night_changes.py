"""Tomorrow's snapshot of a generated store."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.random import Generator

from policyfold.config.errors import RefusedError
from policyfold.synthetic import rates
from policyfold.synthetic.clerk import mistype_field
from policyfold.synthetic.draws import Numbers, among, seeded, to_records, to_table
from policyfold.synthetic.people import SsnRegistry
from policyfold.synthetic.region import region
from policyfold.synthetic.store import FIELDS, POLICIES, TRUTH, labels, record_chunks

EDIT_IS_A_TYPO = 0.5  # any other edit is a move


def next_night(policies: pa.Table, truth: pa.Table, share: float, seed: int) -> tuple[pa.Table, pa.Table]:
    """The store and its truth after `share` of its records change: a third each deleted, edited and added.

    Half of the added records belong to clients already in the store. Works in memory.
    """
    require_aligned(policies, truth)
    if not 0 <= share <= 1:
        raise RefusedError(f"`share` must be from 0 to 1, but it is {share!r}.")
    rng, store = seeded(seed, "night"), policies.append_column("client", truth["client"])
    each = round(len(store) * share / 3)
    if not each:
        return policies, truth
    _deleted, edited, unchanged = np.split(rng.permutation(len(store)), [each, 2 * each])
    returning = _altered(rng, store.take(rng.integers(len(store), size=each // 2))).drop_columns("policy_id")
    added = pa.concat_tables([returning, *_newcomers(rng, store, each - len(returning))]).take(
        rng.permutation(each)
    )
    added = added.add_column(0, "policy_id", labels("P", _next_number(store["policy_id"]) + np.arange(each)))
    tomorrow = pa.concat_tables([store.take(np.sort(unchanged)), _altered(rng, store.take(edited)), added])
    tomorrow = tomorrow.sort_by("policy_id")
    return tomorrow.select(POLICIES.names), tomorrow.select(TRUTH.names)


def require_aligned(policies: pa.Table, truth: pa.Table) -> None:
    if policies.column_names != POLICIES.names or truth.column_names != TRUTH.names:
        raise RefusedError("The policies and the truth must have the columns that the generator writes.")
    if not policies["policy_id"].equals(truth["policy_id"]):
        raise RefusedError("The policies and the truth must list the same ids in the same order.")


def _altered(rng: Generator, before: pa.Table) -> pa.Table:
    """Each record with a typo in one field, or at a new address."""
    records, originals = to_records(before), to_records(before)
    retyped = np.array(list(rates.TYPOS))[rng.integers(len(rates.TYPOS), size=len(before))]
    for name in rates.TYPOS:
        rows = among(rng, (retyped == name) & (records[name] != ""), EDIT_IS_A_TYPO)
        records[name][rows] = mistype_field(rng, name, records[name][rows])
    movers = np.flatnonzero(np.all([records[name] == originals[name] for name in FIELDS], axis=0))
    for name, values in region().addresses(rng, region().places(rng, len(movers))).items():
        records[name][movers] = values
    return to_table(records)


def _newcomers(rng: Generator, store: pa.Table, rows: int) -> list[pa.Table]:
    registry = SsnRegistry()
    registry.claim(_numbers(pc.replace_substring(store["ssn"], "-", ""), r"^(?P<number>\d{9})$"))
    return list(record_chunks(rng, rows, registry, first_client=_next_number(store["client"])))


def _next_number(column: pa.ChunkedArray) -> int:
    return int(_numbers(column, r"(?P<number>\d+)$").max(initial=-1)) + 1


def _numbers(column: pa.ChunkedArray, pattern: str) -> Numbers:
    return np.asarray(
        pc.struct_field(pc.extract_regex(column, pattern), "number").drop_null().cast(pa.int64())
    )
