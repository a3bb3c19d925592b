"""Finds the fields that go together among strangers. Both estimates count clients, not records."""

import numpy as np

from policyfold.arrays import Ints, label_sizes, mix, run_lengths
from policyfold.fields.layout import Layout
from policyfold.fields.profiles import Profiles
from policyfold.scoring.dependence import full_name_hashes

_COARSE = ("category", "sex", "city", "state")
_PRIOR_PAIRS = 50
_FEWEST_HOLDERS = 10  # those of a rarer value may be one client that the first fit did not join
_MOST_KEPT = 0.8  # a field that would keep more of its weight than this counts as independent
_MAX_FULL_NAMES = 10_000
_UNGROUPED = 2  # holders of a name who may be one client that the first fit did not join


def implied_fields(clients: Profiles, layout: Layout) -> dict[str, dict[str, float]]:
    """Return, for each field that many people share, the finer fields that imply it.

    With each comes the share of the field's information that is left once the finer one agrees. `clients`
    has one record of each client.
    """
    values = [field.first(field.values.hashes) for field in clients.fields]
    compared = [at for at, field in enumerate(layout.fields) if not field.comparison.is_rule]
    chances = {at: _agreement(values[at]) for at in compared}
    implied: dict[str, dict[str, float]] = {}
    for at in compared:
        field, chance = layout.fields[at], chances[at]
        if field.comparison.name not in _COARSE or not 0 < chance < 1:
            continue
        for finer in compared:
            # A family shares its name and its town, which is for the housemate hypothesis to explain.
            is_candidate = (
                not field.comparison.evidence_group or layout.fields[finer].comparison.name == "category"
            )
            if not is_candidate or chances[finer] >= chance:
                continue
            both = (values[at] != 0) & (values[finer] != 0) & (label_sizes(values[finer]) >= _FEWEST_HOLDERS)
            agree, agree_twice = (
                _pairs(values[finer][both]),
                _pairs(mix(values[finer][both]) + values[at][both]),
            )
            conditional = (agree_twice + _PRIOR_PAIRS * chance) / (agree + _PRIOR_PAIRS)
            if (share := float(np.log(conditional) / np.log(chance))) < _MOST_KEPT:
                implied.setdefault(field.name, {})[layout.fields[finer].name] = round(share, 3)
    return implied


def common_full_names(clients: Profiles, layout: Layout) -> dict[int, float]:
    """Find full names that are commoner than their parts suggest. Map each hash to log2 of the excess."""
    fields = layout.index_of("given_name"), layout.index_of("surname")
    if fields[0] is None or fields[1] is None:
        return {}
    given, surname = (
        clients.fields[at].first(clients.fields[at].values.hashes) for at in (fields[0], fields[1])
    )
    named = (given != 0) & (surname != 0)
    given, surname = given[named], surname[named]
    names, first, counts = np.unique(full_name_hashes(given, surname), return_index=True, return_counts=True)
    expected = label_sizes(given)[first] * label_sizes(surname)[first] / max(len(given), 1)
    # Two standard deviations are taken off, since some of very many names are frequent by chance.
    excess = (counts - _UNGROUPED - 2 * np.sqrt(expected)) / expected
    kept = np.flatnonzero(excess > 1.5)
    kept = kept[np.argsort(-counts[kept], kind="stable")[:_MAX_FULL_NAMES]]
    return dict(zip(names[kept].tolist(), np.round(np.log2(excess[kept]), 2).tolist(), strict=True))


def _pairs(values: Ints) -> int:
    sizes = run_lengths(np.sort(values))
    return int(sizes @ (sizes - 1)) // 2


def _agreement(values: Ints) -> float:
    """Return the chance that two clients who have a value have the same one."""
    filled = values[values != 0]
    return _pairs(filled) / max(len(filled) * (len(filled) - 1) / 2, 1)
