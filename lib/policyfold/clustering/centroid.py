"""Chooses a group's centroid: its most complete record up to two members, and its medoid from three."""

import numpy as np

from policyfold.arrays import Floats, Ints, first_of_each, pairs_within, rank_within
from policyfold.fields.profiles import Profiles
from policyfold.scoring.scorer import Scorer

_MAX_CANDIDATES = 32  # a larger group's medoid is sought among its most complete members


def centroids(profiles: Profiles, members: Ints, group: Ints, copies: Ints, scorer: Scorer) -> Ints:
    """Return the centroid of each group, in order of group.

    `members` are rows of `profiles`, where more complete records come first. `group` and `copies` have an
    entry for each member.
    """
    kept = np.flatnonzero(rank_within(group, members) < _MAX_CANDIDATES)
    kept = kept[np.lexsort((members[kept], group[kept]))]
    members, group, copies = members[kept], group[kept], copies[kept]
    left, right = pairs_within(group, _MAX_CANDIDATES)
    scores = scorer.score_within(profiles, members[left], members[right])
    totals = totals_with_own_copies(profiles, members, copies, scorer)
    totals += np.bincount(left, scores * copies[right], len(members))
    totals += np.bincount(right, scores * copies[left], len(members))
    return centroids_by_total(members, group, copies, totals)


def centroids_by_total(members: Ints, group: Ints, copies: Ints, totals: Floats) -> Ints:
    """Do as `centroids`, given the sum of each member's scores with the rest of its group."""
    _, number = np.unique(group, return_inverse=True)
    has_medoid = np.bincount(number, copies)[number] >= 3
    return members[first_of_each(group, -np.round(totals, 6) * has_medoid, members)]


def totals_with_own_copies(profiles: Profiles, rows: Ints, copies: Ints, scorer: Scorer) -> Floats:
    """Sum each distinct record's scores with its own other copies."""
    totals, several = np.zeros(len(rows)), np.flatnonzero(copies > 1)
    totals[several] = scorer.score_within(profiles, rows[several], rows[several]) * (copies[several] - 1)
    return totals
