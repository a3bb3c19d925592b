import numpy as np
import pytest

from in_memory import clusters, group, people
from policyfold.fields.similarity import SIMILARITIES
from policyfold.scoring.weighted import adjusted_weights, weighted_similarity

EIGHT_WEIGHTS = np.array([0.18, 0.15, 0.20, 0.05, 0.05, 0.10, 0.02, 0.25])
COLUMNS = "given_name middle_name surname street city state postcode ssn"


def weighted(similarity=None, **settings):
    fields = {
        kind: {"kind": kind, "weight": weight, "similarity": similarity}
        for kind, weight in zip(COLUMNS.split(), EIGHT_WEIGHTS, strict=True)
    }
    return {"fields": fields, **settings}


def test_weights_keep_their_proportions_when_a_field_is_missing():
    adjusted = adjusted_weights(np.array([0.2, 0.2, 0.5, 0.1]), np.array([True, True, False, True]))
    assert adjusted == pytest.approx([0.4, 0.4, 0, 0.2])


def test_eight_weights_without_the_postcode():
    expected = [0.18367347, 0.15306122, 0.20408163, 0.05102041, 0.05102041, 0.10204082, 0, 0.25510204]
    assert adjusted_weights(EIGHT_WEIGHTS, np.arange(8) != 6) == pytest.approx(expected, abs=1e-8)


def test_the_score_of_eight_ratios():
    ratios = np.array([29, 100, 100, 100, 100, 100, np.nan, 100])
    assert weighted_similarity(EIGHT_WEIGHTS, ratios) == pytest.approx(86.959, abs=5e-4)


@pytest.mark.parametrize("similarity", [None, *SIMILARITIES])
def test_a_sparse_record_joins_through_a_member_that_is_not_the_centroid(similarity):
    store = people(
        "Rosalind|T|Okafor|4417 Lantern Hill Rd|Santa Barbara|CA|93101|271828182",
        "Rosalind|T|Okafor|4417 Lantern Hill Rd|SB|CA|93101|271828182",
        "R|T|Okafur|4417 Lantern Hill Rd|SB|CA||271828182",
        "R|||4417 Lantern Hill|||93101|",
        "Milo|J|Brandt|9 Wharf St|Salem|OR|97301|161803398",
        columns=COLUMNS,
    )
    assert clusters(group(store, weighted(similarity))) == {frozenset("0123"), frozenset("4")}


def test_two_records_that_share_only_a_first_name_never_match():
    store = people(
        "Ann||Lee|||CA||", "Ann|||9 Wharf St||CA||", "Ann|||||CA||", "Ann|||||CA||", columns=COLUMNS
    )
    assert len(clusters(group(store, weighted(threshold=1)))) == 4
    assert len(clusters(group(store[2:], weighted(min_shared_fields=1)))) == 1


def test_needleman_wunsch_is_the_best_alignment():
    def aligned(one, other):
        table = -np.add.outer(np.arange(len(one) + 1), np.arange(len(other) + 1))
        for i, j in np.ndindex(len(one), len(other)):
            diagonal = table[i, j] + (1 if one[i] == other[j] else -1)
            table[i + 1, j + 1] = max(diagonal, table[i, j + 1] - 1, table[i + 1, j] - 1)
        return (1 + table[-1, -1] / max(len(one), len(other))) / 2

    random = np.random.default_rng(0)
    texts = np.array(["".join(random.choice(list("ABC"), random.integers(1, 9))) for _ in range(200)], object)
    expected = [aligned(one, other) for one, other in zip(texts[:100], texts[100:], strict=True)]
    assert SIMILARITIES["needleman_wunsch"](texts[:100], texts[100:]) == pytest.approx(expected)
