"""Corrects the comparison levels of names whose words stand in different fields on the two sides."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from policyfold.arrays import Flags, Ints
from policyfold.fields.comparison import NOT_COMPARABLE, TYPO
from policyfold.fields.layout import Layout
from policyfold.fields.names.likeness import compare_given_names, is_initial
from policyfold.fields.profiles import Profiles
from policyfold.fields.value_parts import joinable_hashes, part_hashes
from policyfold.fields.vocabulary import Vocabulary
from policyfold.scoring.value_pairs import MISSING, FieldLevels, ValuePairs

# A name is one field, or two written as one word.
_Name = tuple[str, ...]
_Hashes = tuple[Ints, Ints]  # as `joinable_hashes` gives them, with 0 for a value to leave out
_GIVEN, _MIDDLE, _SURNAME = "given_name", "middle_name", "surname"


def _whole_words(values: Vocabulary) -> _Hashes:
    hashes, factors = joinable_hashes(values)
    return np.where(values.feature(is_initial), 0, hashes), factors


def _initials(values: Vocabulary) -> _Hashes:
    return part_hashes(values, "prefix", 1), np.zeros(len(values), np.int64)


@dataclass(frozen=True)
class MisplacedNames:
    """Changes `compared` in place. It has the levels of each left row against its right row."""

    layout: Layout
    compared: list[FieldLevels]
    left: Profiles
    left_rows: Ints
    right: Profiles
    right_rows: Ints

    def correct(self) -> None:
        if self.layout.by_column:
            return
        has = {name for name in (_GIVEN, _MIDDLE, _SURNAME) if self.layout.index_of(name) is not None}
        if {_GIVEN, _SURNAME} <= has:
            self._find_swapped_surname()
        if {_GIVEN, _MIDDLE} <= has:
            self._find_second_given_name()
        if {_MIDDLE, _SURNAME} <= has:
            self._find_maiden_name()
        if _GIVEN in has and self.layout.index_of("sex") is not None:
            self._ignore_guessed_sex()

    def _find_swapped_surname(self) -> None:
        """Credit one crossed name to the surname, which relatives share, and a second to the given name."""
        unmatched = self._is_below(_GIVEN, "swapped") & self._is_below(_SURNAME, "swapped")
        crossings = self._crossings((_GIVEN,), (_SURNAME,), unmatched)
        if self.layout.index_of(_MIDDLE) is not None:
            # Zhuang Xiao Ling is Xiaoling Zhuang.
            crossings += self._crossings((_GIVEN,), (_MIDDLE, _SURNAME), crossings == 1)
        if (crossings == 1).any():
            # Curran Carol is Carrie Curran.
            crossings = np.maximum(crossings, self._near_crossings(crossings == 1))
        crossings -= self._set_level(_SURNAME, "swapped", crossings > 0)
        self._set_level(_GIVEN, "swapped", crossings > 0)

    def _find_second_given_name(self) -> None:
        """Credit Mary Ann against Maryann, and against Ann."""
        joined = self._crossings((_GIVEN,), (_GIVEN, _MIDDLE), self._has_value_below(_GIVEN, "nickname")) > 0
        self._raise_to(_GIVEN, "part", joined)
        differs = self._is_below(_GIVEN, "middle name")
        middle_differs = self._is_below(_MIDDLE, "initial") & (
            self.compared[self._index(_MIDDLE)].best != MISSING
        )
        in_use = self._crossings((_GIVEN,), (_MIDDLE,), differs | middle_differs) > 0
        # Wayne E. is Eric W., but Grace Ellen is not Ellen Ruth.
        is_turned = self._crossings((_GIVEN,), (_MIDDLE,), middle_differs, _initials) == 2
        is_turned &= in_use | differs & self._has_level(_MIDDLE, "other initial")
        self._set_level(_GIVEN, "middle name", differs & (in_use | is_turned))
        self._excuse_middle_name(joined | is_turned | in_use & ~differs)

    def _find_maiden_name(self) -> None:
        """Credit Mary Ann Lee against Mary Lee Ward."""
        differs = self._is_below(_SURNAME, "middle name") | self._is_below(_MIDDLE, "initial")
        # Only for one given name: a child's middle name is often the mother's surname.
        crossed = self._crossings((_MIDDLE,), (_SURNAME,), differs & ~self._is_below(_GIVEN, "swapped")) > 0
        self._set_level(_SURNAME, "middle name", crossed & self._is_below(_SURNAME, "middle name"))
        self._excuse_middle_name(crossed)

    def _ignore_guessed_sex(self) -> None:
        """A woman may be called Michael or Sam, so a guess counts only between two different given names."""
        is_one_name = ~self._is_below(_GIVEN, "nickname")
        for level in ("swapped", "middle name", "initial"):
            is_one_name |= self._has_level(_GIVEN, level)
        is_guessed = self._has_level("sex", "equal by name") | self._has_level("sex", "different by name")
        self._set_level("sex", NOT_COMPARABLE, is_one_name & is_guessed)

    def _excuse_middle_name(self, where: Flags) -> None:
        self._set_level(_MIDDLE, "given name", where & self._is_below(_MIDDLE, "initial"))

    def _index(self, name: str) -> int:
        at = self.layout.index_of(name)
        assert at is not None
        return at

    def _field(self, name: str, level: str) -> tuple[FieldLevels, int]:
        at = self._index(name)
        return self.compared[at], self.layout.fields[at].comparison.level_index(level)

    def _has_level(self, name: str, level: str) -> Flags:
        field, index = self._field(name, level)
        return np.asarray(field.best == index)

    def _is_below(self, name: str, level: str) -> Flags:
        if self.layout.index_of(name) is None:
            return np.ones(len(self.left_rows), bool)
        field, index = self._field(name, level)
        return np.asarray((field.best == MISSING) | (field.best > index))

    def _has_value_below(self, name: str, level: str) -> Flags:
        field, index = self._field(name, level)
        return np.bincount(field.value_pairs.owner[field.levels > index], minlength=len(field.best)) > 0

    def _raise_to(self, name: str, level: str, where: Flags) -> None:
        field, index = self._field(name, level)
        at = where[field.value_pairs.owner]
        field.best[where], field.levels[at] = (
            np.minimum(field.best[where], index),
            np.minimum(field.levels[at], index),
        )

    def _set_level(self, name: str, level: str, where: Flags) -> Flags:
        field, index = self._field(name, level)
        changed = where & (field.best != MISSING)
        if changed.any():
            field.best[changed] = field.levels[changed[field.value_pairs.owner]] = index
        return np.asarray(changed)

    def _crossings(
        self, one: _Name, other: _Name, among: Flags, hashed: Callable[[Vocabulary], _Hashes] = _whole_words
    ) -> Ints:
        """Count in how many directions, 0 to 2, the name `one` of a side is the name `other` of the other."""
        pairs, crossings = np.flatnonzero(among), np.zeros(len(among), np.int64)
        sides = (self.left, self.left_rows[pairs]), (self.right, self.right_rows[pairs])
        for ours, theirs in (sides, sides[::-1]):
            owner, joined = self._joined(*theirs, other, hashed)
            kept, own = self._joined(ours[0], ours[1][owner], one, hashed)
            crossings[pairs] += np.bincount(owner[kept[own == joined[kept]]], minlength=len(pairs)) > 0
        return crossings

    def _near_crossings(self, among: Flags) -> Ints:
        """Count the directions in which a given name is the other's surname, but for a typo or a nickname."""
        pairs, crossings = np.flatnonzero(among), np.zeros(len(among), np.int64)
        sides = (self.left, self.left_rows[pairs]), (self.right, self.right_rows[pairs])
        for (ours, our_rows), (theirs, their_rows) in (sides, sides[::-1]):
            given, surname = ours.fields[self._index(_GIVEN)], theirs.fields[self._index(_SURNAME)]
            found = ValuePairs.of(given, our_rows, surname, their_rows)
            names = [given.values.strings.take(found.left), surname.values.strings.take(found.right)]
            at = np.arange(len(found.owner))
            passed = compare_given_names(Vocabulary(pa.concat_arrays(names)), at, at + len(at))
            is_near = (passed["equal"] | passed[TYPO] | passed["nickname"]) & ~passed["other initial"]
            crossings[pairs] += np.bincount(found.owner[is_near], minlength=len(pairs)) > 0
        return crossings

    def _joined(
        self, profiles: Profiles, rows: Ints, name: _Name, hashed: Callable[[Vocabulary], _Hashes]
    ) -> _Hashes:
        """Hash each way of writing `name` from a row's values. Return indices into `rows`, and hashes."""
        owner, joined = np.arange(len(rows)), np.zeros(len(rows), np.int64)
        for part in name:
            field = profiles.fields[self._index(part)]
            kept, at = field.positions(rows[owner])
            hashes, factors = (column[field.codes[at]] for column in field.values.feature(hashed))
            owner, joined = owner[kept][hashes != 0], (joined[kept] * factors + hashes)[hashes != 0]
        return owner, joined
