"""Grades pairs of profiles, slot by slot. The learned scorer weighs the grades; learning counts them."""

from dataclasses import dataclass

import numpy as np

from policyfold.arrays import Flags, Ints
from policyfold.fields.comparison import Comparison
from policyfold.fields.layout import Layout
from policyfold.fields.profiles import FieldValues, Profiles
from policyfold.fields.vocabulary import Vocabulary
from policyfold.scoring.parameters import ALONE, FINER_AGREED, FINER_DIFFERED
from policyfold.scoring.value_pairs import ValuePairs

MISSING = -1


@dataclass
class FieldLevels:
    """One slot of a batch of profile pairs."""

    values: Vocabulary
    met: ValuePairs
    grades: Ints  # of each value pair
    best: Ints  # of each profile pair, or MISSING
    context: Ints  # of each profile pair


def compare_pairs(
    layout: Layout, left: Profiles, left_rows: Ints, right: Profiles, right_rows: Ints
) -> list[FieldLevels]:
    graded = []
    contexts: dict[str, Ints] = {}
    alone = np.full(len(left_rows), ALONE)
    for slot, ours, theirs in zip(layout.fields, left.fields, right.fields, strict=True):
        incomplete = ours.values.feature(slot.comparison.incomplete)
        met = ValuePairs.of(ours, left_rows, theirs, right_rows).most_complete(incomplete)
        grades = slot.comparison.grade(ours.values, met.left, met.right)
        best = np.full(len(left_rows), MISSING)
        best[met.pairs] = met.reduce(np.minimum, grades)
        context = contexts.get(slot.evidence_group, alone)
        if slot.comparison.evidence_group:
            contexts[slot.evidence_group] = np.maximum(context, _contexts_after(slot.comparison)[best])
        graded.append(FieldLevels(ours.values, met, grades, best, context))
    names = _Names(layout, graded, left, left_rows, right, right_rows)
    names.find_swapped_surname()
    names.find_middle_name_in_use()
    return graded


def _contexts_after(comparison: Comparison) -> Ints:
    return np.array(
        [*(FINER_AGREED if grade.agrees else FINER_DIFFERED for grade in comparison.grades), ALONE]
    )


@dataclass(frozen=True)
class _Names:
    """Regrades names that stand in each other's columns."""

    layout: Layout
    graded: list[FieldLevels]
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
        return np.asarray((best == MISSING) | (best > self.layout.fields[slot].comparison.level_index(grade)))

    def _crossings(self, one: int, other: int, among: Flags) -> Ints:
        pairs, crossings = np.flatnonzero(among), np.zeros(len(among), np.int64)
        for ours, theirs in ((one, other), (other, one)):
            crossings[pairs] += _share_a_value(
                self.left.fields[ours],
                self.left_rows[pairs],
                self.right.fields[theirs],
                self.right_rows[pairs],
            )
        return crossings

    def _regrade(self, slot: int, grade: str, where: Flags) -> Flags:
        graded, number = self.graded[slot], self.layout.fields[slot].comparison.level_index(grade)
        regraded = where & (graded.best != MISSING)
        graded.best[regraded] = graded.grades[regraded[graded.met.owner]] = number
        return np.asarray(regraded)


def _share_a_value(left: FieldValues, left_rows: Ints, right: FieldValues, right_rows: Ints) -> Flags:
    met = ValuePairs.of(left, left_rows, right, right_rows)
    equal = (left.values.hashes[met.left] == right.values.hashes[met.right]) & (
        left.values.lengths[met.left] > 1
    )
    return np.bincount(met.owner[equal], minlength=len(left_rows)) > 0
