import numpy as np
import pytest

from in_memory import fit, generated
from policyfold.arrays import as_array
from policyfold.clustering.centroid import centroids
from policyfold.clustering.leader import leader_clustering

WEIGHTED = {
    "fields": {
        "first_name": {"kind": "given_name", "weight": 2},
        "last_name": {"kind": "surname", "weight": 2},
        "ssn": {"kind": "ssn", "weight": 3},
        "street": {"kind": "street", "weight": 1},
    },
    "threshold": 60,
}


def centroid_of(members, copies, score):
    if sum(copies[member] for member in members) <= 2:
        return members[0]

    def total(record):
        return round(sum(score(record, other) * (copies[other] - (record == other)) for other in members), 6)

    return max(members, key=total)


def one_by_one(records, copies, score, scorer):
    groups = []
    for record in records:
        scores = [score(record, centroid_of(members, copies, score)) for members in groups]
        best, second = sorted([-np.inf, -np.inf, *scores], reverse=True)[:2]
        if best >= scorer.leader_threshold and second <= best - scorer.margin:
            groups[scores.index(best)].append(record)
        else:
            groups.append([record])
    return groups


@pytest.mark.parametrize("config", [None, WEIGHTED], ids=["learned", "weighted"])
@pytest.mark.parametrize("seed", range(4))
def test_the_vectorised_pass_equals_taking_records_one_by_one(seed, config):
    policies, truth = generated(400, seed)
    table, model = fit(policies, config)
    random, size, scorer = np.random.default_rng(seed), len(policies), model.scorer
    records = model.parse_without_fillers(as_array(table["cleaned"]))
    records = records.take(order := np.argsort(-records.completeness(), kind="stable"))
    # Most of a client's records fall in one block, among strangers.
    block = np.unique(truth, return_inverse=True)[1][order] * 7 % 23 + (random.random(size) < 0.1)
    copies = random.choice([1, 1, 1, 2], size)
    scores = scorer.score_within(records, *np.indices((size, size)).reshape(2, -1)).reshape(size, size)

    def score(one, other):
        return scores[one, other]

    centroid, incoherent = leader_clustering(records, block, copies, scorer)
    groups = [
        members
        for number in set(block)
        for members in one_by_one(np.flatnonzero(block == number), copies, score, scorer)
    ]
    assert max(map(len, groups)) >= 4
    for members in groups:
        assert set(centroid[members]) == {centroid_of(members, copies, score)}
        mismatched = any(
            score(one, other) < scorer.threshold for one in members for other in members if one < other
        )
        assert set(incoherent[members]) == {mismatched}
    # In a larger group, the medoid is sought among only some of the members.
    small = np.flatnonzero(np.bincount(centroid)[centroid] <= 32)
    assert set(centroids(records, small, centroid[small], copies[small], scorer)) == set(centroid[small])
