"""Chooses the threshold for a lone column, which has no second field to learn m and u from."""

import numpy as np

from policyfold.arrays import Flags, Floats, Ints, component_labels
from policyfold.blocking.keys import first_key, parse_key
from policyfold.fields.kinds.free_text import text_similarity
from policyfold.fields.layout import Layout
from policyfold.fields.profiles import Profiles
from policyfold.scoring.parameters import TextNoise
from policyfold.scoring.training.pairs import choose_pairs, pairs_sharing_a_key
from policyfold.scoring.training.text_noise import text_noise
from policyfold.scoring.weighted import WeightedScorer

_LOWEST, _HIGHEST, _STEP, _BANDWIDTH = 0.85, 0.95, 0.005, 0.02
_COST_OF_A_WRONG_PAIR = 3  # in missed pairs


def learn_lone_column(
    records: Profiles, layout: Layout, keys: list[list[str]], most_pairs: int
) -> tuple[float, TextNoise]:
    """Return a threshold and the noise, from the sampled pairs that share a key. Numbers must be equal."""
    if not layout.fields[0].comparison.is_text:
        return 1.0, TextNoise()
    left, right = pairs_sharing_a_key([first_key(records, parse_key(key, layout)) for key in keys])
    kept = choose_pairs(left, right, most_pairs)
    left, right, texts = left[kept], right[kept], records.fields[0]
    codes = texts.first(np.arange(len(texts.values)))
    noise = text_noise(texts.values, codes[left], codes[right])
    similarities = text_similarity(texts.values, codes[left], codes[right], shuffles=noise.shuffles)
    threshold = _plateau(left, right, similarities, len(records))
    (settings,) = layout.columns.values()
    if not settings.similarity:
        return threshold, noise
    # The named similarities score copies and lookalikes too much alike to show a plateau of their own.
    named = WeightedScorer(layout, 0, 1, TextNoise()).score_within(records, left, right)
    return _best_agreement(named, similarities >= threshold), TextNoise()


def _plateau(left: Ints, right: Ints, similarities: Floats, size: int) -> float:
    """Return the threshold at which lowering it merges the fewest clusters of the `size` texts.

    Copies of one text have come together above it, and mere lookalikes start to merge below it.
    """
    tried = np.arange(1, _LOWEST - 3 * _BANDWIDTH, -_STEP)
    passing = (similarities >= threshold for threshold in tried)
    clusters = [component_labels(left[passes], right[passes], size).max() for passes in passing]
    merges = -np.diff(clusters, prepend=clusters[0])
    smoothed = np.exp(-0.5 * ((tried[:, None] - tried) / _BANDWIDTH) ** 2) @ merges
    allowed = (tried <= _HIGHEST + _STEP / 2) & (tried >= _LOWEST - _STEP / 2)
    # In a tie argmin takes the highest threshold, and a wrong merge costs more than a miss.
    return round(float(tried[allowed][smoothed[allowed].argmin()]), 3)


def _best_agreement(similarities: Floats, is_match: Flags) -> float:
    """Return the highest threshold at which these similarities best separate the matches from the rest."""
    tried = np.arange(_HIGHEST, 0.5, -_STEP)
    gain = np.where(is_match, 1, -_COST_OF_A_WRONG_PAIR)
    return round(float(tried[np.argmax([gain[similarities >= at].sum() for at in tried])]), 3)
