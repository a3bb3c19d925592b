import pyarrow as pa

from policyfold.blocking.candidate_pairs import MAX_KEY_BLOCK, candidate_pairs


def test_an_oversized_block_costs_no_more_than_its_size_and_is_reported():
    size = 50 * MAX_KEY_BLOCK
    keys = pa.table({"key": [7] * size + [8] * 2, "leader_hash": [*range(size), 2, 2]})
    pairs = candidate_pairs(keys).to_pandas()
    assert pairs.query("oversized > 0").to_numpy().tolist() == [[7, 7, size]]
    assert size <= len(pairs) <= 2 * size
