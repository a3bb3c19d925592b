"""The estimates that count clients and not records, and so need the sample to be roughly grouped."""

from typing import NamedTuple

import numpy as np

from policyfold.arrays import Ints, pairs_within, run_starts
from policyfold.fields.comparison import Comparison
from policyfold.fields.profiles import FieldValues

_PRIOR_CLIENTS = 300  # so that two of a tiny store's clients do not make a name common
_MAX_COMMON = 10_000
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
    counts = np.bincount(codes, minlength=len(field.values))
    clients = len(run_starts(holders)) + _PRIOR_CLIENTS
    common = np.lexsort((field.values.hashes, -counts))[: min(int((counts > 1).sum()), _MAX_COMMON)]
    values = field.values.strings.take(common).to_pylist()
    shares = np.round((counts[common] - 0.5) / clients, 8)
    return TermFrequencies(dict(zip(values, shares.tolist(), strict=True)), 0.5 / clients)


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
    return {level.name: weights[at] for at, level in enumerate(comparison.levels) if at}
