from collections import Counter

import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

from policyfold.updates.inheritance import OVERLAP, inherit

# A surviving record: its old group, its new group, and whether it is unchanged.
Record = tuple[int, str, bool]
stores = st.lists(st.tuples(st.integers(1, 8), st.sampled_from("abcdefgh"), st.booleans()), max_size=25)
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=150)


def overlaps(records: list[Record]) -> pd.DataFrame:
    shared = Counter((old, new) for old, new, _ in records)
    unchanged = Counter((old, new) for old, new, is_unchanged in records if is_unchanged)
    return pd.DataFrame([(*pair, unchanged[pair], count) for pair, count in shared.items()], columns=OVERLAP)


def id_events(records: list[Record]) -> set[tuple[int, str, str, int]]:
    return set(inherit(overlaps(records)).itertuples(index=False, name=None))


def test_on_a_merge_the_larger_group_keeps_its_id():
    assert id_events([(1, "a", True), (2, "a", True), (2, "a", True)]) == {
        (2, "a", "kept", 2),
        (1, "a", "merged", 2),
    }


def test_between_equals_the_older_id_survives():
    assert id_events([(2, "a", True), (1, "a", True)]) == {(1, "a", "kept", 1), (2, "a", "merged", 1)}


def test_on_an_even_split_the_side_with_the_smallest_record_id_keeps_the_id():
    assert id_events([(1, "b", True), (1, "a", True)]) == {(1, "a", "kept", 1), (1, "b", "split", 1)}


def test_records_edited_into_someone_else_do_not_take_the_id_with_them():
    records = [(1, "a", False), (1, "a", False), (1, "c", True)]
    assert id_events(records) == {(1, "c", "kept", 1), (1, "a", "split", 1)}


def test_what_is_left_of_a_group_keeps_the_id_when_the_rest_joins_a_larger_one():
    records = [(1, "a", True)] * 2 + [(2, "a", True)] * 3 + [(1, "z", True)]
    assert id_events(records) == {(2, "a", "kept", 2), (1, "z", "kept", 1)}


def test_ids_above_the_range_of_a_float_stay_exact():
    assert id_events([(2**53 + 1, "a", True)]) == {(2**53 + 1, "a", "kept", 2**53 + 1)}


@seeded
@given(stores)
def test_every_old_id_and_every_new_group_has_exactly_one_event(records):
    found = id_events(records)
    assert sorted(old for old, _, event, _ in found if event != "split") == sorted({r[0] for r in records})
    assert sorted(new for _, new, event, _ in found if event != "merged") == sorted({r[1] for r in records})
    assert {(old, new) for old, new, _, _ in found} <= {(old, new) for old, new, _ in records}


@seeded
@given(stores)
def test_an_id_ends_only_when_every_group_of_its_records_has_inherited_another(records):
    found = id_events(records)
    kept = {new: old for old, new, event, _ in found if event == "kept"}
    for old, new, event, heir in found:
        if event == "merged":
            assert heir == kept[new]
            assert all(group in kept for was, group, _ in records if was == old)


@seeded
@given(stores, st.integers(1, 4), st.booleans())
def test_a_group_that_neither_merges_nor_splits_keeps_its_id(records, size, is_unchanged):
    assert (99, "z", "kept", 99) in id_events(records + [(99, "z", is_unchanged)] * size)


@seeded
@given(stores, st.randoms(use_true_random=False))
def test_row_order_changes_nothing(records, random):
    assert id_events(random.sample(records, len(records))) == id_events(records)
