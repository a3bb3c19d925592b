"""Chooses the blocking keys of the global pass: those that find the most matches for each comparison.

This is a greedy set cover. The candidates are all keys of up to three parts, and the set to be covered
is a simulated sample of matching pairs.
"""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from policyfold.arrays import Flags, Floats, Ints, count_ones, run_lengths
from policyfold.blocking.candidate_pairs import MAX_KEY_BLOCK, OVERSIZED_REACH
from policyfold.blocking.keys import Part, combine, first_key, parse_key
from policyfold.fields.layout import Layout
from policyfold.fields.profiles import Profiles
from policyfold.scoring.training.sample import Sample

_FREE_COMPARISONS = 500_000  # what any store may spend, so that small ones get wide keys
_KEY_COST = 0.1  # of shuffling one more key, in comparisons per record
_PROFILE_PAIRS = 0.4  # for each pair of records, since the block pass has merged many
# The comparisons that one more match is worth: while the free ones last, and after.
_WORTH_AT_FIRST, _WORTH = 20_000, 200
_SIMULATED_PAIRS = 40_000
_PRIOR_PAIRS, _PRIOR_AGREEMENT = 20, 0.6  # pseudo-counts, for a sample that holds few matches
_CORRUPTED = 0.02  # the share of simulated values that agree on nothing
_LEAST_USABLE = 0.001  # an oversized block still pairs each profile with the next few
_WORTH_USING = 0.2  # a key whose blocks hold fewer of the records in full is used only for want of any other
_MAX_KEYS, _MAX_PARTS, _MINHASH_KEYS = 40, 24, 12


@dataclass(frozen=True)
class Matches:
    """The training pairs, and which of them the trained model takes for one client."""

    left: Ints
    right: Ints
    unbiased: dict[str, Flags]  # by evidence group: the matches that were found without its help
    match_weights: dict[str, Floats]  # by evidence group
    needed_weight: float  # the total from which the global pass would keep a pair
    in_store: float  # an estimate of the matching pairs in the whole store


def choose_keys(
    records: Profiles, layout: Layout, sample: Sample, matches: Matches, budget: float
) -> list[list[str]]:
    """Return keys, spelled as in the setting `keys`, that cost at most `budget` comparisons per record."""
    spellings = _part_spellings(records, layout)
    parts = [Part.parse(spelling, layout) for spelling in spellings]
    hashes = [part.first(records) for part in parts]
    candidates = _candidates(parts)
    if not candidates:
        return []
    groups = [layout.fields[part.field_index].evidence_group for part in parts]
    agreement = _simulate_agreement(hashes, groups, matches)
    covers = np.array([np.bitwise_and.reduce(agreement[list(key)]) for key in candidates])
    spent, gains = 0.0, count_ones(covers)
    costs = _Costs([part[: sample.singles] for part in hashes], sample, candidates, _in_store(gains, matches))
    chosen: list[int] = []
    random = np.random.default_rng(0)
    # An SSN, a phone number or the name of a trust is a key whatever the sample shows: more may come later.
    required = [
        candidates.index((spellings.index(field.comparison.key_parts[0].format(field.name)),))
        for field in layout.fields[:_MAX_PARTS]
        if field.comparison.distinctive and not (field.comparison.is_text and layout.is_given(field))
    ]
    while len(chosen) < _MAX_KEYS:
        found = _in_store(gains * costs.usable, matches)
        remaining = _FREE_COMPARISONS + budget * sample.store_size - spent
        worth = np.where(spent + costs.cost <= _FREE_COMPARISONS, _WORTH_AT_FIRST, _WORTH)
        merit = found / costs.cost * ((found * worth >= costs.cost) & (costs.cost <= remaining))
        best = required[0] if required else int(merit.argmax())
        if not required and merit[best] <= 0:
            break
        if best not in costs.measured:
            costs.measure(best)
            continue
        if not required and costs.usable[best] < _WORTH_USING <= costs.usable[chosen].max(initial=0):
            covers[best], gains[best] = 0, 0
            continue
        required = required[1:]
        chosen.append(best)
        spent += costs.cost[best]
        # The matches in a key's oversized blocks are still to be found.
        in_small_blocks = np.packbits(random.random(covers.shape[1] * 64) < costs.usable[best]).view(np.int64)
        covers &= ~(covers[best] & in_small_blocks)
        covers[best] = 0
        covers = np.ascontiguousarray(covers[:, covers.any(axis=0)])
        gains = count_ones(covers)
    # A key is redundant beside one made of only some of its parts, if that one's blocks are compared in full.
    complete = [set(candidates[key]) for key in chosen if costs.usable[key] > 0.99]
    needed = [candidates[key] for key in chosen if not any(one < set(candidates[key]) for one in complete)]
    return [[spellings[at] for at in key] for key in needed]


def choose_text_keys(records: Profiles, layout: Layout, sample: Sample, budget: float) -> list[list[str]]:
    """Return keys for a lone column: the widest MinHash bands whose comparisons fit the `budget`."""
    name, singles = layout.fields[0].name, records.take(np.arange(sample.singles))

    def bands(first: int, keys: int, parts: int) -> list[list[str]]:
        seeds = np.arange(first, first + keys * parts).reshape(keys, parts)
        return [[f"grams({name}, {seed})" for seed in band] for band in seeds]

    def fits(keys: list[list[str]]) -> bool:
        blocks = (_block_sizes(first_key(singles, parse_key(key, layout))) for key in keys)
        pairs = sum(_comparisons(sizes, sample)[0] for sizes in blocks)
        return pairs * _PROFILE_PAIRS <= _FREE_COMPARISONS + budget * sample.store_size

    wide, narrow, narrowest = (bands(1, _MINHASH_KEYS, parts) for parts in (2, 3, 4))
    chosen = next(filter(fits, [wide + bands(2 * _MINHASH_KEYS + 1, 4, 1), wide, narrow]), narrowest)
    return [[f"letters({name})"], [f"standard({name})"], *chosen]


