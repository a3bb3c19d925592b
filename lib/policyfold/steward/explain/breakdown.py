"""The score of two sets of records, field by field, with SSNs masked."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from policyfold.clustering.golden_columns import iso_birth_dates
from policyfold.config.masking import last_four, mask_ssns, mask_value
from policyfold.fields import text
from policyfold.fields.cleaning import clean_alone
from policyfold.fields.kinds.sexes import GUESSED
from policyfold.fields.layout import Field
from policyfold.fields.parties.party_types import ORGANIZATION, PERSON, TRUST
from policyfold.fields.parties.policies import POLICY_ROLE
from policyfold.fields.profiles import Profiles
from policyfold.fields.raw_values import from_rows, unpack, with_whole_values
from policyfold.scoring.hypotheses import HYPOTHESES
from policyfold.scoring.model import Model
from policyfold.scoring.scorer import UNSCORED, Breakdown
from policyfold.steward.display import Section, score_text

_PARTY_TYPES = {name[0].upper(): name for name in (PERSON, TRUST, ORGANIZATION)}

# The attributes of these two classes are the keys of `explain --json`.


@dataclass(frozen=True)
class FieldLine:
    field: str
    left: list[str]
    right: list[str]
    grade: str  # the comparison level
    weight: float


@dataclass(frozen=True)
class ScoreBreakdown:
    """Weights, `total` and `needed` are in `unit`. `score` and `threshold` say the same from 0 to 1."""

    left: str
    right: str
    fields: list[FieldLine]
    unit: str
    total: float | None  # None when the two share too few fields to be scored
    needed: float
    score: float
    threshold: float
    rival: str | None  # the kind of relative that keeps the two apart, if any
    hypothesis: str | None  # the name of the likeliest alternative hypothesis
    alternative: str | None  # in words: who else the two most likely are, and why. None if weighted.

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
                rows.append(["strangers and relatives", "", "", self.hypothesis or "", f"{rest:+.2f}"])
            rows.append(["total", "", "", f"{self.needed:+.2f} needed", f"{self.total:+.2f}"])
        verdict = f"{score_text(self.score)}, {'reaching' if self.passes else 'below'} the threshold"
        title = f"{self.left} against {self.right}: {verdict} of {self.threshold:.4g}."
        return Section(
            [title, *filter(None, [self.alternative])],
            ["Field", self.left, self.right, "Grade", f"Weight ({self.unit})"],
            rows,
        )


def compare(
    model: Model, left: pd.DataFrame, right: pd.DataFrame, names: Sequence[str], *, is_member: bool = False
) -> ScoreBreakdown:
    """Score two sets of records, which have `source`, `raw` and `cleaned`, and call them by the two `names`.

    With `is_member`, `right` is the rest of the group of `left`, and the score is the one in `membership`.
    """
    both, scorer = pd.concat([left, right]), model.scorer
    rows, side = np.arange(len(both)), np.repeat([0, 1], [len(left), len(right)])
    records = model.parse_without_fillers(pa.array(both["cleaned"]))
    compared = records.merge(rows, side, 2)
    if is_member:
        # Refinement takes the record off the whole group's profile, which keeps only its commonest values.
        own = np.flatnonzero(side == 0)
        compared = records.merge(np.append(own, rows), np.repeat([0, 1], [len(own), len(rows)]), 2).without(
            records.merge(own, np.ones_like(own), 2)
        )
    # Masked before cleaning, which would cut an SSN typed as a postcode down to its first five digits.
    masked_raw = from_rows([model.raw_schema.masked(raw) for raw in both["raw"]], model.raw_schema)
    masked = Profiles.parse(clean_alone(masked_raw, model.layout)).merge(rows, side, 2)

    def shown(at: int, row: int) -> list[str]:
        values = compared.fields[at].of_row(row)
        comparison, own = model.layout.fields[at].comparison, masked.fields[at].of_row(row)
        if comparison.name == "ssn":
            return sorted(map(last_four, values))
        if comparison.name == "birth_date" and values:
            return _birth_dates(
                model, masked_raw.filter(side == row), both["source"][side == row], model.layout.fields[at]
            )
        if comparison.name == "sex":
            return sorted(value.replace(GUESSED, " (by name)") for value in own)
        if comparison.is_rule:
            return sorted(_PARTY_TYPES[value] for value in values if value in _PARTY_TYPES)
        if comparison.evidence_group and not own:
            return sorted(f"{mask_value(value, comparison.name)} (the policy's)" for value in values)
        return sorted(own) if values else []

    def is_worth_a_line(at: int) -> bool:
        """Leave out the fields that no column fills, unless they have something to say."""
        field = model.layout.fields[at]
        return (
            model.layout.is_given(field)
            or bool(found.weights[at])
            or (found.levels[at] not in ("equal", "missing") and field.name not in (POLICY_ROLE.name, "sex"))
        )

    found = scorer.breakdown(compared, 0, 1)
    return ScoreBreakdown(
        left=mask_ssns(names[0]),
        right=mask_ssns(names[1]),
        fields=[
            FieldLine(field.name, shown(at, 0), shown(at, 1), found.levels[at], found.weights[at])
            for at, field in enumerate(model.layout.fields)
            if is_worth_a_line(at)
        ],
        unit="bits" if model.parameters else "similarity",
        total=None if found.score == UNSCORED else found.score,
        needed=scorer.threshold,
        score=scorer.normalize_one(found.score),
        threshold=scorer.normalize_one(scorer.threshold),
        rival=found.alternative if found.is_decisive else None,
        hypothesis=(found.alternative or "strangers") if model.parameters else None,
        alternative=_alternative(found) if model.parameters and found.score != UNSCORED else None,
    )


def _birth_dates(model: Model, raw: pa.StructArray, sources: "pd.Series[str]", field: Field) -> list[str]:
    """Show dates as ISO text, and an impossible one as it was written. Cleaning hides which is the month."""
    values, schema = with_whole_values(unpack(raw), model.raw_schema), model.raw_schema
    dates = (
        text.either(iso_birth_dates(values[name], pa.array(sources), schema), values[name])
        for name in field.columns
    )
    return sorted({date for column in dates for date in column.to_pylist() if date})


def _alternative(found: Breakdown) -> str:
    if found.alternative is None:
        return "If not one client, they are most likely strangers who agree by chance."
    shared = f", who could also share {', '.join(found.explained)}" * bool(found.explained)
    return f"If not one client, they are most likely {HYPOTHESES[found.alternative].description}{shared}."
