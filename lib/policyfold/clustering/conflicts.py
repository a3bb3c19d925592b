"""Finds the merges that were made against a conflicting SSN, birth date, suffix or sex."""

from typing import NamedTuple

import numpy as np

from policyfold.arrays import Floats, Ints, first_of_each, renumber
from policyfold.clustering.assignment import Assignment
from policyfold.fields.layout import Layout
from policyfold.scoring.levels import compare_pairs

CONFLICT_REASONS = {
    "ssn": "conflicting SSN",
    "birth_date": "conflicting birth date",
    "suffix": "conflicting suffix",
    "sex": "conflicting sex",
}


class Conflicts(NamedTuple):
    record: Ints  # holds a value that conflicts with its group's commonest
    other: Ints  # holds the commonest
    score: Floats  # of all the holders of the record's value, against the rest of the group
    reason: Ints  # an index into CONFLICT_REASONS


def find_conflicts(assignment: Assignment, layout: Layout, decided: Ints) -> Conflicts:
    """Return an entry for each conflicting value of each group, unless one of its holders is in `decided`."""
    nothing = np.zeros(0, np.int64)
    found = [Conflicts(nothing, nothing, np.zeros(0), nothing)]
    for reason, name in enumerate(CONFLICT_REASONS):
        if (at := layout.index_of(name)) is not None and not layout.by_column:
            holders, value, other = _conflicting_holders(assignment, layout, at)
            first = first_of_each(value, holders)
            scores = _against_the_rest(assignment, holders, value, holders[first])
            is_open = ~np.isin(value[first], value[np.isin(holders, decided)])
            first, scores = first[is_open], scores[is_open]
            found.append(Conflicts(holders[first], other[first], scores, np.full(len(first), reason)))
    return Conflicts._make(map(np.concatenate, zip(*found, strict=True)))


def _conflicting_holders(assignment: Assignment, layout: Layout, at: int) -> tuple[Ints, Ints, Ints]:
    """Return the holders of a field's conflicting values, a number for each value, and `Conflicts.other`."""
    profiles, comparison = assignment.profiles, layout.fields[at].comparison
    field, conflicts = (
        profiles.fields[at],
        np.array([*(level.conflicts for level in comparison.levels), False]),
    )
    rows, codes, group = field.rows, field.codes, assignment.group[field.rows]
    value = renumber(group * len(field.values) + codes)
    is_part = field.values.feature(comparison.incomplete)[codes]
    commonest = first_of_each(group, is_part, -np.bincount(value, field.counts)[value], rows)
    usual = commonest[np.searchsorted(group[commonest], group)]
    entries = np.flatnonzero(codes != codes[usual])
    entries = entries[conflicts[comparison.compare(field.values, codes[entries], codes[usual[entries]])]]
    # The records' other values may explain it, as a second SSN column or a nickname does.
    entries = entries[
        conflicts[compare_pairs(layout, profiles, rows[entries], profiles, rows[usual[entries]])[at].best]
    ]
    return rows[entries], renumber(value[entries]), rows[usual[entries]]


def _against_the_rest(assignment: Assignment, holders: Ints, value: Ints, first: Ints) -> Floats:
    each = np.arange(len(first))
    groups, rows = assignment.profiles_of(assignment.group[first])
    own = assignment.profiles.merge(holders, value, len(first))
    return assignment.scorer.score(own, each, groups.take(rows).without(own), each)
