"""What is counted client by client, once the sample is roughly grouped."""

import numpy as np

from policyfold.arrays import Ints, pairs_within, run_starts
from policyfold.fields.comparison import Comparison
from policyfold.fields.profiles import FieldValues

_PRIOR_CLIENTS = 300  # so that two of a tiny store's clients do not make a name common
_MAX_LISTED = 10_000
_PRIOR_ATTESTED, _PRIOR_PAIRS = 0.1, 5


def value_shares(cells: FieldValues, client: Ints) -> tuple[dict[str, float], float]:
    """The share of clients who hold each value seen more than once, and the most for any other value."""
    held = np.unique(client[cells.rows] * len(cells.values) + cells.codes)
    counts = np.bincount(held % max(len(cells.values), 1), minlength=len(cells.values))
    clients = len(run_starts(held // max(len(cells.values), 1))) + _PRIOR_CLIENTS
    listed = np.lexsort((cells.values.hashes, -counts))[: min(int((counts > 1).sum()), _MAX_LISTED)]
    shares = np.round((counts[listed] - 0.5) / clients, 8)
    return dict(
        zip(cells.values.strings.take(listed).to_pylist(), shares.tolist(), strict=True)
    ), 0.5 / clients


def attested_bits(comparison: Comparison, clients: FieldValues) -> dict[str, float]:
    """How much rarer each grade is inside one client when several records hold each of the two values.

    Slips of the hand seldom repeat; nicknames do, and so do errors copied from policy to policy.
    """
    left, right = pairs_within(clients.rows, len(clients.rows))
    could_be = clients.counts[left] + clients.counts[right] >= 4
    left, right = left[could_be], right[could_be]
    grades = comparison.grade(clients.values, clients.codes[left], clients.codes[right])
    both = np.minimum(clients.counts[left], clients.counts[right]) > 1
    seen, attested = (
        np.bincount(found, minlength=len(comparison.grades)) for found in (grades, grades[both])
    )
    shares = (attested + _PRIOR_ATTESTED * _PRIOR_PAIRS) / (seen + _PRIOR_PAIRS)
    bits = np.round(np.log2(shares), 3).tolist()
    return {grade.name: bits[at] for at, grade in enumerate(comparison.grades) if at}
