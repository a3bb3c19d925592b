"""Vectorised helpers for numpy and Arrow arrays: grouping, pairing and hashing."""

from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components

Ints: TypeAlias = NDArray[np.int64]
Floats: TypeAlias = NDArray[np.float64]
Flags: TypeAlias = NDArray[np.bool_]
Objects: TypeAlias = NDArray[np.object_]
Pairs: TypeAlias = tuple[Ints, Ints]  # the left and the right side of each pair
Strings: TypeAlias = Any  # a pyarrow string array; pyarrow ships no types

_ONES = np.unpackbits(np.arange(1 << 16, dtype=np.uint16).view(np.uint8)).reshape(-1, 16).sum(1, np.uint8)


def spans(lengths: Ints) -> tuple[Ints, Ints]:
    """Expand spans of the given lengths into items, and return each item's span and position in it.

    The lengths [2, 3] give the spans [0, 0, 1, 1, 1] and the positions [0, 1, 0, 1, 2].
    """
    owner = np.repeat(np.arange(len(lengths)), lengths)
    return owner, np.arange(len(owner)) - (np.cumsum(lengths) - lengths)[owner]


def run_starts(*columns: NDArray[Any]) -> Ints:
    """Return the index at which each run of equal rows begins."""
    begins = np.zeros(len(columns[0]), bool)
    begins[:1] = True
    for column in columns:
        begins[1:] |= column[1:] != column[:-1]
    return np.flatnonzero(begins)


def run_lengths(*columns: NDArray[Any]) -> Ints:
    """Return the length of each run of equal rows."""
    return np.diff(run_starts(*columns), append=len(columns[0]))


def rank_within(group: Ints, *tie_breaks: NDArray[Any]) -> Ints:
    """Return each row's rank in its group, from 0, ordered by `tie_breaks` and then by position."""
    order = np.lexsort((*reversed(tie_breaks), group))
    rank = np.empty(len(group), np.int64)
    rank[order] = spans(run_lengths(group[order]))[1]
    return rank


def first_of_each(group: Ints, *tie_breaks: NDArray[Any]) -> Ints:
    """Return the index of each group's first row by `tie_breaks`, in order of group."""
    order = np.lexsort((*reversed(tie_breaks), group))
    return order[run_starts(group[order])]


def renumber(labels: NDArray[Any]) -> Ints:
    """Replace labels with numbers from 0 up, in order of first appearance."""
    return integers(pa.array(labels).dictionary_encode().indices)


def first_with_label(labels: Ints) -> Ints:
    """Return, for each row, the index of the first row with the same label."""
    numbers = renumber(labels)
    return np.flatnonzero(np.diff(np.maximum.accumulate(numbers), prepend=-1))[numbers]


def label_sizes(labels: Ints) -> Ints:
    """Return, for each row, the number of rows with the same label."""
    numbers = renumber(labels)
    return np.bincount(numbers)[numbers]


def ranks(order: Ints) -> Ints:
    """Invert a sort order: return each row's position in it."""
    positions = np.empty(len(order), np.int64)
    positions[order] = np.arange(len(order))
    return positions


def list_array(rows: Ints, values: Any, height: int) -> pa.ListArray:
    """Gather `values` into `height` lists. The sorted `rows` say which list each belongs to."""
    offsets = np.append(0, np.cumsum(np.bincount(rows, minlength=height)))
    return pa.ListArray.from_arrays(pa.array(offsets, pa.int32()), values)


def distinct_pairs(left: Ints, right: Ints) -> tuple[Ints, Ints]:
    """Return each unordered pair of different row numbers once, the smaller first."""
    low, high = np.minimum(left, right), np.maximum(left, right)
    packed = np.sort((low << 32 | high)[low != high])
    packed = packed[run_starts(packed)]
    return packed >> 32, packed & 0xFFFFFFFF


def pairs_within(group: Ints, reach: Ints | int) -> tuple[Ints, Ints]:
    """Pair each row of the sorted column `group` with up to `reach` later rows of its group."""
    lengths = run_lengths(group)
    owner, position = spans(lengths)
    left, step = spans(np.minimum(lengths[owner] - position - 1, reach))
    return left, left + step + 1


