"""Grades pairs of profiles, slot by slot. The learned scorer weighs the grades; learning counts them."""

from dataclasses import dataclass

import numpy as np

from policyfold.matching.arrays import Flags, Ints
from policyfold.matching.comparison import ValuePairs
from policyfold.matching.facet import Facet
from policyfold.matching.layout import Layout
from policyfold.matching.profiles import Cells, Profiles
from policyfold.matching.vocabulary import Vocabulary
from policyfold.matching.weights import ALONE, FINER_AGREED, FINER_DIFFERED

MISSING = -1


@dataclass
class Graded:
    """One slot of a batch of profile pairs."""

    values: Vocabulary
    met: ValuePairs
    grades: Ints  # of each value pair
    best: Ints  # of each profile pair, or MISSING
    context: Ints  # of each profile pair


def grade_pairs(
    layout: Layout, left: Profiles, left_rows: Ints, right: Profiles, right_rows: Ints
) -> list[Graded]:
    graded, contexts = [], {}
    alone = np.full(len(left_rows), ALONE)
    for slot, ours, theirs in zip(layout.slots, left.facets, right.facets, strict=True):
        met = ValuePairs.of(ours, left_rows, theirs, right_rows)
        grades = slot.facet.grade(ours.values, met.left, met.right)
        best = np.full(len(left_rows), MISSING)
        best[met.pairs] = met.reduce(np.minimum, grades)
        context = contexts.get(slot.piece, alone)
        if slot.facet.piece:
            contexts[slot.piece] = np.maximum(context, _contexts_after(slot.facet)[best])
        graded.append(Graded(ours.values, met, grades, best, context))
    _find_swapped_names(layout, graded, left, left_rows, right, right_rows)
    return graded


def _contexts_after(facet: Facet) -> Ints:
    return np.array([*(FINER_AGREED if grade.agrees else FINER_DIFFERED for grade in facet.grades), ALONE])


def _find_swapped_names(
    layout: Layout, graded: list[Graded], left: Profiles, left_rows: Ints, right: Profiles, right_rows: Ints
) -> None:
    """Where neither name agrees, each name found in the other's column makes one of them "swapped"."""
    given, surname = layout.find("given_name"), layout.find("surname")
    if given is None or surname is None:
        return
    swapped = {slot: layout.slots[slot].facet.grade_number("swapped") for slot in (given, surname)}
    unmatched = [(graded[slot].best == MISSING) | (graded[slot].best > swapped[slot]) for slot in swapped]
    pairs = np.flatnonzero(unmatched[0] & unmatched[1])
    crossings = np.zeros(len(left_rows), np.int64)
    for ours, theirs in ((given, surname), (surname, given)):
        crossings[pairs] += _share_a_value(
            left.facets[ours], left_rows[pairs], right.facets[theirs], right_rows[pairs]
        )
    for slot in swapped:
        one = graded[slot]
        regraded = (crossings > 0) & (one.best != MISSING)
        one.best[regraded] = swapped[slot]
        one.grades[regraded[one.met.owner]] = swapped[slot]
        crossings -= regraded


def _share_a_value(left: Cells, left_rows: Ints, right: Cells, right_rows: Ints) -> Flags:
    met = ValuePairs.of(left, left_rows, right, right_rows)
    equal = (left.values.hashes[met.left] == right.values.hashes[met.right]) & (
        left.values.lengths[met.left] > 1
    )
    return np.bincount(met.owner[equal], minlength=len(left_rows)) > 0