def _in_store(simulated: Ints | Floats, matches: Matches) -> Floats:
    """Scale counts of simulated pairs up to the whole store."""
    return np.asarray(simulated / _SIMULATED_PAIRS * matches.in_store)


def _part_spellings(records: Profiles, layout: Layout) -> list[str]:
    """List every field's first part before any field's second, so that a very wide table loses no field."""
    both = zip(layout.fields, records.fields, strict=True)
    filled = [field for field, values in both if len(values.codes) or field.comparison.distinctive]
    ranked = [(at, field, part) for field in filled for at, part in enumerate(field.comparison.key_parts)]
    ranked = [(at, field, part) for at, field, part in ranked if not at or layout.is_given(field)]
    return [part.format(field.name) for _, field, part in sorted(ranked, key=lambda one: one[0])][:_MAX_PARTS]


def _candidates(parts: list[Part]) -> list[tuple[int, ...]]:
    keys = (key for size in (1, 2, 3) for key in combinations(range(len(parts)), size))
    return [key for key in keys if len({parts[at].field_index for at in key}) == len(key)]


def _simulate_agreement(hashes: list[Ints], groups: list[str], matches: Matches) -> Ints:
    """Return, for each part, a bitmap of the simulated matches that agree on it.

    The sampled matches are the easy ones. Taking each evidence group from a different match gives the
    hard ones too. A few values are corrupted, so that even a spotless sample gets keys to spare.
    """
    random = np.random.default_rng(0)
    agrees, weights = np.zeros((len(hashes), _SIMULATED_PAIRS), bool), np.zeros(_SIMULATED_PAIRS)
    for group in dict.fromkeys([*groups, *matches.match_weights]):
        pool = np.flatnonzero(matches.unbiased.get(group, np.zeros(0, bool)))
        from_prior = random.random(_SIMULATED_PAIRS) < _PRIOR_PAIRS / (_PRIOR_PAIRS + len(pool))
        drawn = random.choice(pool, _SIMULATED_PAIRS) if len(pool) else None
        corrupted = random.random(_SIMULATED_PAIRS) < _CORRUPTED
        for at in (at for at, owner in enumerate(groups) if owner == group):
            agrees[at] = from_prior & (random.random(_SIMULATED_PAIRS) < _PRIOR_AGREEMENT)
            if drawn is not None:
                left, right = hashes[at][matches.left[drawn]], hashes[at][matches.right[drawn]]
                agrees[at] |= ~from_prior & (left == right) & (left != 0)
            agrees[at] &= ~corrupted
        weights += np.inf if drawn is None else matches.match_weights[group][drawn]
    return np.packbits(agrees & (weights >= matches.needed_weight), axis=1).view(np.int64)


class _Costs:
    """The comparisons that each candidate key would cost: guessed at first, and measured on request."""

    def __init__(
        self, hashes: list[Ints], sample: Sample, candidates: list[tuple[int, ...]], found: Floats
    ) -> None:
        self._hashes, self._sample, self._candidates, self._found = hashes, sample, candidates, found
        self._base = _KEY_COST * sample.store_size
        sizes = [_block_sizes(part) for part in hashes]
        chances = np.array([size @ (size - 1) / max(sample.singles**2, 1) for size in sizes])
        guess = np.array([chances[list(key)].prod() for key in candidates]) * sample.store_size**2 / 2
        # Oversized blocks are not compared in full, which bounds the guess.
        guess = np.minimum(guess * _PROFILE_PAIRS / 2, sample.store_size * MAX_KEY_BLOCK / 10)
        self.cost = self._base + np.where([len(key) > 1 for key in candidates], guess, 0)
        self.usable = np.ones(len(candidates))  # the share of records in blocks small enough to compare
        self.measured: set[int] = set()

    def measure(self, key: int) -> None:
        """Replace the guess for one key with a count on the sample. Comparing matches is not a cost."""
        self.measured.add(key)
        sizes = _block_sizes(combine([self._hashes[at] for at in self._candidates[key]]))
        pairs, usable = _comparisons(sizes, self._sample)
        self.cost[key] = self._base + max(pairs - self._found[key], 0) * _PROFILE_PAIRS
        self.usable[key] = max(usable, _LEAST_USABLE)


def _comparisons(sizes: Ints, sample: Sample) -> tuple[float, float]:
    """Estimate a key's pairs in the whole store, and the share of records whose blocks are not oversized."""
    rate = sample.rates.single
    small = sizes <= max(MAX_KEY_BLOCK * rate, 4)
    pairs = sizes[small] @ (sizes[small] - 1) / 2 / rate**2 + OVERSIZED_REACH * sizes[~small].sum() / rate
    return float(pairs), float(sizes[small].sum() / max(sizes.sum(), 1))


def _block_sizes(key: Ints) -> Ints:
    return run_lengths(np.sort(key[key != 0]))
