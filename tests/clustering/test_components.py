import numpy as np
import pyarrow as pa

from policyfold.clustering.components import find_components
from policyfold.clustering.edges import MUST_LINK_SCORE


def chain(scores, limit):
    leaders = np.arange(len(scores) + 1)
    return find_components(pa.table({"left": leaders[:-1], "right": leaders[1:], "score": scores}), limit)


def test_an_oversized_component_is_split_at_its_weakest_edge():
    found = chain([5.0, 4.0, 1.0, 3.0, 2.0], limit=4)
    assert found["component"].to_pylist() == [0, 0, 0, 3, 3, 3]
    assert found["neighbours"].to_pylist() == [[1], [2], [], [4], [5], []]
    assert sum(found["cut_links"].to_pylist()) == 1


def test_a_must_link_edge_is_never_dropped():
    assert set(chain([MUST_LINK_SCORE] * 5, limit=2)["component"].to_pylist()) == {0}
