"""Learns which errors a lone text column has, from pairs of its sampled values."""

import numpy as np
from rapidfuzz.distance import OSA, Levenshtein

from policyfold.arrays import Ints, component_labels, distinct_pairs
from policyfold.fields import text
from policyfold.fields.kinds.free_text import has_number_typo, text_similarity, word_orders
from policyfold.fields.similarity import pairwise
from policyfold.fields.value_parts import same_part
from policyfold.fields.vocabulary import Vocabulary
from policyfold.scoring.parameters import TextNoise

_SHUFFLED_SHARE, _FEWEST_PAIRS = 0.3, 3
_ALIKE = 0.85
# Lone numbers must be this many times what true neighbours would give: odds of 4 to 1 for a typo.
_STRAY_RATIO = 5


def text_noise(values: Vocabulary, left: Ints, right: Ints) -> TextNoise:
    """Judge by candidate pairs of codes."""
    if _has_shuffles(values, left, right):
        return TextNoise(shuffles=True)
    return TextNoise(number_typos=_has_number_typos(values, left, right))


def _has_shuffles(values: Vocabulary, left: Ints, right: Ints) -> bool:
    """Say whether many texts with the same characters have letters far from their places."""
    orders = values.feature(word_orders).hashes
    anagrams = same_part(values, left, right, "letters") & (orders[left] != orders[right])
    letters = Vocabulary(text.replace(values.strings, r"[\d ]", "")).texts
    one, other = letters[left[anagrams]], letters[right[anagrams]]
    # Two neighbouring letters that are swapped, which is an ordinary typo, cost Levenshtein twice as much.
    edits = pairwise(one, other, OSA.distance)
    shuffled = int(((edits >= 2) & (edits >= 0.75 * pairwise(one, other, Levenshtein.distance))).sum())
    return shuffled >= max(_FEWEST_PAIRS, _SHUFFLED_SHARE * len(one))


def _has_number_typos(values: Vocabulary, left: Ints, right: Ints) -> bool:
    """Say whether a number that is one edit from a repeated one is mostly held once, as a typo would be."""
    is_alike = text_similarity(values, left, right) >= _ALIKE
    cluster = component_labels(left[is_alike], right[is_alike], len(values))
    is_near = has_number_typo(values, left, right, _ALIKE)
    one, other = distinct_pairs(cluster[left[is_near]], cluster[right[is_near]])
    is_single = np.bincount(cluster) == 1
    strays, neighbours = (
        (is_single[one] != is_single[other]).sum(),
        (~is_single[one] & ~is_single[other]).sum(),
    )
    elsewhere = np.delete(is_single, np.append(one, other))
    odds_of_single = (elsewhere.sum() + 1) / ((~elsewhere).sum() + 1)
    return bool(strays >= max(_FEWEST_PAIRS, _STRAY_RATIO * 2 * (neighbours + 1) * odds_of_single))
