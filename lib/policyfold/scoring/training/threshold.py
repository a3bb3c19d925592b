"""A threshold for a single text column, which has no second field to learn weights from."""

import numpy as np

from policyfold.arrays import Flags, Floats, Ints, components

_LOWEST, _HIGHEST, _STEP, _BANDWIDTH = 0.85, 0.95, 0.005, 0.02
_COST_OF_A_WRONG_PAIR = 3  # in missed pairs


def plateau(left: Ints, right: Ints, similarities: Floats, size: int) -> float:
    """Lowers the threshold over pairs of `size` texts, and gives the level at which clusters merge least:
    copies have come together above it, and mere lookalikes start to below."""
    levels = np.arange(1, _LOWEST - 3 * _BANDWIDTH, -_STEP)
    clusters = [components(left[similarities >= at], right[similarities >= at], size).max() for at in levels]
    merges = -np.diff(clusters, prepend=clusters[0])
    change = np.exp(-0.5 * ((levels[:, None] - levels) / _BANDWIDTH) ** 2) @ merges
    allowed = (levels <= _HIGHEST + _STEP / 2) & (levels >= _LOWEST - _STEP / 2)
    # Of equal levels argmin takes the highest: a wrong merge costs more than a miss.
    return round(float(levels[allowed][change[allowed].argmin()]), 3)


def best_agreement(similarities: Floats, same: Flags) -> float:
    """The highest threshold at which another similarity best tells the `same` pairs from the rest."""
    levels = np.arange(_HIGHEST, 0.5, -_STEP)
    gain = np.where(same, 1, -_COST_OF_A_WRONG_PAIR)
    return round(float(levels[np.argmax([gain[similarities >= at].sum() for at in levels])]), 3)
