import pytest

from policyfold.clustering.constraints import Override, refuse_contradictions
from policyfold.config.errors import RefusedError


def test_a_contradiction_is_refused_with_the_chain_that_makes_it():
    decisions = [Override("a", "b", "same"), Override("b", "c", "same"), Override("b", "x", "same")]
    refuse_contradictions([*decisions, Override("a", "d", "different")])
    with pytest.raises(RefusedError, match=r"a and c are to be different.*\(a = b = c\)"):
        refuse_contradictions([*decisions, Override("a", "c", "different")])


def test_a_record_cannot_differ_from_itself():
    with pytest.raises(RefusedError, match="a and a"):
        refuse_contradictions([Override("a", "a", "different")])
