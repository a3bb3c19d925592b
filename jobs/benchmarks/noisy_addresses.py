"""One column of addresses with swapped characters, for grouping plain text."""

import numpy as np

from policyfold.synthetic import typos
from policyfold.synthetic.draws import require_at_least, seeded, texts
from policyfold.synthetic.region import region

SWAPS_DEVIATION = 2


def swapped_addresses(count: int, copies: int, seed: int) -> tuple[list[str], list[int]]:
    """Shuffled copies of `count` distinct addresses, and the number of the address behind each.

    Each copy has round(abs(N(0, 2))) swaps, each of two different positions anywhere in the line.
    """
    require_at_least("count", count, 1)
    require_at_least("copies", copies, 1)
    rng = seeded(seed, "addresses")
    lines: dict[str, None] = {}
    while missing := count - len(lines):
        parts = region().addresses(rng, region().places(rng, missing))
        lines |= dict.fromkeys(
            parts["street"] + ", " + parts["city"] + ", " + parts["state"] + " " + parts["zip"]
        )
    truth = rng.permutation(count * copies) % count
    chars = typos.to_characters(texts(list(lines)))[truth]
    lengths = np.count_nonzero(chars, axis=1)
    swaps = np.abs(rng.normal(0, SWAPS_DEVIATION, len(truth))).round().astype(int)
    for done in range(swaps.max()):
        rows = swaps > done
        first = rng.integers(lengths[rows])
        chars[rows] = typos.swap(chars[rows], first, (first + rng.integers(1, lengths[rows])) % lengths[rows])
    return typos.from_characters(chars).tolist(), truth.tolist()
