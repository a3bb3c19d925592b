"""Finds the comparison level of each field for pairs of profiles: Fellegi-Sunter's comparison vectors."""

import numpy as np

from policyfold.arrays import Flags, Ints
from policyfold.fields.comparison import Comparison
from policyfold.fields.layout import Layout
from policyfold.fields.profiles import Profiles
from policyfold.scoring.misplaced_names import MisplacedNames
from policyfold.scoring.parameters import ALONE, FINER_AGREED, FINER_DIFFERED
from policyfold.scoring.value_pairs import MISSING, FieldLevels, ValuePairs


def compare_pairs(
    layout: Layout, left: Profiles, left_rows: Ints, right: Profiles, right_rows: Ints
) -> list[FieldLevels]:
    """Compare each left row with its right row, and return the levels of each field of the layout."""
    compared = []
    contexts: dict[str, Ints] = {}
    alone = np.full(len(left_rows), ALONE)
    for field, ours, theirs in zip(layout.fields, left.fields, right.fields, strict=True):
        incomplete = ours.values.feature(field.comparison.incomplete)
        value_pairs = ValuePairs.of(ours, left_rows, theirs, right_rows).most_complete(incomplete)
        levels = field.comparison.compare(ours.values, value_pairs.left, value_pairs.right)
        best = np.full(len(left_rows), MISSING)
        best[value_pairs.pairs] = value_pairs.reduce(np.minimum, levels)
        context = contexts.get(field.evidence_group, alone)
        if field.comparison.evidence_group:
            contexts[field.evidence_group] = np.maximum(context, _contexts_after(field.comparison)[best])
        compared.append(FieldLevels(ours.values, value_pairs, levels, best, context))
    MisplacedNames(layout, compared, left, left_rows, right, right_rows).correct()
    return compared


def differ_in_type(
    layout: Layout, left: Profiles, left_rows: Ints, right: Profiles, right_rows: Ints
) -> Flags:
    """Flag the pairs of a person and a trust, or of any other two types of party."""
    if (at := layout.index_of("party_type")) is None:
        return np.zeros(len(left_rows), bool)
    ours, theirs = (side.fields[at].first(side.fields[at].values.hashes) for side in (left, right))
    return np.asarray(ours[left_rows] != theirs[right_rows])


def _contexts_after(comparison: Comparison) -> Ints:
    """Return the context that each level sets for coarser fields. The last entry is for MISSING."""
    contexts = [FINER_AGREED if level.agrees else FINER_DIFFERED for level in comparison.levels]
    return np.array([*contexts, ALONE])
