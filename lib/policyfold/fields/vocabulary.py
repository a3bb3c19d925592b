"""Dictionary encoding, so that work on a value is done once however many records hold it."""

from collections.abc import Callable, Hashable
from functools import cached_property
from typing import Any, TypeVar, cast

import numpy as np
import pyarrow.compute as pc

from policyfold.arrays import Ints, Objects, Strings, hash_strings, integers

Feature = TypeVar("Feature")


class Vocabulary:
    """The distinct values of one field in a batch of records. A value's index here is its code."""

    def __init__(self, strings: Strings) -> None:
        self.strings = strings
        self._features: dict[Hashable, Any] = {}

    def __len__(self) -> int:
        return len(self.strings)

    @cached_property
    def hashes(self) -> Ints:
        return hash_strings(self.strings)

    @cached_property
    def texts(self) -> Objects:
        """The values as Python strings, which rapidfuzz needs."""
        return np.asarray(self.strings.to_numpy(zero_copy_only=False), dtype=object)

    @cached_property
    def lengths(self) -> Ints:
        return integers(pc.utf8_length(self.strings))

    @cached_property
    def unspaced(self) -> "Vocabulary":
        """The same values without spaces, under the same codes."""
        return Vocabulary(pc.replace_substring(self.strings, " ", ""))

    def feature(self, compute: Callable[..., Feature], *arguments: Hashable) -> Feature:
        """Return `compute(self, *arguments)`, which is cached."""
        key = (compute, *arguments)
        if key not in self._features:
            self._features[key] = compute(self, *arguments)
        return cast(Feature, self._features[key])
