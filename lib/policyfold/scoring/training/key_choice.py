"""Chooses the global pass's keys: those that bring the most true pairs together per comparison."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from policyfold.arrays import Flags, Floats, Ints, count_ones, run_lengths
from policyfold.blocking.keys import MAX_KEY_BLOCK, Part, combine, first_key, parse_key
from policyfold.fields.layout import Layout
from policyfold.fields.profiles import Profiles
from policyfold.scoring.training.sample import Sample

_FREE_COMPARISONS = 500_000  # what any store may spend, so that small ones get wide keys
_KEY_COST = 0.1  # of carrying one more key, in comparisons per record
_PROFILE_PAIRS = 0.4  # per pair of records, since the block pass has merged many
# The comparisons that one more true pair is worth: while the free ones last, and after.
_WORTH_AT_FIRST, _WORTH = 20_000, 200
_PRIOR_PAIRS, _PRIOR_AGREEMENT, _SPOILT = 20, 0.6, 0.02
_LEAST_USABLE = 0.001  # an oversized block still links each profile with the next few
_GRAM_KEYS = 12
_MAX_KEYS, _MAX_PARTS, _IMAGINED_PAIRS = 40, 24, 40_000


@dataclass(frozen=True)
class TruePairs:
    """Sampled pairs that are one client's, and what each piece of evidence adds to their score."""

    left: Ints
    right: Ints
    unbiased: dict[str, Flags]  # for each piece, the pairs that were not found through it
    bits: dict[str, Floats]
    needed_bits: float  # for a pair to be worth meeting
    in_store: float  # about how many such pairs the whole store holds


def choose_keys(
    records: Profiles, layout: Layout, sample: Sample, true: TruePairs, budget: float
) -> list[list[str]]:
    """`budget` is in comparisons per record."""
    spellings = _part_spellings(records, layout)
    parts = [Part.parse(spelling, layout) for spelling in spellings]
    hashes = [part.first(records) for part in parts]
    candidates = _candidates(parts)
    if not candidates:
        return []
    agreement = _imagined_agreement(hashes, [layout.fields[part.slot].evidence_group for part in parts], true)
    covers = np.array([np.bitwise_and.reduce(agreement[list(key)]) for key in candidates])
    costs = _Costs([part[: sample.singles] for part in hashes], sample, true, candidates, count_ones(covers))
    chosen: list[int] = []
    spent, gains = 0.0, count_ones(covers)
    # An SSN or a phone number is a key whatever the sample shows: its column may fill up later.
    certain = [
        candidates.index((spellings.index(slot.comparison.key_parts[0].format(slot.name)),))
        for slot in layout.fields[:_MAX_PARTS]
        if slot.comparison.distinctive and not slot.comparison.is_text
    ]
    while len(chosen) < _MAX_KEYS:
        found = gains * costs.usable / _IMAGINED_PAIRS * true.in_store
        left = _FREE_COMPARISONS + budget * sample.store_size - spent
        worth = np.where(spent + costs.cost <= _FREE_COMPARISONS, _WORTH_AT_FIRST, _WORTH)
        worthwhile = found * worth >= costs.cost
        merit = found / costs.cost * (worthwhile & (costs.cost <= left))
        best = certain[0] if certain else int(merit.argmax())
        if not certain and merit[best] <= 0:
            break
        if not costs.measure(best):
            certain = certain[1:]
            chosen.append(best)
            spent += costs.cost[best]
            covers &= ~covers[best]
            covers = np.ascontiguousarray(covers[:, covers.any(axis=0)])
            gains = count_ones(covers)
    complete = [set(candidates[key]) for key in chosen if costs.usable[key] > 0.99]
    needed = [
        candidates[key] for key in chosen if not any(wider < set(candidates[key]) for wider in complete)
    ]
    return [[spellings[at] for at in key] for key in needed]


def choose_text_keys(records: Profiles, layout: Layout, sample: Sample, budget: float) -> list[list[str]]:
    """For a lone column: the widest keys of min-hashed runs whose comparisons fit the budget."""
    name, singles = layout.fields[0].name, records.take(np.arange(sample.singles))

    def grams(first: int, keys: int, parts: int) -> list[list[str]]:
        return [
            [f"grams({name}, {first + key * parts + part})" for part in range(parts)] for key in range(keys)
        ]

    def fits(keys: list[list[str]]) -> bool:
        blocks = (_block_sizes(first_key(singles, parse_key(key, layout))) for key in keys)
        pairs = sum(_comparisons(sizes, sample)[0] for sizes in blocks)
        return pairs * _PROFILE_PAIRS <= _FREE_COMPARISONS + budget * sample.store_size

    wide, narrow, narrowest = (grams(1, _GRAM_KEYS, parts) for parts in (2, 3, 4))
    chosen = next(filter(fits, [wide + grams(2 * _GRAM_KEYS + 1, 4, 1), wide, narrow]), narrowest)
    return [[f"letters({name})"], [f"standard({name})"], *chosen]


