"""Finds the doubtful cases that go to the `review` table: at most one for each distinct record."""

from typing import NamedTuple

import numpy as np

from policyfold.arrays import Floats, Ints, first_of_each
from policyfold.clustering.assignment import Assignment, ScoredPairs
from policyfold.clustering.conflicts import CONFLICT_REASONS, find_conflicts
from policyfold.clustering.constraints import Constraints
from policyfold.clustering.edges import share_an_ssn
from policyfold.clustering.refinement import breaks_cannot_link
from policyfold.fields.layout import Layout

REASONS = (
    "near miss",
    "fits two clients",
    "one SSN on two clients",
    "weakly held",
    *CONFLICT_REASONS.values(),
)
_NEAR_MISS, _FITS_TWO, _SHARED_SSN, _WEAKLY_HELD, _FIRST_CONFLICT = range(5)
_LEAST_SSN_DOUBT, _LEAST_MEMBER_DOUBT = 0.02, 0.01


class ReviewCases(NamedTuple):
    record: Ints
    other: Ints
    score: Floats
    reason: Ints  # an index into REASONS
    doubt: Floats  # about the probability that the decision is wrong


def find_review_cases(
    assignment: Assignment,
    centroid: Ints,
    member_scores: Floats,
    apart: ScoredPairs,
    constraints: Constraints,
    layout: Layout,
) -> ReviewCases:
    """Return each record's conflict, or else its most doubtful case, unless an override has decided it.

    `centroid` and `member_scores` have an entry for each distinct record. `apart` are the
    candidate pairs of groups that refinement did not merge.
    """
    apart = apart.where(~breaks_cannot_link(assignment.group, apart, constraints.cannot_link))
    between = _near_misses(assignment, centroid, apart, layout)
    within = _doubtful_members(assignment, centroid, member_scores, constraints)
    conflicts = _conflicts(assignment, centroid, constraints, layout)
    cases = ReviewCases._make(map(np.concatenate, zip(between, within, conflicts, strict=True)))
    worst = first_of_each(cases.record, cases.reason < _FIRST_CONFLICT, -cases.doubt, cases.other)
    return ReviewCases._make(column[worst] for column in cases)


def _near_misses(assignment: Assignment, centroid: Ints, pairs: ScoredPairs, layout: Layout) -> ReviewCases:
    scorer = assignment.scorer
    profiles, rows = assignment.profiles_of(np.append(pairs.left, pairs.right))
    shared = share_an_ssn(profiles, rows[: len(pairs.left)], rows[len(pairs.left) :], layout)
    kept = shared | (pairs.scores >= scorer.edge_threshold)
    pairs, shared = pairs.where(kept), shared[kept]
    reason = np.select([pairs.scores >= scorer.threshold, shared], [_FITS_TWO, _SHARED_SSN], _NEAR_MISS)
    doubt = np.maximum(_chances_among_competitors(pairs, assignment), shared * _LEAST_SSN_DOUBT)
    # The right group has the less complete records, so it is the one in doubt.
    return ReviewCases(centroid[pairs.right], centroid[pairs.left], pairs.scores, reason, doubt)


def _chances_among_competitors(pairs: ScoredPairs, assignment: Assignment) -> Floats:
    """Return the chance that each pair is one client, if a group belongs with only one of its candidates."""
    chance = np.minimum(assignment.scorer.match_probability(pairs.scores), 1 - 1e-9)
    odds = chance / (1 - chance)
    totals = np.bincount(pairs.both_ways()[0], np.tile(odds, 2), assignment.size)
    return np.asarray(odds / (1 + np.maximum(totals[pairs.left], totals[pairs.right])))


def _conflicts(
    assignment: Assignment, centroid: Ints, constraints: Constraints, layout: Layout
) -> ReviewCases:
    found = find_conflicts(assignment, layout, np.append(*constraints.must_link))
    # A centroid may have a near miss to report, so the other record of the two takes the case.
    is_centroid = centroid[found.record] == found.record
    record, other = np.where(is_centroid, (found.other, found.record), (found.record, found.other))
    doubt = 1 - assignment.scorer.match_probability(found.score)
    return ReviewCases(record, other, found.score, found.reason + _FIRST_CONFLICT, doubt)


def _doubtful_members(
    assignment: Assignment, centroid: Ints, member_scores: Floats, constraints: Constraints
) -> ReviewCases:
    everyone, doubt = np.arange(assignment.size), 1 - assignment.scorer.match_probability(member_scores)
    is_decided = np.isin(everyone, np.append(*constraints.must_link))
    weak = np.flatnonzero((doubt > _LEAST_MEMBER_DOUBT) & (centroid != everyone) & ~is_decided)
    reason = np.full(len(weak), _WEAKLY_HELD)
    return ReviewCases(weak, centroid[weak], member_scores[weak], reason, doubt[weak])
