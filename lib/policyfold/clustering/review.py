"""The doubtful cases that a steward should look at: at most one for each unit."""

from dataclasses import dataclass

import numpy as np

from policyfold.arrays import Floats, Ints, first_of_each
from policyfold.clustering.assignment import Assignment, ScoredPairs
from policyfold.clustering.edges import share_an_ssn
from policyfold.clustering.refinement import Constraints, kept_apart
from policyfold.fields.layout import Layout

REASONS = ("near miss", "fits two clients", "one SSN on two clients", "weakly held")
_NEAR_MISS, _FITS_TWO, _SHARED_SSN, _WEAKLY_HELD = range(4)
_LEAST_SSN_DOUBT = 0.02


@dataclass(frozen=True)
class ReviewCases:
    unit: Ints
    other: Ints
    score: Floats
    reason: Ints
    doubt: Floats  # about the chance that the decision is wrong


def find_review_cases(
    assignment: Assignment,
    centroid: Ints,
    held: Floats,
    apart: ScoredPairs,
    bounds: Constraints,
    layout: Layout,
) -> ReviewCases:
    """`centroid` and `held` are by unit."""
    cases = (
        _between_groups(assignment, centroid, apart, bounds, layout),
        _weakly_held(assignment, centroid, held, bounds),
    )
    found = {name: np.append(vars(cases[0])[name], vars(cases[1])[name]) for name in vars(cases[0])}
    worst = first_of_each(found["unit"], -found["doubt"], found["other"])
    return ReviewCases(**{name: column[worst] for name, column in found.items()})


def _between_groups(
    assignment: Assignment, centroid: Ints, apart: ScoredPairs, bounds: Constraints, layout: Layout
) -> ReviewCases:
    scorer, pairs = assignment.scorer, apart.where(~kept_apart(assignment.group, apart, bounds.different))
    profiles, rows = assignment.profiles_of(np.append(pairs.left, pairs.right))
    shared = share_an_ssn(profiles, rows[: len(pairs.left)], rows[len(pairs.left) :], layout)
    kept = shared | (pairs.scores >= scorer.plausible)
    pairs, shared = pairs.where(kept), shared[kept]
    reason = np.select([pairs.scores >= scorer.threshold, shared], [_FITS_TWO, _SHARED_SSN], _NEAR_MISS)
    doubt = np.maximum(np.minimum(scorer.chance(pairs.scores), 0.5), shared * _LEAST_SSN_DOUBT)
    # The right group has the less complete records, so it is the one in doubt.
    return ReviewCases(centroid[pairs.right], centroid[pairs.left], pairs.scores, reason, doubt)


def _weakly_held(assignment: Assignment, centroid: Ints, held: Floats, bounds: Constraints) -> ReviewCases:
    doubt = 1 - assignment.scorer.chance(held)
    decided = np.isin(np.arange(assignment.size), np.append(*bounds.same))
    units = np.flatnonzero((doubt > 0.01) & (centroid != np.arange(assignment.size)) & ~decided)
    return ReviewCases(units, centroid[units], held[units], np.full(len(units), _WEAKLY_HELD), doubt[units])