def component_labels(left: Ints, right: Ints, size: int) -> Ints:
    """Label each of `size` nodes with its connected component, given the edges between them."""
    graph = coo_matrix((np.ones(len(left), bool), (left, right)), shape=(size, size))
    return integers(connected_components(graph, directed=False)[1])


def lookup(known: Ints, wanted: Ints) -> tuple[Ints, Flags]:
    """Return where each wanted value stands in the sorted array `known`, and whether it is there."""
    if not len(known):
        return np.zeros(len(wanted), np.int64), np.zeros(len(wanted), bool)
    at = np.minimum(np.searchsorted(known, wanted), len(known) - 1)
    return at, known[at] == wanted


def integers(array: Any) -> Ints:
    """Convert a numpy or Arrow array to 64-bit integers in numpy."""
    return np.asarray(array, dtype=np.int64)


def flags(array: Any) -> Flags:
    """Convert a numpy or Arrow array to booleans in numpy."""
    return np.asarray(array, dtype=bool)


def as_array(column: Any) -> Any:
    """Return a table's column as one Arrow array, not as chunks."""
    return column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column


def with_columns(table: pa.Table, declared: Iterable[pa.Field], /, **columns: Any) -> pa.Table:
    """Append the `declared` columns to a table, taking each from `columns` by name."""
    added = pa.table(columns, schema=pa.schema(declared))
    return pa.table([*table.columns, *added.columns], [*table.column_names, *added.column_names])


def stack(tables: list[pa.Table], schema: pa.Schema) -> pa.Table:
    """Concatenate tables into one of `schema`, with nulls where a table lacks a column."""
    return pa.concat_tables([schema.empty_table(), *tables], promote_options="default").select(schema.names)


def mix(values: Ints) -> Ints:
    """Hash 64-bit values with SplitMix64's finaliser. Zero stays zero."""
    bits = values.view(np.uint64)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return (bits ^ (bits >> np.uint64(31))).view(np.int64)


def count_ones(bits: Ints) -> Ints:
    """Count the set bits in each row of a two-dimensional array."""
    return integers(_ONES[bits.view(np.uint16)].sum(axis=1))


def string_bytes(strings: Strings) -> tuple[NDArray[np.uint8], Ints]:
    """Return the UTF-8 bytes of all the strings, and the offsets that divide them."""
    _, offsets, data = pc.cast(strings, pa.large_binary()).buffers()
    if not len(strings):
        return np.zeros(0, np.uint8), np.zeros(1, np.int64)
    bounds = np.frombuffer(offsets, np.int64)[strings.offset : strings.offset + len(strings) + 1]
    return np.frombuffer(data or b"", np.uint8)[bounds[0] : bounds[-1]], bounds - bounds[0]


def sum_between(values: Ints, bounds: Ints) -> Ints:
    """Sum `values` between each two `bounds`, wrapping on overflow. An empty span gives 0."""
    sums = np.zeros(len(bounds) - 1, np.int64)
    filled = np.flatnonzero(np.diff(bounds))
    if len(filled):
        sums[filled] = np.add.reduceat(values, bounds[filled])
    return sums


def hash_strings(strings: Strings) -> Ints:
    """Hash each string to 64 bits, and "" to 0. Stored keys depend on this, so it must never change."""
    data, bounds = string_bytes(strings)
    lengths = np.diff(bounds)
    words = (lengths + 7) >> 3
    owner, position = spans(words)
    # Every 8-byte window of the data, so that a string is read a word at a time.
    padded = np.concatenate([data, np.zeros(8, np.uint8)])
    windows = np.ndarray((len(data) + 1,), "<i8", padded.data, strides=(1,))
    spare_bits = np.maximum((position + 1) * 8 - lengths[owner], 0) * 8
    word = windows[bounds[owner] + position * 8] << spare_bits
    return mix(sum_between(mix(mix(word) + position), np.append(0, np.cumsum(words))) + lengths)


def hash_text(text: str) -> int:
    return int(hash_strings(pa.array([text]))[0])
