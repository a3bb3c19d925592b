import numpy as np
import pyarrow as pa

from policyfold.blocking.keys import MAX_KEY_BLOCK
from policyfold.clustering.components import MUST_LINK_SCORE, neighbourhoods
from policyfold.clustering.edges import candidate_pairs


def chain(strengths, limit):
    nodes = np.arange(len(strengths) + 1)
    return neighbourhoods(pa.table({"left": nodes[:-1], "right": nodes[1:], "strength": strengths}), limit)


def test_an_oversized_neighbourhood_is_cut_at_its_weakest_link():
    placed = chain([5.0, 4.0, 1.0, 3.0, 2.0], limit=4)
    assert placed["neighbourhood"].to_pylist() == [0, 0, 0, 3, 3, 3]
    assert placed["links"].to_pylist() == [[1], [2], [], [4], [5], []]
    assert sum(placed["cut"].to_pylist()) == 1


def test_a_stewards_link_is_never_cut():
    assert set(chain([MUST_LINK_SCORE] * 5, limit=2)["neighbourhood"].to_pylist()) == {0}


def test_an_oversized_block_costs_no_more_than_its_size_and_is_reported():
    size = 50 * MAX_KEY_BLOCK
    met = candidate_pairs(np.array([7] * size + [8] * 2), np.array([*range(size), 2, 2])).to_pandas()
    assert met.query("oversized > 0").to_numpy().tolist() == [[7, 7, size]]
    assert size <= len(met) <= 2 * size
