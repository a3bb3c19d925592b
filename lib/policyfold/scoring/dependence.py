"""Takes off the match weight that another field has already counted."""

import numpy as np

from policyfold.arrays import Flags, Floats, Ints, first_of_each, lookup, mix
from policyfold.fields.layout import Layout
from policyfold.scoring.parameters import Parameters
from policyfold.scoring.value_pairs import FieldLevels


def full_name_hashes(given: Ints, surname: Ints) -> Ints:
    """Combine the hashes of given names and surnames, into 52 bits so that any JSON reader keeps them."""
    return mix(mix(given) + surname) & (1 << 52) - 1


def group_weights(leading: Floats, following: Floats) -> Floats:
    """Weigh an evidence group by the one part that tells most. The others can only count against a match.

    Each argument has a row for each part, finest first: its weights if no finer part agrees, and if one
    does. The best choice of part is taken, so the same street in another town is no worse than any other.
    """
    before, after = np.minimum(leading, 0), np.minimum(following, 0)
    totals = np.cumsum(before, axis=0) - before + leading + after.sum(axis=0) - np.cumsum(after, axis=0)
    part, chosen = np.arange(len(leading))[:, None], totals.argmax(axis=0)
    return np.where(part < chosen, before, np.where(part == chosen, leading, after))


class Dependence:
    """Corrects for the fields and the names that training found to go together."""

    def __init__(self, layout: Layout, parameters: Parameters) -> None:
        self._layout = layout
        index = {field.name: at for at, field in enumerate(layout.fields)}
        self._implied = [
            (index[name], index[finer], share)
            for name, field in parameters.fields.items()
            for finer, share in field.implied_by.items()
        ]
        listed = sorted(parameters.common_full_names.items())
        self._full_names = np.array([name for name, _ in listed], np.int64)
        self._excess = np.array([excess for _, excess in listed])

    def discounted(self, weights: list[Floats], compared: list[FieldLevels]) -> list[Floats]:
        """Return each field's match weights without what is counted twice. No disagreement is lessened."""
        kept = list(weights)
        # A town implies its state, and a given name a sex. No more is taken off than the finer field added.
        for at, finer, share in self._implied:
            counted = np.maximum(np.minimum(weights[at] * (1 - share), weights[finer]), 0)
            kept[at] = np.minimum(kept[at], weights[at] - counted)
        given, surname = self._layout.index_of("given_name"), self._layout.index_of("surname")
        if given is not None and surname is not None and len(self._full_names):
            kept[given] = kept[given] - self._full_name_excess(
                compared[given], compared[surname], kept[given], kept[surname]
            )
        return kept

    def _full_name_excess(
        self, given: FieldLevels, surname: FieldLevels, given_weights: Floats, surname_weights: Floats
    ) -> Floats:
        """Return the weight to take off a full name that is commoner than its parts suggest, as Wei Chen."""
        both = (given_weights > 0) & (surname_weights > 0)
        excess = np.zeros(int(both.sum()))
        for sides in zip(_closest_values(given, both), _closest_values(surname, both), strict=True):
            at, is_listed = lookup(self._full_names, full_name_hashes(*sides))
            excess = np.maximum(excess, self._excess[at] * is_listed)
        found = np.zeros(len(both))
        found[both] = np.minimum(excess, given_weights[both])
        return found


def _closest_values(field: FieldLevels, among: Flags) -> tuple[Ints, Ints]:
    """Return the hashes of the left and the right value that gave each flagged pair its best level."""
    pairs = field.value_pairs
    at = np.flatnonzero(among[pairs.owner] & (field.levels == field.best[pairs.owner]))
    if pairs.starts is not None:
        at = at[first_of_each(pairs.owner[at], -pairs.left_counts[at] * pairs.right_counts[at])]
    return field.values.hashes[pairs.left[at]], field.values.hashes[pairs.right[at]]
