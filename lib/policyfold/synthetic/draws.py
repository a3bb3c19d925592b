"""Random draws over whole columns, and the types that the generator passes around."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.random import Generator
from numpy.typing import ArrayLike, NDArray

from policyfold.config.errors import RefusedError

Texts = NDArray[Any]  # Python strings, "" for a blank
Numbers = NDArray[np.int64]
Mask = NDArray[np.bool_]
Records = dict[str, Texts]


class Pool:
    """Values to draw from, in proportion to their weights."""

    def __init__(self, values: Sequence[str] | NDArray[Any], weights: ArrayLike) -> None:
        self.values = values if isinstance(values, np.ndarray) else texts(values)
        totals = np.cumsum(np.asarray(weights, dtype=float))
        self._bounds = totals[:-1] / totals[-1]

    @classmethod
    def ranked(cls, values: Sequence[str] | NDArray[Any], skew: float = 1.0) -> "Pool":
        """Weigh the values by Zipf's law, with the first the commonest."""
        return cls(values, np.arange(1.0, len(values) + 1) ** -skew)

    def draw(self, rng: Generator, count: int) -> NDArray[Any]:
        return self.values[np.searchsorted(self._bounds, rng.random(count), side="right")]


def seeded(seed: int, purpose: str) -> Generator:
    """Return a generator for one purpose, so that a seed used twice does not repeat the same draws."""
    require_at_least("seed", seed, 0)
    return np.random.default_rng([seed, *purpose.encode()])


def require_at_least(name: str, value: int, least: int) -> None:
    """Raise RefusedError unless the argument is a whole number of at least that size."""
    if isinstance(value, bool) or not isinstance(value, int | np.integer) or value < least:
        raise RefusedError(f"`{name}` must be a whole number, {least} or more, but it is {value!r}.")


def some(rng: Generator, count: int, rate: float) -> Numbers:
    """Choose each position below `count` with probability `rate`."""
    return np.flatnonzero(rng.random(count) < rate)


def among(rng: Generator, eligible: Mask, rate: float) -> Numbers:
    """Choose each eligible position with probability `rate`."""
    return np.flatnonzero(eligible & (rng.random(len(eligible)) < rate))


def texts(values: Sequence[str] | NDArray[Any]) -> Texts:
    return np.array(values, dtype=object)


def digits(numbers: NDArray[Any], width: int = 1) -> Texts:
    padded: Texts = np.asarray(pc.utf8_lpad(pa.array(numbers).cast(pa.string()), width, "0"))
    return padded


def cut(values: Texts, start: int, stop: int) -> Texts:
    pieces: Texts = np.asarray(pc.utf8_slice_codeunits(pa.array(values, pa.string()), start, stop))
    return pieces


def replace(values: Texts, pattern: str, replacement: str) -> Texts:
    column = pa.array(values, pa.string())
    replaced: Texts = np.asarray(pc.replace_substring_regex(column, pattern, replacement))
    return replaced


def to_table(records: Records) -> pa.Table:
    return pa.table({name: pa.array(one, pa.string(), mask=one == "") for name, one in records.items()})


def to_records(table: pa.Table) -> Records:
    return {name: np.array(table[name].fill_null(""), dtype=object) for name in table.column_names}
