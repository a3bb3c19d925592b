"""The scorer's account of two sets of records, fit to be shown."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from policyfold.fields.profiles import Profiles
from policyfold.scoring.model import Model
from policyfold.scoring.scorer import NEVER, FieldScore, field_score
from policyfold.steward.display import Section, score_text
from policyfold.steward.masking import last_four, masked_record, packed


@dataclass(frozen=True)
class FieldLine:
    field: str
    left: list[str]
    right: list[str]
    grade: str
    weight: float


@dataclass(frozen=True)
class ScoreBreakdown:
    """Weights, `total` and `needed` are in `unit`; `score` and `threshold` say the same from 0 to 1.

    `total` is None when the two have too little in common to be judged.
    """

    left: str
    right: str
    fields: list[FieldLine]
    unit: str
    total: float | None
    needed: float
    score: float
    threshold: float
    rival: str | None

    @property
    def passes(self) -> bool:
        return self.total is not None and self.total >= self.needed

    def section(self) -> Section:
        rows = [
            [one.field, " | ".join(one.left), " | ".join(one.right), one.grade, f"{one.weight:+.2f}"]
            for one in self.fields
        ]
        if self.total is not None:
            if self.unit == "bits":
                rest = self.total - sum(one.weight for one in self.fields)
                rows.append(["strangers and relatives", "", "", "", f"{rest:+.2f}"])
            rows.append(["total", "", "", f"{self.needed:+.2f} needed", f"{self.total:+.2f}"])
        verdict = f"{score_text(self.score)}, {'reaching' if self.passes else 'below'} the threshold"
        title = f"{self.left} against {self.right}: {verdict} of {self.threshold:.4g}."
        return Section([title], ["Field", self.left, self.right, "Grade", f"Weight ({self.unit})"], rows)


def stored(model: Model, score: float) -> float:
    return round(float(model.scorer.stored(np.array([score]))[0]), 6)


def compare(model: Model, left: pd.DataFrame, right: pd.DataFrame, names: Sequence[str]) -> ScoreBreakdown:
    """Each side has its records' `typed` and `cleaned`."""
    both = pd.concat([left, right])
    rows, side = np.arange(len(both)), np.repeat([0, 1], [len(left), len(right)])
    breakdown = model.scorer.breakdown(model.records(pa.array(both["cleaned"])).merge(rows, side, 2), 0, 1)
    # Masked before cleaning, which would cut an SSN typed as a postcode down to its first five digits.
    masked = pa.array([packed(masked_record(typed, model.columns)) for typed in both["typed"]])
    shown = Profiles.parse(model.layout.clean(masked)).merge(rows, side, 2)
    return ScoreBreakdown(
        left=names[0],
        right=names[1],
        fields=[_field(model, share, shown) for share in breakdown.shares],
        unit="bits" if model.weights else "similarity",
        total=None if breakdown.score == NEVER else breakdown.score,
        needed=model.scorer.threshold,
        score=stored(model, breakdown.score),
        threshold=stored(model, model.scorer.threshold),
        rival=breakdown.rival,
    )


def _field(model: Model, share: FieldScore, shown: Profiles) -> FieldLine:
    slot, safe = model.layout.fields[share.slot], field_score(shown, share.slot, (0, 1), share.grade, 0)

    def values(compared: list[str], masked: list[str]) -> list[str]:
        if slot.comparison.name == "ssn":
            return sorted(map(last_four, compared))
        return sorted(masked) if compared else []

    left, right = values(share.left, safe.left), values(share.right, safe.right)
    return FieldLine(slot.name, left, right, share.grade, share.weight)
