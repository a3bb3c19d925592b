"""Pairwise precision, recall and F1."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class PairwiseAccuracy:
    precision: float
    recall: float
    f1: float
    false_pairs: int
    missed_pairs: int

    @classmethod
    def of(cls, right: int, found: int, true: int) -> "PairwiseAccuracy":
        """Compute it from counts of pairs: in both the grouping and the truth, in the grouping, and in
        the truth.
        """
        f1 = 2 * right / (found + true) if found + true else 1.0
        return cls(
            right / found if found else 1.0, right / true if true else 1.0, f1, found - right, true - right
        )


def pairwise(truth: Any, found: Any) -> PairwiseAccuracy:
    """Compute the accuracy of one array of labels against another, in memory."""
    client, group = (pd.factorize(np.asarray(labels))[0].astype(np.int64) for labels in (truth, found))
    return PairwiseAccuracy.of(_pairs(client << 32 | group), _pairs(group), _pairs(client))


def _pairs(labels: Any) -> int:
    sizes = np.unique(labels, return_counts=True)[1]
    return int(sizes @ (sizes - 1)) // 2
