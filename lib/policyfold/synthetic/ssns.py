"""Issues each SSN once."""

import numpy as np
from numpy.random import Generator

from policyfold.synthetic import rates
from policyfold.synthetic.draws import Mask, Numbers, Pool

# The prefixes once given out in the region's states: Ohio, Pennsylvania, Michigan and Indiana.
_REGIONAL = Pool.ranked(np.r_[268:303, 159:212, 362:387, 303:318], 0.6)
_NATIONAL = np.setdiff1d(np.arange(1, 900), [666])


class SsnRegistry:
    """Keeps one bit for each possible number: 125 MB at most, however large the store."""

    def __init__(self) -> None:
        self._issued = np.zeros(10**9 // 8, dtype=np.uint8)

    def issue(self, rng: Generator, count: int) -> Numbers:
        ssns = np.zeros(count, dtype=np.int64)
        waiting = np.arange(count)
        while size := len(waiting):
            elsewhere = rng.random(size) < rates.SSN_FROM_ELSEWHERE
            area = np.where(elsewhere, rng.choice(_NATIONAL, size), _REGIONAL.draw(rng, size))
            ssns[waiting] = area * 10**6 + rng.integers(1, 100, size) * 10**4 + rng.integers(1, 10**4, size)
            waiting = waiting[~self.claim(ssns[waiting])]
        return ssns

    def claim(self, ssns: Numbers) -> Mask:
        """Take the numbers that are free and valid, and say which those were."""
        byte, bit = ssns >> 3, (1 << (ssns & 7)).astype(np.uint8)
        free = np.zeros(len(ssns), dtype=bool)
        free[np.unique(ssns, return_index=True)[1]] = True
        free &= (self._issued[byte] & bit == 0) & (ssns % 10**4 != 0)
        np.bitwise_or.at(self._issued, byte[free], bit[free])
        return free
