from collections import Counter
from itertools import pairwise

import pytest
from rapidfuzz.distance import Hamming

from night_changes import next_night
from noisy_addresses import swapped_addresses
from policyfold.config.errors import RefusedError
from policyfold.synthetic.store import generate_tables
from skewed_stores import IDENTICAL_CLIENT, SHARED_ADDRESS, SHARED_SSN, chained, skew


@pytest.fixture(scope="module")
def today():
    return generate_tables(3_000, 1)


def by_id(policies, truth):
    return {row["policy_id"]: row for row in policies.append_column("client", truth["client"]).to_pylist()}


def test_copies_of_an_address_differ_only_by_swaps():
    lines, truth = swapped_addresses(10, 500, 1)
    assert Counter(truth) == dict.fromkeys(range(10), 500)
    assert truth != sorted(truth)
    assert len({(address, "".join(sorted(line))) for address, line in zip(truth, lines, strict=True)}) == 10
    # abs(N(0, 2)) rounds to zero a fifth of the time, and a few swaps exchange equal characters.
    assert 0.18 < sum(count for _, count in Counter(lines).most_common(10)) / len(lines) < 0.25
    assert (lines, truth) == swapped_addresses(10, 500, 1)


def test_the_skewed_store_has_its_three_hot_values(today):
    policies, truth = skew(*today, seed=1)
    frame = policies.to_pandas().set_index("policy_id")
    assert (frame.street == SHARED_ADDRESS["street"]).sum() == 900
    assert (frame.ssn == SHARED_SSN).sum() == 300
    identical = frame[truth["client"].to_numpy() == IDENTICAL_CLIENT]
    assert (len(identical), len(identical.drop_duplicates())) == (150, 1)


def test_each_record_of_the_chain_is_one_edit_from_the_next(today):
    policies = chained(*today, seed=1)[0]
    lines = ["|".join(map(str, row.values())) for row in policies.drop(["policy_id"]).to_pylist()[:300]]
    assert {Hamming.distance(*pair) for pair in pairwise(lines)} == {0, 1}
    assert Hamming.distance(lines[0], lines[-1]) > 20
    assert policies.slice(300).equals(today[0].slice(300))


def test_the_next_night_adds_edits_and_deletes_equal_shares(today):
    tomorrow = next_night(*today, share=0.3, seed=1)
    before, after = by_id(*today), by_id(*tomorrow)
    kept, added = before.keys() & after.keys(), after.keys() - before.keys()
    assert len(tomorrow[0]) == len(after) == 3_000
    assert len(added) == len(before) - len(kept) == sum(before[key] != after[key] for key in kept) == 300
    assert all(before[key]["client"] == after[key]["client"] for key in kept)
    clients = {row["client"] for row in before.values()}
    assert sum(after[key]["client"] in clients for key in added) == 150
    assert tomorrow == next_night(*today, share=0.3, seed=1)


@pytest.mark.parametrize("share", [0, 0.001, 1])
def test_nights_can_follow_one_another_and_a_skew(today, share):
    policies, truth = next_night(*next_night(*skew(*today, 1), share, 1), share, 2)
    assert len(by_id(policies, truth)) == len(policies) == 3_000


def test_a_bad_share_or_a_foreign_truth_is_refused(today):
    with pytest.raises(RefusedError, match="share"):
        next_night(*today, share=1.5, seed=1)
    with pytest.raises(RefusedError, match="same ids"):
        skew(today[0], today[1].slice(1), seed=1)
