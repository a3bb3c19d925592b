"""What a kind of column is made of. A column of a *kind* is cleaned into one or more *facets*,
the things that are compared: a full name gives four, and two phone columns pool into one."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from policyfold.arrays import Flags, Ints, Strings, mix
from policyfold.fields.similarity import Measure
from policyfold.fields.vocabulary import Vocabulary

_TYPO_SIMILARITY = 0.85
_GRADE_BITS = 5


@dataclass(frozen=True)
class Level:
    """One way for two values to compare, with what is expected of it before any data is seen."""

    name: str
    same: float  # how often one client's records show it
    strangers: float  # how often two strangers' do
    agrees: bool = True
    # Whether it says more when the value is rare.
    term_frequency: bool = False
    # How often a rival shows it though the two values are truly different, as twins' SSNs are consecutive.
    rivals: Mapping[str, float] = field(default_factory=dict)


# Given pairs of different codes: for each grade's name, the pairs that earn it. The first earned counts.
LevelFinder = Callable[[Vocabulary, Ints, Ints], Mapping[str, Flags]]


@dataclass(frozen=True, eq=False)
class Comparison:
    name: str
    grades: tuple[Level, ...]  # best first: from "equal" to "different"
    find_levels: LevelFinder
    key_parts: tuple[str, ...] = ()  # what blocking keys may be made of; {} stands for the facet
    # How often each rival has the client's own value, before any data is seen.
    shared_with: Mapping[str, float] = field(default_factory=dict)
    changes: bool = False  # whether it changes in a life
    identifying: bool = True  # whether it counts towards the minimum of shared fields
    distinctive: bool = False  # whether one value alone picks out a few records
    is_text: bool = (
        False  # whether it is words, which may be misspelled and still be told apart with no other field
    )
    pooled: bool = True  # whether several columns hold the same thing, unlike a passport and a licence
    crowd: int | None = None  # holders with this many different initials make a value a filler
    evidence_group: str | None = (
        None  # facets of one piece of evidence, listed finest first, are not counted twice
    )
    # Values too incomplete to be "equal", such as the last four digits.
    partial: Callable[[Vocabulary], Flags] | None = None

    def incomplete(self, values: Vocabulary) -> Flags:
        return values.feature(self.partial) if self.partial else np.asarray(values.lengths == 1)

    def measured_by(self, similarity: Measure) -> "Comparison":
        """With a user's choice of similarity deciding which values are a slip apart."""

        def find_levels(values: Vocabulary, left: Ints, right: Ints) -> Mapping[str, Flags]:
            close = similarity(values.texts[left], values.texts[right]) >= _TYPO_SIMILARITY
            return {**self.find_levels(values, left, right), "slip": close}

        return (
            replace(self, find_levels=find_levels)
            if any(grade.name == "slip" for grade in self.grades)
            else self
        )

    def level_index(self, name: str) -> int:
        return [grade.name for grade in self.grades].index(name)

    def grade(self, values: Vocabulary, left: Ints, right: Ints) -> Ints:
        """The grade of each pair of codes, as its place in `grades`."""
        graded = np.zeros(len(left), np.int64)
        unequal = np.flatnonzero(left != right)
        if self.partial:
            graded[values.feature(self.partial)[left]] = self.level_index("partial")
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
            earned = self.find_levels(values, left[new], right[new])
            numbers = [self.level_index(name) for name in earned]
            grades = np.select(list(earned.values()), numbers, len(self.grades) - 1)
            memory[place[new]] = entries[new] = pair[new] << _GRADE_BITS | grades
        return np.asarray(entries & (1 << _GRADE_BITS) - 1)


def _blank_memory(values: Vocabulary, _: Comparison) -> Ints:
    return np.zeros(1 << min(len(values).bit_length() + 3, 18), np.int64)


@dataclass(frozen=True)
class Kind:
    name: str
    headers: str  # matches a usual header, lower-cased and stripped of all but letters and digits
    comparisons: tuple[Comparison, ...]  # the first is what the column mainly holds
    clean: Callable[[Strings], list[Strings]]  # from folded text to a value for each facet
    is_name: bool = False
