"""Lays example groups out for the report, and marks each value that differs from the first row's."""

from dataclasses import dataclass
from typing import Any

from policyfold.config.columns import FIELD_SEPARATOR, Columns
from policyfold.steward.display import score_text
from policyfold.steward.report.figures import Figures


@dataclass(frozen=True)
class Line:
    group_id: int
    record_id: str
    is_centroid: bool
    is_named: bool
    cells: list[tuple[str, bool]]  # a masked value, and whether it differs


@dataclass(frozen=True)
class Example:
    title: str
    lines: list[Line]


def largest_groups(figures: Figures) -> list[Example]:
    examples = []
    for group_id in figures.largest:
        members = _members(figures, group_id)
        size = members[0]["size"]
        title = f"Group {group_id}: {size:,} records" + f", {len(members)} shown" * (len(members) < size)
        examples.append(Example(title, _lines(members, figures.model.columns)))
    return examples


def doubtful_groups(figures: Figures) -> list[Example]:
    examples = []
    for case in figures.cases.to_dict("records"):
        named = case["other_record_id"], case["record_id"]
        members = _members(figures, *dict.fromkeys((case["other_group_id"], case["group_id"])))
        title = f"{' and '.join(named)}: {case['reason']}, score {score_text(case['score'])}"
        examples.append(Example(title, _lines(members, figures.model.columns, named)))
    return examples


def _members(figures: Figures, *groups: int) -> list[dict[Any, Any]]:
    rows = figures.members.to_dict("records")
    return [row for group_id in groups for row in rows if row["group_id"] == group_id]


def _lines(members: list[dict[Any, Any]], columns: Columns, named: tuple[str, ...] = ()) -> list[Line]:
    def spelled(row: dict[Any, Any]) -> list[str]:
        return ["".join(filter(str.isalnum, value.casefold())) for value in row["raw"].split(FIELD_SEPARATOR)]

    lines, first = [], spelled(members[0])
    for row in members:
        # Compared unmasked, so that two SSNs with the same last four digits still show as different.
        differs = [bool(ours) and ours != theirs for ours, theirs in zip(spelled(row), first, strict=True)]
        cells = list(zip(columns.masked_values(row["raw"]).values(), differs, strict=False))
        lines.append(
            Line(row["group_id"], row["record_id"], row["is_centroid"], row["record_id"] in named, cells)
        )
    return lines
