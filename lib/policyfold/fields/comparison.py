"""The types that define a kind of column: how it is cleaned, and how two cleaned values are compared.

As in Splink, a comparison sorts each pair of values into one of its levels, and each level has an m and a
u probability. One kind may feed several comparisons: a full name feeds five.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from policyfold.arrays import Flags, Ints, Strings, mix
from policyfold.fields.similarity import Measure
from policyfold.fields.vocabulary import Vocabulary

# `explain` prints the names of levels and stored models are keyed by them, so they cannot change.
TYPO, TWO_TYPOS = "slip", "two slips"
NOT_COMPARABLE = "not comparable"
# The forms that a pair of values can have: both whole, or one only a part, such as an initial.
WHOLE, PARTIAL = "whole", "partial"
# The relatives and others whose records may look like the client's.
HOUSEMATE, TWIN, NAMESAKE, NEIGHBOUR = "housemate", "twin", "namesake", "neighbour"
_TYPO_SIMILARITY = 0.85
_LEVEL_BITS = 5


@dataclass(frozen=True)
class Level:
    """A comparison level, with the prior values of its probabilities. Training adjusts them."""

    name: str
    m: float  # how often two records of one client show this level
    u: float  # how often the records of two strangers do
    # m and u add up to 1 within each form, so that how often initials are written changes no weight.
    form: str = WHOLE
    agrees: bool = True
    # Whether it stands between closer and farther levels. A nickname is no closer or farther than a typo.
    is_ranked: bool = True
    conflicts: bool = False  # whether a merge made against it goes to review
    most_m: float = 1.0  # training stops here, or relatives that it took for one client would raise m
    term_frequency: bool = False  # whether agreement on a rare value weighs more
    # How often each kind of relative shows this level with a value of their own: twins' SSNs are consecutive.
    lookalikes: Mapping[str, float] = field(default_factory=dict)


# Takes pairs of unequal values as codes. Returns, for each level's name, which pairs pass its test.
# A pair gets the first level that it passes, or else "different".
LevelFinder = Callable[[Vocabulary, Ints, Ints], Mapping[str, Flags]]


@dataclass(frozen=True, eq=False)
class Comparison:
    """How the values of one field are compared, and what the rest of the method may assume of them."""

    name: str
    levels: tuple[Level, ...]  # closest first, from "equal"
    find_levels: LevelFinder
    key_parts: tuple[str, ...] = ()  # what blocking keys may be made of; {} stands for the field's name
    # The prior probability that each kind of relative has the same value as the client.
    shared_with: Mapping[str, float] = field(default_factory=dict)
    can_change: bool = False  # whether a client's true value changes over the years, as an address does
    identifying: bool = True  # whether it counts towards `min_shared_fields`
    distinctive: bool = False  # whether one value alone picks out a few records
    is_text: bool = False  # whether it holds words, and so can be matched loosely even as the only column
    pooled: bool = True  # whether several columns feed one field, as two phones do and two passports do not
    filler_names: int | None = None  # a value that this many differently named people hold is a filler
    # Correlated fields form an evidence group, listed finest first, so that they are not counted twice.
    evidence_group: str | None = None
    partial: Callable[[Vocabulary], Flags] | None = None  # flags values such as an SSN's last four digits
    # Flags the values that get a level other than "equal" against themselves, by the level's name.
    own_levels: Mapping[str, Callable[[Vocabulary], Flags]] = field(default_factory=dict)
    population: Callable[[], Mapping[str, float]] = dict  # the term frequencies that no store has to show
    pool: Callable[[list[Strings]], Strings] | None = None  # chooses one value where several columns have one
    is_rule: bool = False  # whether its best level counts at its prior weight, which training leaves alone

    def incomplete(self, values: Vocabulary) -> Flags:
        """Flag the values that are only part of one: partial values, or else single letters."""
        return values.feature(self.partial) if self.partial else np.asarray(values.lengths == 1)

    def with_similarity(self, similarity: Measure) -> Self:
        """Return a copy in which the user's choice of similarity decides what counts as a typo."""

        def find_levels(values: Vocabulary, left: Ints, right: Ints) -> Mapping[str, Flags]:
            close = similarity(values.texts[left], values.texts[right]) >= _TYPO_SIMILARITY
            return {**self.find_levels(values, left, right), TYPO: close}

        has_typo_level = any(level.name == TYPO for level in self.levels)
        return replace(self, find_levels=find_levels) if has_typo_level else self

    @cached_property
    def forms(self) -> list[list[int]]:
        """The indices of the levels of each form. The first is the closest, and the last the farthest."""
        forms = dict.fromkeys(level.form for level in self.levels)
        return [[at for at, level in enumerate(self.levels) if level.form == form] for form in forms]

    @cached_property
    def adjusted_part(self) -> Level | None:
        """The level, if any, at which parts such as initials agree with term frequencies of their own."""
        return next((one for one in self.levels if one.form == PARTIAL and one.term_frequency), None)

    def is_adjusted_part(self, values: Vocabulary) -> Flags:
        """Flag the values that have the level `adjusted_part` against themselves."""
        if self.adjusted_part is None:
            return np.zeros(len(values), bool)
        return values.feature(self.own_levels[self.adjusted_part.name])

    def level_index(self, name: str) -> int:
        return [level.name for level in self.levels].index(name)

    def compare(self, values: Vocabulary, left: Ints, right: Ints) -> Ints:
        """Return the index in `levels` of each pair of codes."""
        levels = np.zeros(len(left), np.int64)
        unequal = np.flatnonzero(left != right)
        for name, has_level in self.own_levels.items():
            levels[values.feature(has_level)[left]] = self.level_index(name)
        if len(unequal):
            levels[unequal] = self._compare_unequal(values, left[unequal], right[unequal])
        return levels

    def _compare_unequal(self, values: Vocabulary, left: Ints, right: Ints) -> Ints:
        swapped = values.hashes[left] > values.hashes[right]
        left, right = np.where(swapped, right, left), np.where(swapped, left, right)
        # The same two values recur often, so a direct-mapped cache holds each pair with its level.
        cache, pair = values.feature(_empty_cache, self), left * len(values) + right
        line = mix(pair) & len(cache) - 1
        entries = cache[line]
        if len(missed := np.flatnonzero(entries >> _LEVEL_BITS != pair)):
            passed = self.find_levels(values, left[missed], right[missed])
            indices = [self.level_index(name) for name in passed]
            levels = np.select(list(passed.values()), indices, default=self.level_index("different"))
            cache[line[missed]] = entries[missed] = pair[missed] << _LEVEL_BITS | levels
        return np.asarray(entries & (1 << _LEVEL_BITS) - 1)


def _empty_cache(values: Vocabulary, _: Comparison) -> Ints:
    return np.zeros(1 << min(len(values).bit_length() + 3, 18), np.int64)


@dataclass(frozen=True)
class Kind:
    """What a column holds, such as `surname` or `ssn`."""

    name: str
    headers: str  # its usual headers with commas between them, spelled out as by `header_words`
    # The first is what the column mainly holds. A part of another value, such as a unit, has none.
    comparisons: tuple[Comparison, ...] = ()
    # Takes folded text, and returns an array for each comparison.
    clean: Callable[[Strings], list[Strings]] = lambda _: []
    is_name: bool = False  # whether "Null" and "Na" can be real values
    # For a full name or a one-line address: the kinds of its parts, and a function that gives their raw text.
    parts: tuple[str, ...] = ()
    split: Callable[[Strings], list[Strings]] | None = None
    # Cleans a value that `clean` would spread over several fields, for when a column must stay one field.
    clean_whole: Callable[[Strings], Strings] | None = None

    @property
    def is_pooled(self) -> bool:
        """Whether several columns of this kind fill the same fields, as two phone columns do."""
        return all(comparison.pooled for comparison in self.comparisons)
