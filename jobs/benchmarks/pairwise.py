"""Pairwise accuracy in memory, for the benchmarks and the tests."""

from typing import Any

import numpy as np
import pandas as pd

from policyfold.steward.evaluate.pair_counts import PairwiseAccuracy


def pairwise(truth: Any, found: Any) -> PairwiseAccuracy:
    """Compute the accuracy of one array of labels against another, in memory.

    A missing `truth` marks a record of an unlabelled client. Pairs of two such records do not count.
    """
    client, group = (pd.factorize(np.asarray(labels))[0].astype(np.int64) for labels in (truth, found))
    known = client >= 0
    found = _pairs(group) - _pairs(group[~known])
    return PairwiseAccuracy.of(_pairs((client << 32 | group)[known]), found, _pairs(client[known]))


def _pairs(labels: Any) -> int:
    sizes = np.unique(labels, return_counts=True)[1]
    return int(sizes @ (sizes - 1)) // 2
