"""What a kind of column is made of. A column of a *kind* is cleaned into one or more *facets*,
the things that are compared: a full name gives four, and two phone columns pool into one."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from policyfold.arrays import Flags, Ints, Strings, mix
from policyfold.fields.similarity import Measure
from policyfold.fields.vocabulary import Vocabulary

_SLIP_SIMILARITY = 0.85
_GRADE_BITS = 5


@dataclass(frozen=True)
class Grade:
    """One way for two values to compare, with what is expected of it before any data is seen."""

    name: str
    same: float  # how often one client's records show it
    strangers: float  # how often two strangers' do
    agrees: bool = True
    # Whether it says more when the value is rare.
    by_rarity: bool = False
    # How often a rival shows it though the two values are truly different, as twins' SSNs are consecutive.
    rivals: Mapping[str, float] = field(default_factory=dict)


# Given pairs of different codes: for each grade's name, the pairs that earn it. The first earned counts.
Grader = Callable[[Vocabulary, Ints, Ints], Mapping[str, Flags]]


@dataclass(frozen=True, eq=False)
class Facet:
    name: str
    grades: tuple[Grade, ...]  # best first: from "equal" to "different"
    grader: Grader
    key_parts: tuple[str, ...] = ()  # what blocking keys may be made of; {} stands for the facet
    # How often each rival has the client's own value, before any data is seen.
    shared_with: Mapping[str, float] = field(default_factory=dict)
    changes: bool = False  # whether it changes in a life
    identifying: bool = True  # whether it counts towards the minimum of shared fields
    distinctive: bool = False  # whether one value alone picks out a few records
    prose: bool = (
        False  # whether it is words, which may be misspelled and still be told apart with no other field
    )
    pooled: bool = True  # whether several columns hold the same thing, unlike a passport and a licence
    crowd: int | None = None  # holders with this many different initials make a value a filler
    piece: str | None = None  # facets of one piece of evidence, listed finest first, are not counted twice
    # Values too incomplete to be "equal", such as the last four digits.
    partial: Callable[[Vocabulary], Flags] | None = None

    def incomplete(self, values: Vocabulary) -> Flags:
        return values.feature(self.partial) if self.partial else np.asarray(values.lengths == 1)

    def measured_by(self, similarity: Measure) -> "Facet":
        """With a user's choice of similarity deciding which values are a slip apart."""

        def grader(values: Vocabulary, left: Ints, right: Ints) -> Mapping[str, Flags]:
            close = similarity(values.texts[left], values.texts[right]) >= _SLIP_SIMILARITY
            return {**self.grader(values, left, right), "slip": close}

        return replace(self, grader=grader) if any(grade.name == "slip" for grade in self.grades) else self

    def grade_number(self, name: str) -> int:
        return [grade.name for grade in self.grades].index(name)

    def grade(self, values: Vocabulary, left: Ints, right: Ints) -> Ints:
        """The grade of each pair of codes, as its place in `grades`."""
        graded = np.zeros(len(left), np.int64)
        unequal = np.flatnonzero(left != right)
        if self.partial:
            graded[values.feature(self.partial)[left]] = self.grade_number("partial")
        if len(unequal):
            graded[unequal] = self._recalled(values, left[unequal], right[unequal])
        return graded

    def _recalled(self, values: Vocabulary, left: Ints, right: Ints) -> Ints:
        """The same two values meet again and again, so the last pair graded at each place is remembered."""
        turned = values.hashes[left] > values.hashes[right]
        left, right = np.where(turned, right, left), np.where(turned, left, right)
        memory, pair = values.feature(_blank_memory, self), left * len(values) + right
        place = mix(pair) & len(memory) - 1
        entries = memory[place]
        if len(new := np.flatnonzero(entries >> _GRADE_BITS != pair)):
            earned = self.grader(values, left[new], right[new])
            numbers = [self.grade_number(name) for name in earned]
            grades = np.select(list(earned.values()), numbers, len(self.grades) - 1)
            memory[place[new]] = entries[new] = pair[new] << _GRADE_BITS | grades
        return np.asarray(entries & (1 << _GRADE_BITS) - 1)


def _blank_memory(values: Vocabulary, _: Facet) -> Ints:
    return np.zeros(1 << min(len(values).bit_length() + 3, 18), np.int64)


@dataclass(frozen=True)
class Kind:
    name: str
    headers: str  # matches a usual header, lower-cased and stripped of all but letters and digits
    facets: tuple[Facet, ...]  # the first is what the column mainly holds
    clean: Callable[[Strings], list[Strings]]  # from folded text to a value for each facet
    is_name: bool = False