def _part_spellings(records: Profiles, layout: Layout) -> list[str]:
    """Every slot's first part comes before any slot's second, so that a very wide table loses no field."""
    filled = [
        slot
        for slot, cells in zip(layout.fields, records.fields, strict=True)
        if len(cells.codes) or slot.comparison.distinctive
    ]
    ranked = [
        (at, part.format(slot.name)) for slot in filled for at, part in enumerate(slot.comparison.key_parts)
    ]
    return [spelling for _, spelling in sorted(ranked, key=lambda part: part[0])][:_MAX_PARTS]


def _candidates(parts: list[Part]) -> list[tuple[int, ...]]:
    keys = (key for size in (1, 2, 3) for key in combinations(range(len(parts)), size))
    return [key for key in keys if len({parts[at].slot for at in key}) == len(key)]


def _imagined_agreement(hashes: list[Ints], evidence_groups: list[str], true: TruePairs) -> Ints:
    """For each part, a bit for each imagined true pair that agrees on it.

    The sampled pairs are the easy ones. Drawing each piece of evidence from a different pair gives
    the hard ones too. A few draws are spoilt, so that even a spotless sample gets keys to spare.
    """
    random = np.random.default_rng(0)
    agrees, bits = np.zeros((len(hashes), _IMAGINED_PAIRS), bool), np.zeros(_IMAGINED_PAIRS)
    for evidence_group in dict.fromkeys([*evidence_groups, *true.bits]):
        pool = np.flatnonzero(true.unbiased.get(evidence_group, np.zeros(0, bool)))
        parts = [at for at, owner in enumerate(evidence_groups) if owner == evidence_group]
        imagined = random.random(_IMAGINED_PAIRS) < _PRIOR_PAIRS / (_PRIOR_PAIRS + len(pool))
        drawn = random.choice(pool, _IMAGINED_PAIRS) if len(pool) else None
        spoilt = random.random(_IMAGINED_PAIRS) < _SPOILT
        for at in parts:
            agrees[at] = imagined & (random.random(_IMAGINED_PAIRS) < _PRIOR_AGREEMENT)
            if drawn is not None:
                left, right = hashes[at][true.left[drawn]], hashes[at][true.right[drawn]]
                agrees[at] |= ~imagined & (left == right) & (left != 0)
            agrees[at] &= ~spoilt
        bits += np.inf if drawn is None else true.bits[evidence_group][drawn]
    return np.packbits(agrees & (bits >= true.needed_bits), axis=1).view(np.int64)


class _Costs:
    """Comparisons that each candidate key would cost: guessed at first, measured once it looks best."""

    def __init__(
        self,
        hashes: list[Ints],
        sample: Sample,
        true: TruePairs,
        candidates: list[tuple[int, ...]],
        covered: Ints,
    ) -> None:
        self._hashes, self._sample, self._candidates = hashes, sample, candidates
        self._own_pairs = covered / _IMAGINED_PAIRS * true.in_store
        self._measured: set[int] = set()
        self._base = _KEY_COST * sample.store_size
        sizes = [_block_sizes(part) for part in hashes]
        chances = np.array([size @ (size - 1) / max(sample.singles**2, 1) for size in sizes])
        guess = np.array([chances[list(key)].prod() for key in candidates]) * sample.store_size**2 / 2
        # Oversized blocks are not compared in full, which bounds the guess.
        guess = np.minimum(guess * _PROFILE_PAIRS / 2, sample.store_size * MAX_KEY_BLOCK / 10)
        self.cost = self._base + np.where([len(key) > 1 for key in candidates], guess, 0)
        self.usable = np.ones(len(candidates))  # the share of records in blocks small enough to compare

    def measure(self, key: int) -> bool:
        """Whether it had only been guessed."""
        if key in self._measured:
            return False
        self._measured.add(key)
        sizes = _block_sizes(combine([self._hashes[at] for at in self._candidates[key]]))
        pairs, usable = _comparisons(sizes, self._sample)
        self.cost[key] = self._base + max(pairs - self._own_pairs[key], 0) * _PROFILE_PAIRS
        self.usable[key] = max(usable, _LEAST_USABLE)
        return True


def _comparisons(sizes: Ints, sample: Sample) -> tuple[float, float]:
    """From a key's sampled blocks: the store's pairs of records, and its share in blocks compared in full."""
    share = sample.shares.single
    small = sizes <= max(MAX_KEY_BLOCK * share, 4)
    pairs = sizes[small] @ (sizes[small] - 1) / 2 / share**2 + 2 * sizes[~small].sum() / share
    return float(pairs), float(sizes[small].sum() / max(sizes.sum(), 1))


def _block_sizes(key: Ints) -> Ints:
    return run_lengths(np.sort(key[key != 0]))
