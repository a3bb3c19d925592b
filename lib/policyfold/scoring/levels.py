"""Grades pairs of profiles, slot by slot. The learned scorer weighs the grades; learning counts them."""

from dataclasses import dataclass

import numpy as np

from policyfold.arrays import Flags, Ints
from policyfold.fields.comparison import Facet
from policyfold.fields.layout import Layout
from policyfold.fields.profiles import Cells, Profiles
from policyfold.fields.vocabulary import Vocabulary
from policyfold.scoring.parameters import ALONE, FINER_AGREED, FINER_DIFFERED
from policyfold.scoring.value_pairs import ValuePairs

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
    graded = []
    contexts: dict[str, Ints] = {}
    alone = np.full(len(left_rows), ALONE)
    for slot, ours, theirs in zip(layout.slots, left.facets, right.facets, strict=True):
        incomplete = ours.values.feature(slot.facet.incomplete)
        met = ValuePairs.of(ours, left_rows, theirs, right_rows).most_complete(incomplete)
        grades = slot.facet.grade(ours.values, met.left, met.right)
        best = np.full(len(left_rows), MISSING)
        best[met.pairs] = met.reduce(np.minimum, grades)
        context = contexts.get(slot.piece, alone)
        if slot.facet.piece:
            contexts[slot.piece] = np.maximum(context, _contexts_after(slot.facet)[best])
        graded.append(Graded(ours.values, met, grades, best, context))
    names = _Names(layout, graded, left, left_rows, right, right_rows)
    names.find_swapped_surname()
    names.find_middle_name_in_use()
    return graded


def _contexts_after(facet: Facet) -> Ints:
    return np.array([*(FINER_AGREED if grade.agrees else FINER_DIFFERED for grade in facet.grades), ALONE])


@dataclass(frozen=True)
class _Names:
    """Regrades names that stand in each other's columns."""

    layout: Layout
    graded: list[Graded]
    left: Profiles
    left_rows: Ints
    right: Profiles
    right_rows: Ints

    def find_swapped_surname(self) -> None:
        """One name across the columns is taken for the surname, which relatives share; two for both."""
        given, surname = self.layout.find("given_name"), self.layout.find("surname")
        if given is not None and surname is not None:
            unmatched = self._below(given, "swapped") & self._below(surname, "swapped")
            crossings = self._crossings(given, surname, unmatched)
            crossings -= self._regrade(surname, "swapped", crossings > 0)
            self._regrade(given, "swapped", crossings > 0)

    def find_middle_name_in_use(self) -> None:
        given, middle = self.layout.find("given_name"), self.layout.find("middle_name")
        if given is not None and middle is not None:
            crossed = self._crossings(given, middle, self._below(given, "middle name")) > 0
            self._regrade(given, "middle name", crossed)
            self._regrade(middle, "given name", crossed & self._below(middle, "given name"))

    def _below(self, slot: int, grade: str) -> Flags:
        best = self.graded[slot].best
        return np.asarray((best == MISSING) | (best > self.layout.slots[slot].facet.grade_number(grade)))

    def _crossings(self, one: int, other: int, among: Flags) -> Ints:
        pairs, crossings = np.flatnonzero(among), np.zeros(len(among), np.int64)
        for ours, theirs in ((one, other), (other, one)):
            crossings[pairs] += _share_a_value(
                self.left.facets[ours],
                self.left_rows[pairs],
                self.right.facets[theirs],
                self.right_rows[pairs],
            )
        return crossings

    def _regrade(self, slot: int, grade: str, where: Flags) -> Flags:
        graded, number = self.graded[slot], self.layout.slots[slot].facet.grade_number(grade)
        regraded = where & (graded.best != MISSING)
        graded.best[regraded] = graded.grades[regraded[graded.met.owner]] = number
        return np.asarray(regraded)


def _share_a_value(left: Cells, left_rows: Ints, right: Cells, right_rows: Ints) -> Flags:
    met = ValuePairs.of(left, left_rows, right, right_rows)
    equal = (left.values.hashes[met.left] == right.values.hashes[met.right]) & (
        left.values.lengths[met.left] > 1
    )
    return np.bincount(met.owner[equal], minlength=len(left_rows)) > 0
