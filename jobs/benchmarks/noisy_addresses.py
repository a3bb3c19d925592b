"""One column of addresses with swapped characters or with typos, for grouping plain text."""

import numpy as np
from numpy.random import Generator

from policyfold.synthetic import typos
from policyfold.synthetic.draws import require_at_least, seeded, texts
from policyfold.synthetic.region import region

SWAPS_DEVIATION = 2
TYPOS_IN_A_COPY = (0.4, 0.4, 0.2)  # the shares with none, one and two


def _addresses(rng: Generator, count: int) -> list[str]:
    lines: dict[str, None] = {}
    while missing := count - len(lines):
        parts = region().addresses(rng, region().places(rng, missing))
        lines |= dict.fromkeys(
            parts["street"] + ", " + parts["city"] + ", " + parts["state"] + " " + parts["zip"]
        )
    return list(lines)


def mistyped_addresses(count: int, copies: int, seed: int) -> tuple[list[str], list[int]]:
    """Do as `swapped_addresses`, but with ordinary typos anywhere in the line.

    Each address has a neighbour, whose house number holds the same digits in another order if it can.
    """
    require_at_least("count", count, 1)
    require_at_least("copies", copies, 1)
    rng = seeded(seed, "mistyped addresses")
    lines = _addresses(rng, count)
    for number, rest in [line.split(" ", 1) for line in lines]:
        lines.append(f"{''.join(rng.permutation(list(number))).lstrip('0')} {rest}")
    lines = list(dict.fromkeys(lines))
    truth = rng.permutation(len(lines) * copies) % len(lines)
    typed, counts = texts(lines)[truth], rng.choice(len(TYPOS_IN_A_COPY), len(truth), p=TYPOS_IN_A_COPY)
    for done in range(counts.max()):
        typed[counts > done] = typos.mistype(rng, typed[counts > done], typos.WORD_TYPOS)
    return typed.tolist(), truth.tolist()


def swapped_addresses(count: int, copies: int, seed: int) -> tuple[list[str], list[int]]:
    """Shuffled copies of `count` distinct addresses, and the number of the address behind each.

    Each copy has round(abs(N(0, 2))) swaps, each of two different positions anywhere in the line.
    """
    require_at_least("count", count, 1)
    require_at_least("copies", copies, 1)
    rng = seeded(seed, "addresses")
    lines = _addresses(rng, count)
    truth = rng.permutation(count * copies) % count
    chars = typos.to_characters(texts(lines))[truth]
    lengths = np.count_nonzero(chars, axis=1)
    swaps = np.abs(rng.normal(0, SWAPS_DEVIATION, len(truth))).round().astype(int)
    for done in range(swaps.max()):
        rows = swaps > done
        first = rng.integers(lengths[rows])
        chars[rows] = typos.swap(chars[rows], first, (first + rng.integers(1, lengths[rows])) % lengths[rows])
    return typos.from_characters(chars).tolist(), truth.tolist()
