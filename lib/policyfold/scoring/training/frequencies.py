"""The estimates that count clients and not records, and so need the sample to be roughly grouped."""

from typing import NamedTuple

import numpy as np

from policyfold.arrays import Flags, Ints, pairs_within, run_starts
from policyfold.fields.comparison import NOT_COMPARABLE, Comparison
from policyfold.fields.profiles import FieldValues
from policyfold.scoring.value_pairs import FieldLevels

# So many clients with the population's names are added, since a tiny store cannot show which are common.
_PRIOR_CLIENTS = 300
_UNSEEN, _LEAST_EXPECTED = 0.5, 0.1  # in clients
_MAX_COMMON = 10_000
# A stock name is contradicted in this share of its holders' pairs, and by this many different names.
_STOCK_SHARE, _STOCK_CONTRADICTIONS = 0.75, 6
_PRIOR_REPEAT_RATE, _PRIOR_PAIRS = 0.1, 5


class TermFrequencies(NamedTuple):
    common: dict[str, float]  # the share of clients who hold each value that was seen more than once
    rare: float  # an upper bound for any other value


def term_frequencies(comparison: Comparison, field: FieldValues, client: Ints) -> TermFrequencies:
    """Count how many clients hold each value of a field. `client` labels the field's rows."""
    if not any(level.term_frequency for level in comparison.levels):
        return TermFrequencies({}, 1.0)
    size = max(len(field.values), 1)
    holders, codes = np.divmod(np.unique(client[field.rows] * size + field.codes), size)
    is_part = comparison.is_adjusted_part(field.values)
    counts = np.bincount(codes, minlength=len(field.values))
    clients = len(run_starts(holders[~is_part[codes]])) + _PRIOR_CLIENTS
    is_common = (counts > 2) & ~is_part
    common = np.lexsort((field.values.hashes, -counts * is_common))[: min(int(is_common.sum()), _MAX_COMMON)]
    seen = dict(
        zip(
            field.values.strings.take(common).to_pylist(),
            (counts[common] - 1 - _UNSEEN).tolist(),
            strict=True,
        )
    )
    expected = {value: share * _PRIOR_CLIENTS for value, share in comparison.population().items()}
    listed = (
        dict.fromkeys((value for value, count in expected.items() if count > _LEAST_EXPECTED), _UNSEEN) | seen
    )
    shares = {value: round((count + expected.get(value, 0)) / clients, 8) for value, count in listed.items()}
    return TermFrequencies(shares | _shares_of_parts(comparison, field, counts * is_part), _UNSEEN / clients)


def _shares_of_parts(comparison: Comparison, field: FieldValues, counts: Ints) -> dict[str, float]:
    """Return the share of each initial among initials, or of each bare year among bare years."""
    if (level := comparison.adjusted_part) is None:
        return {}
    codes = np.flatnonzero(counts)
    shares = np.round((counts[codes] + _PRIOR_CLIENTS * level.u) / (counts.sum() + _PRIOR_CLIENTS), 8)
    return dict(sorted(zip(field.values.strings.take(codes).to_pylist(), shares.tolist(), strict=True)))


def stock_values(comparison: Comparison, matches: FieldLevels) -> Flags:
    """Flag the values, such as "Respondent", that their holders' other records nearly always contradict.

    `matches` are the levels of pairs of records that are one client.
    """
    pairs, size = matches.value_pairs, len(matches.values)
    differs = np.tile(matches.levels == comparison.level_index("different"), 2)
    value, other = np.append(pairs.left, pairs.right), np.append(pairs.right, pairs.left)
    seen, contradicted = np.bincount(value, minlength=size), np.bincount(value[differs], minlength=size)
    contradictions = np.bincount(np.unique((value * size + other)[differs]) // size, minlength=size)
    usual_share = differs.sum() / max(len(differs), 1)
    return np.asarray(
        (contradictions >= _STOCK_CONTRADICTIONS)
        & (contradicted >= max(_STOCK_SHARE, 2 * usual_share) * seen)
    )


def repeat_weights(comparison: Comparison, clients: FieldValues) -> dict[str, float]:
    """Return log2 of how often, at each level, two values of one client are both held by several records.

    Typos seldom repeat. Nicknames do, and so do errors that are copied from policy to policy.
    """
    left, right = pairs_within(clients.rows, len(clients.rows))
    could_repeat = clients.counts[left] + clients.counts[right] >= 4
    left, right = left[could_repeat], right[could_repeat]
    levels = comparison.compare(clients.values, clients.codes[left], clients.codes[right])
    both = np.minimum(clients.counts[left], clients.counts[right]) > 1
    seen, repeated = (np.bincount(one, minlength=len(comparison.levels)) for one in (levels, levels[both]))
    rates = (repeated + _PRIOR_REPEAT_RATE * _PRIOR_PAIRS) / (seen + _PRIOR_PAIRS)
    weights = np.round(np.log2(rates), 3).tolist()
    return {
        level.name: weights[at]
        for at, level in enumerate(comparison.levels)
        if at and level.name not in (*comparison.own_levels, NOT_COMPARABLE)
    }
