"""A threshold for a single text column, which has no second field to learn weights from."""

import numpy as np

from policyfold.matching.arrays import Floats

_HIGHEST, _BANDWIDTH = 0.95, 0.025


def valley(similarities: Floats, lowest: float) -> float:
    """The similarity that fewest pairs come near: copies lie above it, and mere lookalikes below."""
    counts, edges = np.histogram(similarities[similarities < 1], bins=200, range=(0, 1))
    tried = np.arange(lowest, _HIGHEST + 1e-9, 0.005)
    nearness = np.exp(-0.5 * ((tried[:, None] - (edges[:-1] + edges[1:]) / 2) / _BANDWIDTH) ** 2)
    density = nearness @ counts
    # Of equally empty places, the highest: a wrong merge costs more than a miss.
    return round(float(tried[np.flatnonzero(density <= density.min())[-1]]), 3)
