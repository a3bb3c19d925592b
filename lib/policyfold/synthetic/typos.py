"""Typos, made on a matrix of characters with one value to a row."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from policyfold.synthetic.draws import Numbers, Texts

Characters = NDArray[np.uint32]
Typo = Callable[[Generator, Characters, Numbers], Characters]
Rates = dict[Typo, float]


def _neighbouring_keys() -> Characters:
    """For each ASCII code, the keys to its left and right."""
    keys = np.repeat(np.arange(128, dtype=np.uint32), 2).reshape(128, 2)
    for row in ("1234567890", "qwertyuiop", "asdfghjkl", "zxcvbnm", "QWERTYUIOP", "ASDFGHJKL", "ZXCVBNM"):
        for left, key, right in zip(row[1] + row[:-1], row, row[1:] + row[-2], strict=True):
            keys[ord(key)] = ord(left), ord(right)
    return keys


_NEIGHBOURS = _neighbouring_keys()


def wrong_key(rng: Generator, chars: Characters, at: Numbers) -> Characters:
    rows = np.arange(len(at))
    meant = chars[rows, at]
    chars[rows, at] = np.where(meant < 128, _NEIGHBOURS[meant % 128, rng.integers(2, size=len(at))], meant)
    return chars


def wrong_digit(rng: Generator, chars: Characters, at: Numbers) -> Characters:
    """Put any digit in its place, as when one is misread or misheard."""
    chars[np.arange(len(at)), at] = ord("0") + rng.integers(10, size=len(at))
    return chars


def wrong_vowel(rng: Generator, chars: Characters, at: Numbers) -> Characters:
    """Change a vowel, as when a name is spelled by ear: Andersen, Bryan."""
    vowels = np.array([ord(vowel) for vowel in "aeiouy"])
    is_vowel = np.isin(chars, vowels)
    rows = np.flatnonzero(is_vowel.any(axis=1))
    chars[rows, (is_vowel * rng.random(chars.shape)).argmax(axis=1)[rows]] = rng.choice(vowels, len(rows))
    return chars


def transposed(rng: Generator, chars: Characters, at: Numbers) -> Characters:
    return swap(chars, at, np.where(chars[np.arange(len(at)), at + 1] > 0, at + 1, np.maximum(at - 1, 0)))


def dropped(rng: Generator, chars: Characters, at: Numbers) -> Characters:
    column = np.arange(chars.shape[1])
    return np.take_along_axis(chars, np.minimum(column + (column >= at[:, None]), column[-1]), axis=1)


def doubled(rng: Generator, chars: Characters, at: Numbers) -> Characters:
    column = np.arange(chars.shape[1])
    return np.take_along_axis(chars, column - (column > at[:, None]), axis=1)


WORD_TYPOS: Rates = {wrong_key: 0.3, wrong_vowel: 0.2, transposed: 0.2, dropped: 0.2, doubled: 0.1}
NUMBER_TYPOS: Rates = {transposed: 0.45, wrong_key: 0.25, wrong_digit: 0.22, dropped: 0.08}
FIXED_WIDTH_TYPOS: Rates = {transposed: 0.3, wrong_key: 0.4, wrong_digit: 0.3}


def mistype(rng: Generator, values: Texts, typos: Rates) -> Texts:
    """Give each value one typo at a random position. No value may be blank."""
    chars = to_characters(values)
    at = rng.integers(np.count_nonzero(chars, axis=1))
    chosen = rng.choice(len(typos), len(values), p=list(typos.values()))
    for number, typo in enumerate(typos):
        rows = chosen == number
        chars[rows] = typo(rng, chars[rows], at[rows])
    return from_characters(chars)


def swap(chars: Characters, first: Numbers, second: Numbers) -> Characters:
    rows = np.arange(len(chars))
    chars[rows, first], chars[rows, second] = chars[rows, second], chars[rows, first]
    return chars


def to_characters(values: Texts) -> Characters:
    """Lay values out as rows of a matrix, padded with zeros so that even the longest can grow."""
    width = max(map(len, values), default=0) + 1
    return values.astype(f"U{width}").view(np.uint32).reshape(len(values), width)


def from_characters(chars: Characters) -> Texts:
    return np.ascontiguousarray(chars).view(f"U{chars.shape[1]}").ravel().astype(object)
